"""One flag for each setting of `Config`, with the setting's own explanation as its help."""

import argparse
import ast
import inspect
import json
import re
import typing
from itertools import pairwise
from typing import Any

from her_tutorial.agents.settings import AgentSettings
from her_tutorial.config import Config
from her_tutorial.errors import HerError

KINDS = typing.get_type_hints(Config)


def explanations() -> dict[str, str]:
    """The text that stands under each field in the source."""
    found = {}
    for settings in (Config, AgentSettings):
        definition: Any = ast.parse(inspect.getsource(settings)).body[0]
        for field, below in pairwise(definition.body):
            if isinstance(field, ast.AnnAssign):
                found[ast.unparse(field.target)] = " ".join(below.value.value.split())
    return found


def add_flags(parser: argparse.ArgumentParser, only: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("settings")
    for name, explanation in explanations().items():
        if only and name not in only:
            continue
        form: dict[str, Any] = {"metavar": "X"}
        if KINDS[name] is bool:
            form = {"action": argparse.BooleanOptionalAction}
        elif typing.get_origin(KINDS[name]) is tuple:
            form["nargs"] = "+"
        elif typing.get_origin(KINDS[name]) is typing.Literal:
            form["metavar"] = "|".join(typing.get_args(KINDS[name]))
        flag = f"--{name.replace('_', '-')}"
        group.add_argument(flag, default=argparse.SUPPRESS, help=explanation, **form)


def given_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: read(name, text) for name, text in vars(arguments).items() if name in KINDS}


def read(name: str, text: str | list[str] | bool) -> Any:
    """What was typed for a setting, as a value. `Config` says if it is of the wrong kind."""
    origin = typing.get_origin(KINDS.get(name))
    if isinstance(text, bool) or KINDS.get(name) is str:
        return text
    if origin is tuple or isinstance(text, list):  # 64 64, 64,64 and [64, 64] are all the same
        joined = text if isinstance(text, str) else " ".join(text)
        return [read_word(word) for word in re.findall(r"[^\s,()\[\]]+", joined)]
    if origin is dict:
        try:
            return json.loads(text)
        except ValueError:
            example = '{"n_obstacles": 2}'
            raise HerError(f"{name} must be JSON, such as '{example}', not {text!r}.") from None
    return read_word(text)


def read_word(word: str) -> Any:
    for number in (int, float):
        try:
            return number(word)
        except ValueError:
            continue
    return {"none": None, "true": True, "false": False}.get(word.lower(), word)

"""Every setting of a training run, in one frozen object."""

import dataclasses
import difflib
import json
import math
import numbers
import types
import typing
from dataclasses import dataclass, field
from typing import Any, Literal

from her_tutorial.agents.settings import AgentSettings
from her_tutorial.errors import HerError


@dataclass(frozen=True, kw_only=True)
class Config(AgentSettings):
    """The settings of one run. The defaults are the preset `default`."""

    env: str = "her_tutorial:PointNavHer-v0"
    """Gymnasium id of the environment; `module:Name-v0` imports the module first."""
    env_kwargs: dict[str, Any] = field(default_factory=dict)
    """Keyword arguments of the environment. On the command line, a JSON object."""
    max_episode_steps: int | None = None
    """Time limit of an episode, in place of the environment's own."""
    success_distance: float | None = None
    """Count an episode as a success if it ends this near the goal. In an environment with no
    `compute_terminated`, one that terminates farther away is then a crash."""
    dense_reward: bool = False
    """Train on −distance to the goal instead of the environment's reward, as a sanity run."""
    sparse_above: float | None = None
    """Train on −1/0 instead of a dense reward: a step has arrived if its reward is above this."""

    seed: int = 0
    """Seed of the networks, the exploration, the sampling and the training episodes."""
    steps: int = 30_000
    """Environment steps in all, summed over the environments."""
    n_envs: int = 4
    """Copies of the environment that are stepped side by side."""
    round_length: int = 4
    """Steps that each environment takes between bouts of updates."""
    updates_per_step: float = 0.25
    """Gradient updates for each environment step."""
    anneal: bool = False
    """Lower the learning rate in a straight line, to 0 at the last step, so the policy settles."""
    random_steps: int = 1_000
    """Steps of random actions before learning starts."""
    random_action_share: float = 0.1
    """Share of later actions that are random: the ε of ε-greedy."""
    relay_share: float = 0.0
    """Fetch with a block: share of moves that a learned reacher makes while away from the block."""
    curriculum_steps: int = 0
    """For this many steps, start episodes nearer their goals than usual, less and less so."""
    held_out: tuple[float, ...] = ()
    """A box of goals that training episodes never ask for: its lows, then its highs."""

    agent: Literal["auto", "ddpg", "td3", "sac", "dqn"] = "auto"
    """The learner. `auto` is DQN for discrete actions and TD3 for continuous ones."""
    normalise: bool = True
    """Standardise the networks' inputs."""
    goal_offset: bool = True
    """Give the networks desired goal − achieved goal as an extra input."""
    close_up: tuple[int, ...] = ()
    """Entries x of `observation`, by index, that the networks also get as tanh(x / 0.03)."""

    buffer_size: int = 1_000_000
    """Transitions that the replay buffer holds."""
    batch_size: int = 256
    """Transitions in each update."""
    k: float = 4.0
    """Hindsight goals for each real one: k / (k + 1) of a batch. 0 turns HER off."""
    strategy: Literal["future", "final", "episode", "random", "goal_space"] = "future"
    """Where hindsight goals come from."""
    goal_bounds: tuple[float, ...] = ()
    """The box that `goal_space` draws from, lows then highs, if not the environment's own."""
    termination: Literal["recomputed", "stored"] = "recomputed"
    """Whether a relabelled step's terminal flag follows its new goal or stays as recorded."""
    lasting_failures: bool = True
    """Charge a crash as if the agent stayed there for ever, so that crashing saves no costs."""
    recent_share: float = 0.0
    """Share of each batch that is drawn from recent steps."""
    recent_steps: int = 10_000
    """How many steps count as recent."""
    lift_share: float = 0.0
    """Fetch with a block: up to this share of each batch comes from episodes that lifted it."""
    mirror: bool = False
    """Fetch with a block: replay each transition in a random one of its four mirror images."""

    log_every: int = 1_000
    """Steps between rows of metrics."""
    eval_every: int = 5_000
    """Steps between evaluations on the validation episodes."""
    eval_episodes: int = 50
    """Episodes in each of those evaluations; 0 for none."""
    stop_at_success: float | None = None
    """Stop early once an evaluation's success rate is this high."""
    checkpoint_every: int = 10_000
    """Steps between checkpoints. The policy of each one is kept."""
    device: str = "cpu"
    """Where the networks train: `cpu` or `cuda`."""
    threads: int = 1
    """Threads that torch may use. The count can change the rounding, and so the run."""

    def __post_init__(self) -> None:
        for name, kind in typing.get_type_hints(Config).items():
            given = getattr(self, name)
            try:
                object.__setattr__(self, name, conform(given, kind))
            except (TypeError, ValueError, OverflowError):
                raise HerError(
                    f"The setting {name} must be {describe(kind)}, not {given!r}."
                ) from None
        for requirement, holds, names in LIMITS:
            for name in names.split():
                if (value := getattr(self, name)) is not None and not holds(value):
                    raise HerError(f"The setting {name} must be {requirement}, not {value!r}.")
        if self.dense_reward and self.sparse_above is not None:
            raise HerError("The settings dense_reward and sparse_above cannot both be given.")

    def replace(self, **settings: Any) -> "Config":
        """A copy with some settings changed."""
        known = [setting.name for setting in dataclasses.fields(self)]
        for name in settings:
            if name not in known:
                guess = difflib.get_close_matches(name, known, n=1)
                hint = f" Did you mean {guess[0]}?" if guess else ""
                raise HerError(f"There is no setting named {name}.{hint}")
        return dataclasses.replace(self, **settings)


def is_box(corners: tuple[float, ...]) -> bool:
    lows, highs = corners[: len(corners) // 2], corners[len(corners) // 2 :]
    return len(lows) == len(highs) and all(a <= b for a, b in zip(lows, highs, strict=True))


LIMITS: list[tuple[str, typing.Callable[[Any], bool], str]] = [
    (
        "above 0",
        lambda value: 0 < value < math.inf,
        "steps n_envs round_length updates_per_step buffer_size batch_size recent_steps log_every "
        "eval_every checkpoint_every threads max_episode_steps success_distance learning_rate "
        "target_every policy_delay initial_temperature",
    ),
    (
        "0 or more",
        lambda value: 0 <= value < math.inf,
        "random_steps curriculum_steps eval_episodes action_noise saturation_penalty "
        "action_penalty target_noise target_noise_clip",
    ),
    ("0 or more", lambda value: value >= 0, "k"),  # infinity relabels every goal
    ("from 0 to 2**63 − 1", lambda value: 0 <= value < 2**63, "seed"),
    (
        "from 0 to 1",
        lambda value: 0 <= value <= 1,
        "random_action_share recent_share lift_share relay_share stop_at_success",
    ),
    ("a finite number", math.isfinite, "sparse_above"),
    ("at least 0 and below 1", lambda value: 0 <= value < 1, "gamma"),
    ("above 0 and at most 1", lambda value: 0 < value <= 1, "tau"),
    ("one or more widths above 0", lambda widths: min(widths, default=0) > 0, "hidden"),
    ("a box: its lows, then as many highs", is_box, "held_out goal_bounds"),
]


def conform(value: Any, kind: Any) -> Any:
    """`value` as the annotated type, so that 1e5 steps or a list of widths are taken as meant."""
    origin, options = typing.get_origin(kind), typing.get_args(kind)
    if origin is types.UnionType:
        return None if value is None else conform(value, options[0])
    if origin is tuple:
        return tuple(conform(item, options[0]) for item in value)
    if origin is dict:
        return json.loads(json.dumps(dict(value)))  # a copy, in the form that run.json will hold
    if origin is Literal and value in options:
        return str(value)
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and (kind is float or (kind is int and value == int(value))):
        return kind(value)
    if kind in (bool, str) and isinstance(value, kind):
        return value
    raise TypeError


def describe(kind: Any) -> str:
    origin, options = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return f"one of {', '.join(options)}"
    if origin is types.UnionType:
        return f"{describe(options[0])} or None"
    if origin is tuple:
        return f"a list, each item {describe(options[0])}"
    words = {int: "a whole number", float: "a number", bool: "True or False", str: "text"}
    return words.get(kind, "a dict of plain JSON values")

"""What several groups of tests share."""

import dataclasses
import json
import sys
import time

import pytest

from her_tutorial import Config, train
from her_tutorial.training.collector import Collector

COMMAND = [sys.executable, "-m", "her_tutorial"]


def quietly(config, out, **options):
    return train(config, out, **{"progress": False, "skip_check": True} | options)


class PowerCut(BaseException):
    pass


def cut_short(config, folder, step, **options):
    real = Collector.step

    def step_or_die(collector, actions):
        if collector.steps >= step:
            raise PowerCut
        real(collector, actions)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(PowerCut):
        patch.setattr(Collector, "step", step_or_die)
        quietly(config, folder, resume=True, **options)


def flags(config):
    """The command-line flags that turn the preset `default` into `config`."""
    words = []
    for name, value in dataclasses.asdict(config).items():
        if value != getattr(Config(), name):
            if isinstance(value, bool):
                words.append(f"--{'' if value else 'no-'}{name}")
            else:
                words += [f"--{name}", value if isinstance(value, str) else json.dumps(value)]
    return words


def assert_same_run(folder, other):
    for name in ("metrics.csv", "policy.safetensors"):
        assert (folder / name).read_bytes() == (other / name).read_bytes(), name


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)

"""A policy as one safetensors file: weights, and a JSON header that says how to use them."""

import dataclasses
import json
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import nn

from her_tutorial.agents.networks import mlp
from her_tutorial.agents.settings import AgentSettings
from her_tutorial.envs.spaces import Actions
from her_tutorial.errors import HerError
from her_tutorial.policy import Encoder, Policy
from her_tutorial.runs.files import replacing
from her_tutorial.runs.formats import FORMAT, require_known_format

# What a reader's own actor may have in place of a ReLU, by the way that it prints.
ACTIVATIONS = {repr(kind()): kind for kind in (nn.Tanh, nn.ELU, nn.GELU, nn.LeakyReLU, nn.SiLU)}


def write_policy(path: Path, policy: Policy) -> None:
    encoder, network = policy.encoder, policy.network
    header = {
        "format": FORMAT,
        "widths": [layer.out_features for layer in network if isinstance(layer, nn.Linear)],
        "layer_norm": any(isinstance(layer, nn.LayerNorm) for layer in network),
        "actions": dataclasses.asdict(policy.actions),
        "encoder": {
            "observation_size": encoder.observation_size,
            "goal_size": encoder.goal_size,
            "goal_offset": encoder.goal_offset,
            "normalise": encoder.normaliser is not None,
            "close_up": encoder.close_up,
        },
    }
    usual = nn.Linear, nn.LayerNorm, nn.ReLU
    if own := {i: repr(layer) for i, layer in enumerate(network) if not isinstance(layer, usual)}:
        header["own_layers"] = own
    tensors = {name: weight.cpu() for name, weight in network.state_dict().items()}
    if encoder.normaliser is not None:
        tensors["input_mean"] = torch.from_numpy(encoder.normaliser.mean)
        tensors["input_variance"] = torch.from_numpy(encoder.normaliser.variance)
    with replacing(path) as file:
        file.write(safetensors.torch.save(tensors, metadata={"policy": json.dumps(header)}))


def empty_network(inputs: int, header: dict[str, Any], path: Path) -> nn.Sequential:
    *hidden, outputs = header["widths"]
    shape = AgentSettings(hidden=tuple(hidden), layer_norm=header["layer_norm"])
    with torch.device("meta"):  # this draws no random weights, so the caller's seed is undisturbed
        network = mlp(inputs, outputs, shape)
    relus = [str(i) for i, layer in enumerate(network) if isinstance(layer, nn.ReLU)]
    for index, layer in header.get("own_layers", {}).items():
        if index not in relus or layer not in ACTIVATIONS:
            raise HerError(
                f"Cannot rebuild the actor in {path}: its layer {index} is {layer}. Only a ReLU "
                f"may be swapped, for one of {', '.join(ACTIVATIONS)}. The weights are whole, "
                "and safetensors.torch.load_file reads them."
            )
        network[int(index)] = ACTIVATIONS[layer]()
    return network


def read_policy(path: Path) -> Policy:
    try:
        with safetensors.safe_open(path, framework="pt") as file:
            header = json.loads(file.metadata()["policy"])
        require_known_format(header, path)
        tensors = safetensors.torch.load(path.read_bytes())
        encoder = Encoder(**header["encoder"])
        if encoder.normaliser is not None:
            encoder.normaliser.mean = tensors.pop("input_mean").numpy()
            encoder.normaliser.variance = tensors.pop("input_variance").numpy()
        network = empty_network(encoder.size, header, path)
        network.load_state_dict({k: w.clone() for k, w in tensors.items()}, assign=True)
        return Policy(encoder, network, Actions(**header["actions"]))
    except (
        OSError,
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as e:
        cause = str(e).split("\n")[0]
        raise HerError(f"{path} is damaged, or is not a policy: {cause}") from e

"""Our nets in PyTorch.

>>> net = xqrl.Net.load("runs/last.safetensors")
>>> module = xqrl.torch.load(net)
>>> log_policy, value = module(**xqrl.torch.tensors(xqrl.encode(net, moves=["h2e2"])))
"""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import torch
from numpy.typing import NDArray

from .._native import Net
from .joint_net import JointPolicyValueNet

__all__ = ["JointPolicyValueNet", "load", "tensors"]


def load(net: Net | str | PathLike[str] | None = None) -> JointPolicyValueNet:
    """A net, a checkpoint or by default the bundled xiangqi net, on the CPU and in eval mode."""
    net = net if isinstance(net, Net) else Net.load(net, device="cpu")
    module = JointPolicyValueNet(net.config())
    module.load_state_dict(tensors(net.tensors()))
    return module.eval()


def tensors(
    arrays: Mapping[str, NDArray[Any]], device: torch.device | str = "cpu"
) -> dict[str, torch.Tensor]:
    """What `xqrl.encode` or `xqrl.encode_batch` gave, as the module's keyword arguments."""
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}

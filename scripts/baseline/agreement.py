"""Checks that the baseline computes what xqrl does, so that the same nets are timed."""

import json
import shlex
import tempfile
from pathlib import Path

import torch
from joint_net import JointPolicyValueNet

from .inputs import batch_of
from .xqrl import NETS, POSITION, Xqrl

TOLERANCE = 1e-4


def check_baseline(xqrl: Xqrl) -> None:
    """Trains each kind of net a little in xqrl, and runs the result on both sides."""
    for arch, encoding in NETS:
        encoded = xqrl.encoded(encoding)
        with tempfile.TemporaryDirectory() as folder:
            xqrl.run(
                f"train ppo --save-dir {shlex.quote(folder)} --device cpu --preset cpu --updates 1 "
                f"--arch {arch} --encoding {encoding} --blocks 2 --filters 16 --n-env 32 "
                "--eval-every 0"
            )
            path = Path(folder, "last.safetensors")
            predict = f"predict --device cpu --checkpoint {shlex.quote(str(path))}"
            ours = json.loads(xqrl.run(predict, POSITION))
            net = _read_net(path)
        with torch.inference_mode():
            log_policy, value = net(
                **batch_of(encoded, 1, torch.device("cpu"), channels_last=False)
            )
        policy = log_policy[0, : len(ours["moves"])]
        errors = [*(policy - torch.tensor(ours["policy"]).log()), value[0] - ours["value"]]
        if not all(abs(error) < TOLERANCE for error in errors):
            raise SystemExit(f"the baseline's {arch} net on {encoding} differs: {errors}")


def _read_net(checkpoint: Path) -> JointPolicyValueNet:
    """Read here, because a machine with PyTorch need not have our package."""
    data = bytearray(checkpoint.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    header, tensors = json.loads(data[8:start]), {}
    for name, entry in header.items():
        if name.startswith("model."):
            first, end = (start + offset for offset in entry["data_offsets"])
            values = torch.frombuffer(data[first:end], dtype=torch.float32)
            tensors[name.removeprefix("model.")] = values.view(entry["shape"])
    net = JointPolicyValueNet(json.loads(header["__metadata__"]["xqrl"])["net"])
    net.load_state_dict(tensors)
    return net.eval()

"""Checks that the baseline computes what xqrl does, so that the same nets are timed."""

from __future__ import annotations

import json
import re
import shlex
import tempfile
from pathlib import Path

import torch
from torch import Tensor

from .net import COLUMNS, PLANES, ROWS, SLOTS, Batch, Net
from .xqrl import Xqrl

# Red is to move, so the planes are not flipped.
FEN = "r1bakab1r/9/1cn3nc1/p1p1p1p1p/9/2P6/P3P1P1P/1C2C1N2/9/RNBAKAB1R w"
PIECES = "ABCKNPRabcknpr"
TOLERANCE = 1e-4


def check_baseline(xqrl: Xqrl) -> None:
    """Trains each arch a little in xqrl, and runs the result on both sides."""
    for arch in ("default", "classic"):
        with tempfile.TemporaryDirectory() as folder:
            xqrl.run(
                f"train ppo --save-dir {shlex.quote(folder)} --device cpu --preset cpu --updates 1 "
                f"--arch {arch} --blocks 2 --filters 16 --n-env 32 --eval-every 0"
            )
            path = Path(folder, "last.safetensors")
            predict = f"predict --device cpu --checkpoint {shlex.quote(str(path))}"
            ours = json.loads(xqrl.run(predict, json.dumps({"fen": FEN})))
            net = Net(2, 16, is_classic=arch == "classic").eval()
            net.load_state_dict(_read_model(path))
        with torch.inference_mode():
            log_policy, value = net(_batch(ours["moves"]))
        policy = log_policy[0, : len(ours["moves"])]
        errors = [*(policy - torch.tensor(ours["policy"]).log()), value[0, 0] - ours["value"]]
        if not all(abs(error) < TOLERANCE for error in errors):
            raise SystemExit(f"the baseline's {arch} net differs from xqrl's: {errors}")


def _read_model(checkpoint: Path) -> dict[str, Tensor]:
    """Read here, because a machine with PyTorch need not have the safetensors package."""
    data = bytearray(checkpoint.read_bytes())
    start = 8 + int.from_bytes(data[:8], "little")
    tensors = {}
    for name, entry in json.loads(data[8:start]).items():
        if name.startswith("model."):
            first, end = (start + offset for offset in entry["data_offsets"])
            values = torch.frombuffer(data[first:end], dtype=torch.float32)
            tensors[name.removeprefix("model.")] = values.view(entry["shape"])
    return tensors


def _batch(moves: list[str]) -> Batch:
    board = re.sub(r"\d", lambda gap: "." * int(gap[0]), FEN.split()[0]).replace("/", "")
    planes = torch.tensor([[float(letter == piece) for letter in board] for piece in PIECES])

    def squares(names: list[str]) -> Tensor:
        numbers = [(ROWS - 1 - int(name[1])) * COLUMNS + ord(name[0]) - ord("a") for name in names]
        return torch.tensor([numbers + [0] * (SLOTS - len(numbers))])

    origins, targets = squares([move[:2] for move in moves]), squares([move[2:] for move in moves])
    planes = planes.view(1, PLANES, ROWS, COLUMNS)
    return Batch.of(planes, origins, targets, torch.tensor([[len(moves)]]))

"""What `xqrl encode` prints, as the PyTorch module takes it."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# Room for the moves of nearly any position.
WIDTH = 64

# One position.
Encoded = dict[str, Any]
Batch = dict[str, Tensor]


def new_config(blocks: int, filters: int, example: Encoded) -> dict[str, Any]:
    """A new xiangqi net of the default arch, for the encoding of `example`."""
    board = {"planes": 14, "rows": 10, "columns": 9, "moves_have_origin": True, "sight": 2}
    tables = example["tables"] if example["encoding"] == "tactical" else None
    size = {"blocks": blocks, "filters": filters, "tables": tables}
    return {"arch": "default", "value_scale": 1.5, **board, **size}


def batch_of(encoded: Encoded, copies: int, device: torch.device, *, channels_last: bool) -> Batch:
    """One position many times, already on the device and in the form that is fastest."""

    def field(name: str) -> Tensor:
        return torch.tensor(encoded[name], dtype=torch.long, device=device)

    def padded(name: str) -> Tensor:
        slots = field(name)
        return torch.cat([slots, slots.new_zeros(WIDTH - len(slots), *slots.shape[1:])])

    squares = functional.one_hot(field("square_features"), encoded["tables"]["square"])
    position = {
        "planes": field("planes").float(),
        "mask": torch.arange(WIDTH, device=device) < len(encoded["moves"]),
        "from_squares": padded("from"),
        "to_squares": padded("to"),
        "position_features": field("position_features"),
        "square_features": squares.sum(1).float(),
        "slot_features": padded("slot_features"),
    }
    batch = {name: torch.stack([tensor] * copies) for name, tensor in position.items()}
    if channels_last:
        batch["planes"] = batch["planes"].contiguous(memory_format=torch.channels_last)
    return batch


def with_floats_as(batch: Batch, dtype: torch.dtype) -> Batch:
    """The same positions for a net of this number format."""
    return {name: it.to(dtype) if it.is_floating_point() else it for name, it in batch.items()}

"""xqrl's two networks in PyTorch, under the same tensor names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

PLANES, ROWS, COLUMNS, SLOTS = 14, 10, 9, 128
SQUARES = ROWS * COLUMNS
# A square sees two pieces in each of four directions; each is of a plane's kind, or absent.
PLACES, KINDS = 8, 1 + PLANES
SLOT_GAIN = 6.0
# Room for the moves of nearly any position.
WIDTH = 64

# What `xqrl encode` prints for one position.
Encoded = dict[str, Any]


@dataclass(frozen=True)
class Batch:
    """Positions as a net reads them. Features are rows of tables; a square's are multi-hot."""

    planes: Tensor
    position_features: Tensor
    square_features: Tensor
    slot_features: Tensor
    from_squares: Tensor
    to_squares: Tensor
    is_empty_slot: Tensor

    @staticmethod
    def of(encoded: Encoded, copies: int, device: torch.device, *, channels_last: bool) -> Batch:
        """One position many times, already on the device."""

        def field(name: str) -> Tensor:
            return torch.tensor(encoded[name], dtype=torch.long, device=device)

        def padded(name: str) -> Tensor:
            slots = field(name)
            return torch.cat([slots, slots.new_zeros(WIDTH - len(slots), *slots.shape[1:])])

        def copied(tensor: Tensor) -> Tensor:
            return torch.stack([tensor] * copies)

        layout = torch.channels_last if channels_last else torch.contiguous_format
        squares = functional.one_hot(field("square_features"), encoded["tables"]["square"])
        return Batch(
            copied(field("planes").float()).contiguous(memory_format=layout),
            copied(field("position_features")),
            copied(squares.sum(1).float()),
            copied(padded("slot_features")),
            copied(padded("from")),
            copied(padded("to")),
            copied(torch.arange(WIDTH, device=device) >= len(encoded["moves"])),
        )

    def to(self, dtype: torch.dtype) -> Batch:
        """The same positions for a net of this number format."""
        planes, square_features = self.planes.to(dtype), self.square_features.to(dtype)
        return replace(self, planes=planes, square_features=square_features)


def _sum_rows(table: Tensor, rows: Tensor) -> Tensor:
    """From `[..., feature]` to `[..., column]`."""
    sums = functional.embedding_bag(rows.flatten(0, -2), table, mode="sum")
    return sums.view(*rows.shape[:-1], -1)


def _convolution(inputs: int, outputs: int, *, has_norm: bool) -> tuple[nn.Conv2d, nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=not has_norm)
    return convolution, nn.BatchNorm2d(outputs) if has_norm else nn.Identity()


class Block(nn.Module):
    """Two convolutions around a skip connection."""

    def __init__(self, filters: int, *, is_classic: bool) -> None:
        super().__init__()
        self.conv1, self.bn1 = _convolution(filters, filters, has_norm=is_classic)
        self.conv2, self.bn2 = _convolution(filters, filters, has_norm=is_classic)
        self.activation = nn.ELU(inplace=True) if is_classic else nn.ReLU(inplace=True)

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.activation(self.bn1(self.conv1(features)))
        output: Tensor = self.activation(self.bn2(self.conv2(hidden)).add_(features))
        return output


class Net(nn.Module):
    """The default arch, or MyCChessRL's classic one, for the encoding of `example`."""

    def __init__(self, blocks: int, filters: int, example: Encoded, *, is_classic: bool) -> None:
        super().__init__()
        self.is_classic, self.is_tactical = is_classic, example["encoding"] == "tactical"
        self.stem_conv, self.stem_bn = _convolution(PLANES, filters, has_norm=is_classic)
        self.blocks = nn.Sequential(*(Block(filters, is_classic=is_classic) for _ in range(blocks)))
        self.value_fc = nn.Linear(filters, 1)
        if is_classic:
            self.policy_head = nn.Linear(filters, SLOTS)
            return
        self.key_size = 32 if filters < 128 else 64
        self.square_bias = nn.Parameter(torch.zeros(SQUARES, filters))
        self.query_key = nn.Linear(filters, 2 * self.key_size)
        self.move_bias = nn.Parameter(torch.zeros(SQUARES * SQUARES))
        self.value_hidden = nn.Linear(filters, filters)
        if self.is_tactical:
            rows = example["tables"]
            self.square_features = nn.Parameter(torch.zeros(rows["square"], filters))
            self.position_features = nn.Parameter(torch.zeros(rows["position"], filters))
            self.slot_logits = nn.Parameter(torch.zeros(rows["slot"]))
            self.slot_features = nn.Parameter(torch.zeros(rows["slot"], self.key_size))
            self.slot_output = nn.Parameter(torch.zeros(self.key_size))
        else:
            self.sight_bias = nn.Parameter(torch.zeros(PLACES, KINDS, filters))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The log-probability of each slot, and the value."""
        stem = self.stem_bn(self.stem_conv(batch.planes))
        if self.is_classic:
            pooled = self.blocks(functional.elu_(stem)).mean((2, 3))
            logits = self.policy_head(pooled)[:, :WIDTH]
            value = self.value_fc(pooled).tanh() * 10.0
        else:
            features = self.blocks(stem.add_(self._stem_biases(batch)).relu_())
            features = features.flatten(2).transpose(1, 2)
            logits = self._move_logits(features, batch)
            hidden = functional.leaky_relu(self.value_hidden(features.mean(1)), 0.2)
            value = self.value_fc(hidden).tanh() * 1.5
        return logits.float().masked_fill(batch.is_empty_slot, -1e9).log_softmax(1), value.float()

    def _stem_biases(self, batch: Batch) -> Tensor:
        if self.is_tactical:
            biases = batch.square_features @ self.square_features
            biases.add_(_sum_rows(self.position_features, batch.position_features).unsqueeze(1))
        else:
            biases = batch.square_features @ self.sight_bias.flatten(0, 1)
        biases.add_(self.square_bias)
        return biases.view(len(biases), ROWS, COLUMNS, -1).permute(0, 3, 1, 2)

    def _move_logits(self, features: Tensor, batch: Batch) -> Tensor:
        def at(vectors: Tensor, squares: Tensor) -> Tensor:
            return vectors.gather(1, squares.unsqueeze(2).expand(-1, -1, self.key_size))

        queries, keys = self.query_key(features).chunk(2, 2)
        queries, keys = at(queries, batch.from_squares), at(keys, batch.to_squares)
        moves = batch.from_squares * SQUARES + batch.to_squares
        biases = self.move_bias.gather(0, moves.flatten()).view_as(moves)
        logits: Tensor = (queries * keys).sum(2) * self.key_size**-0.5 + biases
        if not self.is_tactical:
            return logits
        table = torch.cat([self.slot_features, self.slot_logits.unsqueeze(1)], 1)
        sums = _sum_rows(table, batch.slot_features)
        hidden = (queries + keys + sums[..., :-1] * SLOT_GAIN).relu_()
        return logits + (sums[..., -1] + hidden @ self.slot_output) * SLOT_GAIN

"""xqrl's two networks in PyTorch, under the same tensor names."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional

PLANES, ROWS, COLUMNS, SLOTS = 14, 10, 9, 128
SQUARES = ROWS * COLUMNS
# A square sees two pieces in each of four directions; each is of a plane's kind, or absent.
SIGHT, PLACES, KINDS = 2, 8, 1 + PLANES


@dataclass(frozen=True)
class Batch:
    """Positions as a net reads them."""

    planes: Tensor
    sightings: Tensor
    from_squares: Tensor
    to_squares: Tensor
    is_empty_slot: Tensor

    @staticmethod
    def of(planes: Tensor, from_squares: Tensor, to_squares: Tensor, legal: Tensor) -> Batch:
        """From `[position, plane, row, column]`, two `[position, slot]` and `[position, 1]`."""
        is_empty_slot = torch.arange(SLOTS, device=legal.device) >= legal
        return Batch(planes, _sightings(planes), from_squares, to_squares, is_empty_slot)

    @staticmethod
    def random(size: int, device: torch.device, *, channels_last: bool) -> Batch:
        """Positions with as many pieces and moves as real ones, already on the device."""
        planes = (torch.rand(size, PLANES, ROWS, COLUMNS, device=device) < 0.02).float()
        if channels_last:
            planes = planes.contiguous(memory_format=torch.channels_last)
        squares = torch.randint(SQUARES, (2, size, SLOTS), device=device)
        legal = torch.randint(20, 60, (size, 1), device=device)
        return Batch.of(planes, squares[0], squares[1], legal)

    def to(self, dtype: torch.dtype) -> Batch:
        """The same positions for a net of this number format."""
        return replace(self, planes=self.planes.to(dtype), sightings=self.sightings.to(dtype))


def _sightings(planes: Tensor) -> Tensor:
    """`[position, square, place * kind]`, one-hot: the nearest pieces up, down, left and right."""
    kinds = torch.arange(1, KINDS, device=planes.device).view(-1, 1, 1)
    occupants = (planes.long() * kinds).amax(1)
    seen = occupants.new_zeros(*occupants.shape, PLACES // SIGHT, SIGHT)
    for direction, (axis, step) in enumerate([(1, 1), (1, -1), (2, 1), (2, -1)]):
        nearest = torch.zeros_like(seen.select(axis, 0)[..., direction, :])
        for line in range(occupants.shape[axis])[::step]:
            seen.select(axis, line)[..., direction, :] = nearest
            here = occupants.select(axis, line).unsqueeze(-1)
            nearest = torch.where(here > 0, torch.cat([here, nearest[..., :-1]], -1), nearest)
    return functional.one_hot(seen, KINDS).float().view(len(planes), SQUARES, -1)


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
    """The default arch, or MyCChessRL's classic one."""

    def __init__(self, blocks: int, filters: int, *, is_classic: bool) -> None:
        super().__init__()
        self.is_classic = is_classic
        self.stem_conv, self.stem_bn = _convolution(PLANES, filters, has_norm=is_classic)
        self.blocks = nn.Sequential(*(Block(filters, is_classic=is_classic) for _ in range(blocks)))
        self.value_fc = nn.Linear(filters, 1)
        if is_classic:
            self.policy_head = nn.Linear(filters, SLOTS)
        else:
            self.key_size = 32 if filters < 128 else 64
            self.square_bias = nn.Parameter(torch.zeros(SQUARES, filters))
            self.sight_bias = nn.Parameter(torch.zeros(PLACES, KINDS, filters))
            self.query_key = nn.Linear(filters, 2 * self.key_size)
            self.move_bias = nn.Parameter(torch.zeros(SQUARES * SQUARES))
            self.value_hidden = nn.Linear(filters, filters)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The log-probability of each slot, and the value."""
        stem = self.stem_bn(self.stem_conv(batch.planes))
        if self.is_classic:
            pooled = self.blocks(functional.elu_(stem)).mean((2, 3))
            logits = self.policy_head(pooled)
            value = self.value_fc(pooled).tanh() * 10.0
        else:
            biases = (batch.sightings @ self.sight_bias.flatten(0, 1)).add_(self.square_bias)
            biases = biases.view(-1, ROWS, COLUMNS, stem.shape[1]).permute(0, 3, 1, 2)
            features = self.blocks(stem.add_(biases).relu_()).flatten(2).transpose(1, 2)
            queries, keys = self.query_key(features).chunk(2, 2)
            moves = batch.from_squares * SQUARES + batch.to_squares
            products = queries.bmm(keys.transpose(1, 2)).flatten(1).gather(1, moves)
            biases = self.move_bias.gather(0, moves.flatten()).view_as(products)
            logits = products * self.key_size**-0.5 + biases
            hidden = functional.leaky_relu(self.value_hidden(features.mean(1)), 0.2)
            value = self.value_fc(hidden).tanh() * 1.5
        return logits.float().masked_fill(batch.is_empty_slot, -1e9).log_softmax(1), value.float()

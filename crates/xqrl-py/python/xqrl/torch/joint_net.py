"""Every arch and encoding of xqrl's net, under a checkpoint's tensor names.

It imports nothing of xqrl's, so that `scripts/gpu-check` can use it where there is only PyTorch.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SLOT_GAIN, VALUE_LEAK, EMPTY_SLOT = 6.0, 0.2, -1e9


def _convolution(inputs: int, outputs: int, *, has_norm: bool) -> tuple[nn.Conv2d, nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=not has_norm)
    return convolution, nn.BatchNorm2d(outputs) if has_norm else nn.Identity()


def _table(*shape: int) -> nn.Parameter:
    return nn.Parameter(torch.zeros(shape))


def _sum_rows(table: Tensor, features: Tensor) -> Tensor:
    """From `[..., feature]` to `[..., column]`. Floats are each row's count, which is faster."""
    if features.is_floating_point():
        return features @ table
    sums = functional.embedding_bag(features.flatten(0, -2), table, mode="sum")
    return sums.view(*features.shape[:-1], table.shape[1])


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


class JointPolicyValueNet(nn.Module):
    """The net of a `config`, which is `xqrl.Net.config()`, or `net` in a checkpoint's header."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        filters, planes, rows = config["filters"], config["planes"], config.get("tables")
        is_classic = config["arch"] == "classic"
        self.is_classic, self.has_tables, self.has_sight = (
            is_classic,
            bool(rows),
            config["sight"] > 0,
        )
        self.value_scale: float = config["value_scale"]
        self.stem_conv, self.stem_bn = _convolution(planes, filters, has_norm=is_classic)
        blocks = (Block(filters, is_classic=is_classic) for _ in range(config["blocks"]))
        self.blocks = nn.Sequential(*blocks)
        self.value_fc = nn.Linear(filters, 1)
        if is_classic:
            self.policy_head = nn.Linear(filters, config["slots"])
            return
        squares = config["rows"] * config["columns"]
        self.move_stride = squares if config["moves_have_origin"] else 0
        self.key_size = 32 if filters < 128 else 64
        self.square_bias = _table(squares, filters)
        self.query_key = nn.Linear(filters, 2 * self.key_size)
        self.move_bias = _table(max(self.move_stride, 1) * squares)
        self.value_hidden = nn.Linear(filters, filters)
        if rows:
            self.square_features = _table(rows["square"], filters)
            self.position_features = _table(rows["position"], filters)
            self.slot_logits = _table(rows["slot"])
            self.slot_features = _table(rows["slot"], self.key_size)
            self.slot_output = _table(self.key_size)
        elif self.has_sight:
            self.sight_bias = _table(4 * config["sight"], 1 + planes, filters)

    def forward(self, planes: Tensor, mask: Tensor, **inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each slot, and the value, from the inputs of the ONNX export.

        The slots past every position's legal moves may be cut off.
        """
        stem = self.stem_bn(self.stem_conv(planes))
        if self.is_classic:
            hidden = self.blocks(functional.elu_(stem)).mean((2, 3))
            logits = self._slot_logits(hidden, mask.shape[1])
        else:
            biases = self._stem_biases(inputs).unflatten(1, stem.shape[2:]).permute(0, 3, 1, 2)
            features = self.blocks(stem.add_(biases).relu_()).flatten(2).transpose(1, 2)
            logits = self._move_logits(features, inputs)
            hidden = functional.leaky_relu(self.value_hidden(features.mean(1)), VALUE_LEAK)
        value = self.value_fc(hidden).squeeze(1).tanh() * self.value_scale
        return logits.float().where(mask, EMPTY_SLOT).log_softmax(1), value.float()

    def _slot_logits(self, pooled: Tensor, width: int) -> Tensor:
        """Moves past a narrow net's last slot get the lowest logit of the others."""
        logits: Tensor = self.policy_head(pooled)
        missing = width - logits.shape[1]
        if missing <= 0:
            return logits[:, :width]
        return torch.cat([logits, logits.amin(1, keepdim=True).expand(-1, missing)], 1)

    def _stem_biases(self, inputs: Mapping[str, Tensor]) -> Tensor:
        """`[position, square, filter]`"""
        if self.has_tables:
            biases = _sum_rows(self.square_features, inputs["square_features"])
            biases.add_(_sum_rows(self.position_features, inputs["position_features"]).unsqueeze(1))
        elif self.has_sight:
            biases = _sum_rows(self.sight_bias.flatten(0, 1), inputs["square_features"])
        else:
            return self.square_bias.unsqueeze(0)
        return biases.add_(self.square_bias)

    def _move_logits(self, features: Tensor, inputs: Mapping[str, Tensor]) -> Tensor:
        def at(vectors: Tensor, squares: Tensor) -> Tensor:
            return vectors.gather(1, squares.unsqueeze(2).expand(-1, -1, self.key_size))

        from_squares, to_squares = inputs["from_squares"], inputs["to_squares"]
        queries, keys = self.query_key(features).chunk(2, 2)
        queries, keys = at(queries, from_squares), at(keys, to_squares)
        moves = from_squares * self.move_stride + to_squares
        biases = self.move_bias.gather(0, moves.flatten()).view_as(moves)
        logits: Tensor = (queries * keys).sum(2) * self.key_size**-0.5 + biases
        if not self.has_tables:
            return logits
        table = torch.cat([self.slot_features, self.slot_logits.unsqueeze(1)], 1)
        sums = _sum_rows(table, inputs["slot_features"])
        hidden = (queries + keys + sums[..., :-1] * SLOT_GAIN).relu_()
        return logits + (sums[..., -1] + hidden @ self.slot_output) * SLOT_GAIN

"""The arguments and spaces that the environments share."""

from collections.abc import Iterable, Sequence

import numpy as np
from gymnasium import spaces

from ._native import Game, Record, Rules

Start = str | Game | Record
RENDER_MODES = ["ansi"]


def read_starts(
    game: str, fen: str | None, starts: Iterable[Start] | None, rules: Rules | None
) -> list[Game]:
    """The games that an episode can start from. There is one at least, and none is over."""
    if starts is None:
        return [read_start(game, fen, (), rules)]
    lines = [] if isinstance(starts, str) else [_line(start) for start in starts]
    if fen is not None or not lines:
        raise ValueError("give one `fen`, or a list of one or more `starts`")
    return [read_start(game, *line, rules) for line in lines]


def read_start(game: str, fen: str | None, moves: Sequence[str], rules: Rules | None) -> Game:
    start = Game(game, fen, moves, rules)
    if start.reason is not None:
        raise ValueError(f"the game is over ({start.reason}) at {start.fen}")
    return start


def _line(start: Start) -> tuple[str, Sequence[str]]:
    if isinstance(start, str):
        return start, ()
    if not isinstance(start, Game | Record):
        raise TypeError(f"a start is a FEN, a Game or a Record, not {start!r}")
    record = Record.of(start) if isinstance(start, Game) else start
    return record.fen, record.moves


def check_max_plies(max_plies: int | None) -> int | None:
    if max_plies is not None and max_plies < 1:
        raise ValueError(f"max_plies must be at least 1, or None, not {max_plies}")
    return max_plies


def check_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise ValueError(f"render_mode must be 'ansi' or None, not {mode!r}")
    return mode


def planes_space(example: Game) -> spaces.Box:
    return spaces.Box(0, 1, example.planes().shape, np.int8)


def action_space(example: Game) -> "spaces.Discrete[np.int64]":
    return spaces.Discrete(len(example.action_mask()))

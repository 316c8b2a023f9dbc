from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias, TypedDict, final, type_check_only

import numpy as np
from numpy.typing import NDArray
from typing_extensions import Self, Unpack

__all__ = [
    "ActionEnv",
    "Game",
    "MatchResult",
    "Net",
    "Player",
    "Prediction",
    "Record",
    "RecordIterator",
    "Rules",
    "Run",
    "Update",
    "__version__",
    "encode",
    "encode_batch",
    "match",
    "rate",
    "read_records",
    "set_threads",
    "train",
]
__version__: str

_Path: TypeAlias = str | PathLike[str]
_AnyPlayer: TypeAlias = str | Net | Player
_Flags: TypeAlias = NDArray[np.bool_]
_Arrays: TypeAlias = tuple[NDArray[np.uint8], NDArray[np.uint8]]

def set_threads(threads: int) -> None:
    """Sets the threads that all work shares, before any is done. 0 is one for each core."""

@final
class Rules:
    """The rules that differ between tournaments, as the flags of these names set them."""

    def __new__(
        cls,
        repetition_count: int | None = None,
        chase_rule: bool | None = None,
        no_capture_limit: int | None = None,
        freestyle: bool | None = None,
    ) -> Self: ...
    def __getnewargs__(self) -> tuple[int | None, bool | None, int | None, bool | None]: ...

@final
class Game:
    """A game of `xiangqi` or `renju`, after `moves` from `fen`. `str` draws its board."""

    def __new__(
        cls,
        game: str = "xiangqi",
        fen: str | None = None,
        moves: Sequence[str] = ...,
        rules: Rules | None = None,
    ) -> Self: ...
    def __getnewargs__(self) -> tuple[str, str | None, list[str], Rules | None]: ...
    @property
    def name(self) -> str: ...
    @property
    def sides(self) -> tuple[str, str]:
        """The side that starts, and the other: `red` and `black`, or `black` and `white`."""

    @property
    def side_to_move(self) -> str: ...
    @property
    def fen(self) -> str:
        """The position now."""

    @property
    def moves(self) -> list[str]:
        """The moves since the start."""

    @property
    def in_check(self) -> bool: ...
    @property
    def result(self) -> str:
        """`ongoing`, `draw`, or the side that has won."""

    @property
    def reason(self) -> str | None:
        """The rule that has ended the game, such as `checkmate`."""

    def legal_moves(self) -> list[str]:
        """In the order of a net's policy."""

    def legal_actions(self) -> list[int]:
        """The same moves as actions, whose squares are seen from the side to move."""

    def move_to_action(self, text: str) -> int:
        """The action of a legal move, such as `h2e2`, `炮二平五` or `H8`."""

    def action_to_move(self, action: SupportsIndex) -> str:
        """The move of a legal action."""

    def play(self, text: str) -> None: ...
    def undo(self) -> str | None:
        """Takes back the last move and returns it, if there is one."""

    def planes(self) -> NDArray[np.int8]:
        """`[plane, row, column]`, seen from the side to move."""

    def action_mask(self) -> NDArray[np.int8]:
        """1 for each legal action, unless the game is over."""

    def copy(self) -> Game: ...

@final
class Prediction:
    @property
    def moves(self) -> list[str]:
        """The legal moves."""

    @property
    def policy(self) -> NDArray[np.float32]:
        """The probability of each."""

    @property
    def value(self) -> float:
        """The expected return of the side to move. A win is worth the net's `win_value`."""

@final
class Net:
    """A trained net. Any thread may use it."""

    @staticmethod
    def load(path: _Path | None = None, *, game: str | None = None, device: str = "auto") -> Net:
        """One of our checkpoints or MyCChessRL's, or without a path the game's bundled net."""

    @property
    def game(self) -> str: ...
    def predict(self, fen: str | None = None, moves: Sequence[str] = ...) -> Prediction: ...
    def predict_batch(self, games: Sequence[Game]) -> list[Prediction]: ...
    def describe(self) -> dict[str, Any]:
        """What `xqrl inspect --json` prints."""

    def config(self) -> dict[str, Any]:
        """The net's shape, as under `net` in a checkpoint's header."""

    def tensors(self) -> dict[str, NDArray[np.float32]]:
        """A copy of the weights, by their names."""

    def export(self, path: _Path) -> None:
        """Writes a `.safetensors` or an `.onnx` file, as `xqrl export` does."""

def encode(net: Net, fen: str | None = None, moves: Sequence[str] = ...) -> dict[str, NDArray[Any]]:
    """The inputs of the net's ONNX export and of its PyTorch module, as a batch of one."""

def encode_batch(net: Net, games: Sequence[Game]) -> dict[str, NDArray[Any]]:
    """The same for many games."""

@final
class Record:
    """The main line of a recorded game. Every move is legal."""

    @staticmethod
    def of(game: Game) -> Record: ...
    @staticmethod
    def parse(text: str, game: str = "xiangqi") -> list[Record]:
        """Every game in a text of any format. One bad game is an error."""

    @property
    def game(self) -> str: ...
    @property
    def fen(self) -> str:
        """The position that it starts from."""

    @property
    def moves(self) -> list[str]: ...
    @property
    def result(self) -> str:
        """The side that won, `draw` or `unknown`."""

    @property
    def tags(self) -> dict[str, str]: ...
    @property
    def file(self) -> Path | None: ...
    def to_text(self, format: str) -> str:
        """In a format of `xqrl records convert`, such as `pgn`."""

    def save(self, path: _Path) -> None:
        """Writes or replaces a file, in the format that its extension names."""

@final
class RecordIterator:
    def __iter__(self) -> Self: ...
    def __next__(self) -> Record: ...

def read_records(
    path: _Path, game: str = "xiangqi", *, strict: bool = False, board_ranks: str = "auto"
) -> RecordIterator:
    """The games of a file or a folder, in bounded memory.

    Bad ones are skipped and logged. If `strict`, they raise an error once the good ones are out.
    """

@final
class Player:
    """A player as the command line names it, such as `ab:depth=3` or `mcts:sims=64`.

    `net` takes the place of a path in `net` and `mcts`. `knowledge` is as `--knowledge`.
    """

    def __new__(
        cls,
        text: str,
        net: Net | None = None,
        *,
        seed: int = 0,
        knowledge: str = "none",
        device: str = "auto",
    ) -> Self: ...
    @property
    def name(self) -> str: ...
    def choose(self, game: Game) -> str:
        """Its move. Every search starts afresh, and so does an outside engine."""

@type_check_only
class _Conditions(TypedDict, total=False):
    """The flags of `xqrl match` that have these names."""

    games: int
    seed: int
    rules: Rules | None
    openings: _Path
    held_out: tuple[float, int]  # a supervised run's train_ratio and data_seed
    record_plies: int
    opening_plies: int
    max_plies: int
    concurrency: int
    sprt: tuple[float, float]

@final
class MatchResult:
    """From the first player's side. The interval of `elo` is at 95%."""

    @property
    def wins(self) -> int: ...
    @property
    def draws(self) -> int: ...
    @property
    def losses(self) -> int: ...
    @property
    def wins_by_forfeit(self) -> int:
        """Those of `wins` in which an outside engine failed."""

    @property
    def losses_by_forfeit(self) -> int: ...
    @property
    def score(self) -> float: ...
    @property
    def elo(self) -> float: ...
    @property
    def elo_low(self) -> float: ...
    @property
    def elo_high(self) -> float: ...
    @property
    def endings(self) -> dict[str, int]: ...
    @property
    def passed_sprt(self) -> bool | None: ...
    @property
    def records(self) -> list[Record]: ...

def match(
    player: _AnyPlayer,
    opponent: _AnyPlayer,
    game: str | None = None,
    **conditions: Unpack[_Conditions],
) -> MatchResult:
    """Plays each opening twice, with the sides swapped. By default, 100 games of a net's game."""

def rate(
    players: Sequence[_AnyPlayer],
    game: str | None = None,
    *,
    ladder: bool = True,
    **conditions: Unpack[_Conditions],
) -> list[dict[str, Any]]:
    """Each player's `elo`, `elo_low` and `elo_high`, on the ladder or else in a round robin."""

@final
class Update:
    """An update of self-play, or an epoch of supervised learning, that has just ended."""

    @property
    def number(self) -> int: ...
    @property
    def metrics(self) -> dict[str, Any]:
        """Its row of `metrics.jsonl`."""

    @property
    def net(self) -> Net:
        """A copy of the net as this update left it."""

@final
class Run:
    @property
    def last_checkpoint(self) -> Path: ...
    @property
    def was_interrupted(self) -> bool: ...

def train(
    algorithm: str = "ppo",
    *,
    callback: Callable[[Update], object] | None = None,
    **settings: object,
) -> Run:
    """Runs `xqrl train ALGORITHM`. The settings are its flags, such as `n_env=384`.

    The callback ends the run by returning `False`. After that, an exception in it, or Ctrl+C,
    the run saves, and `resume=True` goes on with it.
    """

@final
class ActionEnv:
    """Internal: the games of an `xqrl.VectorEnv`."""

    def __new__(
        cls,
        num_envs: int,
        starts: Sequence[Game],
        max_plies: int,
        shaping: tuple[float, float, float],
        opponent: _AnyPlayer | None,
        side: str | None,
    ) -> Self: ...
    def reset(self, seed: int) -> None: ...
    def restart(self, is_chosen: _Flags) -> None: ...
    def step(
        self, actions: NDArray[np.int64], out: _Arrays, is_current: bool
    ) -> tuple[NDArray[np.float32], _Flags, _Flags, list[str]]: ...
    def is_over(self) -> _Flags: ...
    def observe(self, is_chosen: _Flags, out: _Arrays) -> None: ...
    def pick(self, shares: NDArray[np.float64]) -> NDArray[np.int64]: ...
    def game(self, index: int) -> Game: ...

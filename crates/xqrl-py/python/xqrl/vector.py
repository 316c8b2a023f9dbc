"""The Gymnasium vector environment."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium import vector
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _setup
from ._native import ActionEnv, Game, Net, Player, Rules

Planes = NDArray[np.int8]
Flags = NDArray[np.bool_]
Info = dict[str, Any]
# The planes and the masks, for Rust to write.
Arrays = tuple[NDArray[np.uint8], NDArray[np.uint8]]


class VectorEnv(vector.VectorEnv[Planes, ArrayLike, NDArray[Any]]):
    """Many games, stepped together on all cores, and each seen from the side to move.

    Without an `opponent`, a step is one ply, and its reward is the mover's. With one, it is the
    caller's ply and the reply; the caller has `side`, or else a side that is drawn for each game.
    An episode starts from `fen`, or from one of `starts` by the seed. `max_plies` truncates it.
    With `copy=False`, each step writes over the last one's arrays, which is faster.
    """

    def __init__(
        self,
        num_envs: int,
        game: str = "xiangqi",
        *,
        opponent: str | Net | Player | None = None,
        side: str | None = None,
        fen: str | None = None,
        starts: Iterable[_setup.Start] | None = None,
        rules: Rules | None = None,
        max_plies: int | None = None,
        king_shaping: float = 0.0,
        capture_shaping: float = 0.0,
        material_shaping: float = 0.0,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        copy: bool = True,
        render_mode: str | None = None,
    ) -> None:
        if side is not None and opponent is None:
            raise ValueError("`side` needs an `opponent`; without one, you play both")
        if num_envs < 1:
            raise ValueError(f"num_envs must be at least 1, not {num_envs}")
        self._mode = AutoresetMode(autoreset_mode)
        self.metadata = {"autoreset_mode": self._mode, "render_modes": _setup.RENDER_MODES}
        self.render_mode = _setup.check_render_mode(render_mode)
        games = _setup.read_starts(game, fen, starts, rules)
        limit = _setup.check_max_plies(max_plies) or 0
        shaping = king_shaping, capture_shaping, material_shaping
        self._open: ActionEnv | None = ActionEnv(num_envs, games, limit, shaping, opponent, side)
        self.num_envs = num_envs
        self._shapes = [(num_envs, *it.shape) for it in (games[0].planes(), games[0].action_mask())]
        self._reused: Arrays | None = None
        self._reused = None if copy else self._arrays()
        self._observe()
        self.single_observation_space = _setup.planes_space(games[0])
        self.single_action_space = _setup.action_space(games[0])
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def _games(self) -> ActionEnv:
        if self._open is None:
            raise ValueError("the environment is closed")
        return self._open

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Planes, Info]:
        """Starts every game anew, or only those of the option `reset_mask`."""
        options = options or {}
        if unknown := options.keys() - {"reset_mask"}:
            raise ValueError(
                f"reset has no option {unknown.pop()!r}; give `fen` or `starts` to make"
            )
        if options and seed is not None:
            raise ValueError("a seed is for all games, so it cannot come with a reset_mask")
        super().reset(seed=seed)
        if options:
            self._games.restart(self._vector("reset_mask", options["reset_mask"], "b", np.bool_))
        else:
            self._is_whole = False
            self._games.reset(int(self.np_random.integers(2**63)))
        return self._observe()

    def step(self, actions: ArrayLike) -> tuple[Planes, NDArray[np.float32], Flags, Flags, Info]:
        """Plays an action in each game. If any is not legal, none is played."""
        games, info = self._games, Info()
        if not self._is_whole:
            raise ValueError("the last step or reset was broken off; call reset")
        was_over = games.is_over()
        if self._mode != AutoresetMode.NEXT_STEP and was_over.any():
            raise ValueError(f"game {was_over.argmax()} is over; reset it first")
        actions = self._vector("actions", actions, "iu", np.int64)
        out, self._is_whole = self._arrays(), False
        try:
            rewards, terminated, truncated, reasons = games.step(actions, out, out is self._reused)
        except ValueError:
            self._is_whole = True
            raise
        ended = terminated | truncated
        is_due = ended if self._mode == AutoresetMode.SAME_STEP else was_over
        if is_due.any():
            if self._mode == AutoresetMode.SAME_STEP:
                last = self._sparse("final_obs", ended, list(out[0][ended].view(np.int8)))
                info = {
                    "final_info": self._sparse("reason", terminated, reasons),
                    "_final_info": ended,
                    **last,
                }
            games.restart(is_due)
            games.observe(is_due, out)
        planes, info = self._hand_over(out, info)
        return planes, rewards, terminated, truncated, info

    def action_masks(self) -> Flags:
        """`[game, action]`: what is legal. A game that is over has action 0, which is ignored."""
        return self._masks.view(np.bool_)

    def sample_actions(self) -> NDArray[np.int64]:
        """A uniformly random legal action for each game."""
        return self._games.pick(self.np_random.random(self.num_envs))

    def game(self, index: int) -> Game:
        """A copy of one of the games, for its FEN, or to turn its moves into actions and back."""
        return self._games.game(range(self.num_envs)[index])

    def render(self) -> tuple[str, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(str(self.game(index)) for index in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Ends the opponent's threads and engines."""
        self._open = None

    def _arrays(self) -> Arrays:
        planes, masks = self._shapes
        return self._reused or (np.empty(planes, np.uint8), np.empty(masks, np.uint8))

    def _observe(self) -> tuple[Planes, Info]:
        out = self._arrays()
        self._games.observe(np.ones(self.num_envs, np.bool_), out)
        return self._hand_over(out, {})

    def _hand_over(self, out: Arrays, info: Info) -> tuple[Planes, Info]:
        self._is_whole, self._masks = True, out[1].view(np.int8)
        self._masks.flags.writeable = out is not self._reused
        info.update(action_mask=self._masks, _action_mask=np.ones(self.num_envs, np.bool_))
        return out[0].view(np.int8), info

    def _vector(self, name: str, values: ArrayLike, kinds: str, dtype: type) -> NDArray[Any]:
        array = np.asarray(values)
        if array.shape != (self.num_envs,) or array.dtype.kind not in kinds:
            expected, found = (
                f"{np.dtype(dtype)}[{self.num_envs}]",
                f"{array.dtype}{[*array.shape]}",
            )
            raise ValueError(f"{name} must be like {expected}, not {found}")
        return array.astype(dtype, copy=False)

    def _sparse(self, key: str, has_value: Flags, values: Sequence[object]) -> Info:
        """An entry that only some games have, as Gymnasium writes it."""
        entries = np.full(self.num_envs, None, object)
        for index, value in zip(np.flatnonzero(has_value), values, strict=True):
            entries[index] = value
        return {key: entries, f"_{key}": has_value.copy()}

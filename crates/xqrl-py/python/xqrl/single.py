"""The Gymnasium environment of one game against an opponent."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from . import _setup
from ._native import Game, Net, Player
from .vector import Flags, Info, Planes, VectorEnv


class SingleAgentEnv(gymnasium.Env[Planes, Any]):
    """One game against `opponent`. It takes the other arguments of `VectorEnv`."""

    def __init__(
        self, game: str = "xiangqi", *, opponent: str | Net | Player = "random", **arguments: Any
    ) -> None:
        if opponent is None:
            raise ValueError("one agent needs an `opponent`; xqrl.env has both sides")
        mode = AutoresetMode.DISABLED
        self._games = VectorEnv(1, game, opponent=opponent, autoreset_mode=mode, **arguments)
        self.metadata = {"render_modes": _setup.RENDER_MODES}
        self.render_mode = self._games.render_mode
        self.observation_space = self._games.single_observation_space
        self.action_space = self._games.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Planes, Info]:
        super().reset(seed=seed)
        planes, info = self._games.reset(seed=seed, options=options)
        return planes[0], _first(info)

    def step(self, action: SupportsIndex) -> tuple[Planes, float, bool, bool, Info]:
        planes, rewards, terminated, truncated, info = self._games.step(np.ravel(np.array(action)))
        info = _first(info) | ({"reason": self.game.reason} if terminated[0] else {})
        return planes[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

    def action_masks(self) -> Flags:
        """Which actions are legal."""
        return self._games.action_masks().reshape(-1)

    @property
    def game(self) -> Game:
        """A copy of the game."""
        return self._games.game(0)

    def render(self) -> Any:
        return self.render_mode and str(self.game)

    def close(self) -> None:
        self._games.close()


def _first(info: Info) -> Info:
    return {key: values[0] for key, values in info.items() if not key.startswith("_")}

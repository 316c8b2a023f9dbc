"""The PettingZoo environment."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from gymnasium import logger, spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from . import _setup
from ._native import Rules

Observation = dict[str, NDArray[np.int8]]


class AecEnv(AECEnv[str, Observation, SupportsIndex | None]):
    """One game, in which `player_0` has the side that starts from the initial position.

    An episode starts from `fen`, or from one of `starts` by the seed, and is truncated at
    `max_plies`. `game` is the game being played: look at it, but move only through `step`.
    """

    def __init__(
        self,
        game: str = "xiangqi",
        *,
        fen: str | None = None,
        starts: Iterable[_setup.Start] | None = None,
        rules: Rules | None = None,
        max_plies: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._starts, self._rules = _setup.read_starts(game, fen, starts, rules), rules
        self._fen = fen
        self._max_plies = _setup.check_max_plies(max_plies)
        self._random = np.random.default_rng()
        self.render_mode = _setup.check_render_mode(render_mode)
        self.metadata = {
            "name": f"xqrl_{game}_v0",
            "render_modes": _setup.RENDER_MODES,
            "is_parallelizable": False,
        }
        self.possible_agents = ["player_0", "player_1"]
        example = self._starts[0]
        self._agent_of = dict(zip(example.sides, self.possible_agents, strict=True))
        self.action_spaces = {agent: _setup.action_space(example) for agent in self.possible_agents}
        self.observation_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Dict(
                observation=_setup.planes_space(example),
                action_mask=spaces.Box(0, 1, example.action_mask().shape, np.int8),
            )
            for agent in self.possible_agents
        }
        self.reset()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Starts an episode. The options `fen` and `moves` choose its start."""
        # PettingZoo's own test passes an option that means nothing, so this cannot be an error.
        if unknown := (options or {}).keys() - {"fen", "moves"}:
            logger.warn(f"reset has no option {unknown.pop()!r}; there are 'fen' and 'moves'")
        if seed is not None:
            self._random = np.random.default_rng(seed)
        if options and options.keys() & {"fen", "moves"}:
            line = options.get("fen", self._fen), options.get("moves", ())
            self.game = _setup.read_start(self._starts[0].name, *line, self._rules)
        else:
            self.game = self._starts[self._random.integers(len(self._starts))].copy()
        self._plies, self._is_over = len(self.game.moves), False
        self.agents = self.possible_agents.copy()
        self.agent_selection = self._agent_of[self.game.side_to_move]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> Observation:
        """The board from that agent's side. Its mask is empty unless it has to move."""
        if agent not in self.possible_agents:
            raise ValueError(f"{agent!r} is no agent; there are player_0 and player_1")
        planes, mask = self.game.planes(), self.game.action_mask()
        is_waiting = agent != self._agent_of[self.game.side_to_move]
        if is_waiting:
            planes = np.roll(planes, len(planes) // 2, axis=0)
            planes = planes[:, ::-1].copy() if self.game.name == "xiangqi" else planes
        if is_waiting or self._is_over:
            mask.fill(0)
        return {"observation": planes, "action_mask": mask}

    def step(self, action: SupportsIndex | None) -> None:
        """Plays an action. One that is not legal raises `ValueError`, and changes nothing."""
        if not self.agents:
            raise ValueError("the episode is over; call reset")
        if self._is_over:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(f"{self.agent_selection} has to move, and its action is None")
        self.game.play(self.game.action_to_move(operator.index(action)))
        self._plies += 1
        self.agent_selection = self._agent_of[self.game.side_to_move]
        if self.game.reason is not None:
            self._terminate()
        elif self._max_plies and self._plies >= self._max_plies:
            self._is_over, self.truncations = True, dict.fromkeys(self.agents, True)

    def _terminate(self) -> None:
        self._is_over, self.terminations = True, dict.fromkeys(self.agents, True)
        self.infos = {agent: {"reason": self.game.reason} for agent in self.agents}
        if winner := self._agent_of.get(self.game.result):
            self.rewards = {agent: 1.0 if agent == winner else -1.0 for agent in self.agents}
            self._accumulate_rewards()

    def move_to_action(self, move: str) -> int:
        """The action of a move that is legal now, such as `h2e2`, `炮二平五` or `H8`."""
        return self.game.move_to_action(move)

    def action_to_move(self, action: SupportsIndex) -> str:
        """The move of an action that is legal now."""
        return self.game.action_to_move(action)

    def render(self) -> str | None:
        if self.render_mode is None:
            logger.warn("render needs an environment that was made with render_mode='ansi'")
            return None
        return str(self.game)

    def close(self) -> None:
        pass

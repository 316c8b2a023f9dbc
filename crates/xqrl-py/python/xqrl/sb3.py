"""The vector environment for Stable-Baselines3, which has an interface of its own."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import NDArray
from stable_baselines3.common.vec_env import base_vec_env
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from .vector import Info, Planes, VectorEnv


class VecEnv(base_vec_env.VecEnv):
    """Takes the arguments of `xqrl.make_vec`. `env` is the environment that they made."""

    def __init__(self, num_envs: int, game: str = "xiangqi", **arguments: Any) -> None:
        if not arguments.get("copy", True):
            raise ValueError("SB3 stores an observation after the next step, so it needs copy=True")
        self.env = VectorEnv(num_envs, game, autoreset_mode=AutoresetMode.SAME_STEP, **arguments)
        super().__init__(num_envs, self.env.single_observation_space, self.env.single_action_space)

    def reset(self) -> Planes:
        planes, _ = self.env.reset(seed=self._seeds[0], options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        return planes

    def step_async(self, actions: NDArray[np.int64]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        planes, rewards, terminated, truncated, info = self.env.step(self._actions)
        ended = terminated | truncated
        infos: list[Info] = [{"TimeLimit.truncated": bool(flag)} for flag in truncated]
        for index in np.flatnonzero(ended):
            infos[index]["terminal_observation"] = info["final_obs"][index]
        return planes, rewards, ended, infos

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Calls a method that answers for every game, such as `action_masks`."""
        answers = getattr(self.env, method_name)(*args, **kwargs)
        return [answers[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self.env, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise ValueError("the games share their attributes, so `indices` must be None")
        setattr(self.env, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def render(self, mode: str | None = None) -> Any:
        return "\n\n".join(self.env.render() or ()) or None

    def close(self) -> None:
        self.env.close()

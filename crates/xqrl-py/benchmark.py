"""Random legal plies a second in xiangqi, beside PyPI's other environments.

Every ply gives an observation and a mask as arrays. Needs `pip install open-spiel gym-xiangqi`.
"""

import argparse
import itertools
import random
import statistics
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pyspiel
from gym_xiangqi.constants import ALLY
from gym_xiangqi.envs import XiangQiEnv
from open_spiel.python.observation import make_observation

import xqrl

# Plays on, and says how many plies that was.
Step = Callable[[], int]


def vector(num_envs: int, *, copy: bool) -> Step:
    env = xqrl.make_vec(num_envs, copy=copy)
    env.reset(seed=0)

    def step() -> int:
        terminated = env.step(env.sample_actions())[2]
        # The next step only restarts those.
        return num_envs - int(np.count_nonzero(terminated))

    return step


def single() -> Step:
    env = xqrl.env()

    def step() -> int:
        if env.terminations[env.agent_selection]:
            env.reset()
        env.last()
        env.step(random.choice(env.game.legal_actions()))
        return 1

    return step


def open_spiel(*, as_lists: bool) -> Step:
    """Its usual calls make lists; its observer and a mask of one's own are much faster."""
    game = pyspiel.load_game("xiangqi")
    observer, state = make_observation(game), game.new_initial_state()
    actions = game.num_distinct_actions()

    def step() -> int:
        nonlocal state
        if state.is_terminal():
            state = game.new_initial_state()
        legal = state.legal_actions()
        if as_lists:
            np.asarray(state.observation_tensor(), np.float32)
            np.asarray(state.legal_actions_mask(), np.int8)
        else:
            observer.set_from(state, state.current_player())
            np.zeros(actions, np.int8)[legal] = 1
        state.apply_action(random.choice(legal))
        return 1

    return step


def gym_xiangqi() -> Step:
    env = XiangQiEnv()

    def step() -> int:
        legal = np.flatnonzero(env.ally_actions if env.turn == ALLY else env.enemy_actions)
        if env.step(int(random.choice(legal)))[2]:
            env.reset()
        return 1

    return step


def rate(step: Step, seconds: float) -> float:
    started, plies = time.perf_counter(), 0
    while time.perf_counter() - started < seconds:
        plies += step()
    return plies / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=1, help="for each, in a round")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    others: dict[str, Callable[[], Step]] = {
        "open-spiel, with its observer": partial(open_spiel, as_lists=False),
        "open-spiel, with its lists": partial(open_spiel, as_lists=True),
        "gym-xiangqi": gym_xiangqi,
    }
    ours: dict[str, Callable[[], Step]] = {"xqrl.env()": single}
    for size, copy in itertools.product((64, 512, 1024), (True, False)):
        ours[f"xqrl.make_vec({size}, {copy=})"] = partial(vector, size, copy=copy)
    steps = {name: make() for name, make in (ours | others).items()}
    rounds = [
        {name: rate(step, options.seconds) for name, step in steps.items()}
        for _ in range(options.rounds)
    ]
    rates = {name: statistics.median(figures[name] for figures in rounds) for name in steps}
    best_other = max(rates[name] for name in others)
    print("| environment | plies/s | against the fastest other |\n| --- | --- | --- |")
    for name, plies in rates.items():
        print(f"| {name} | {plies:,.0f} | {plies / best_other:.2f}x |")


if __name__ == "__main__":
    main()

"""Trains sb3-contrib's MaskablePPO against `greedy`: python maskable_ppo.py [STEPS]"""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from xqrl.sb3 import VecEnv

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 200_000

# A capture earns a reward, and the opponent's costs one, so there is something to learn at once.
env = VecMonitor(VecEnv(16, opponent="greedy", material_shaping=0.2, max_plies=200))
model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=256, n_epochs=2, seed=0, verbose=1)
model.learn(steps)

games = VecMonitor(VecEnv(16, opponent="greedy", max_plies=200))
result, _ = evaluate_policy(model, games, n_eval_episodes=32, deterministic=False)
print(f"mean result against greedy, where a win is 1 and a loss -1: {result}")

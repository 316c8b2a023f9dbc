"""Xiangqi and Renju for reinforcement learning: environments, records, nets and training.

Bad input raises `ValueError`, and any other failure `RuntimeError`. `xqrl.torch` has the nets as a
PyTorch module, and `xqrl.sb3` the vector environment for Stable-Baselines3.
"""

from ._native import (
    Game,
    MatchResult,
    Net,
    Player,
    Prediction,
    Record,
    Rules,
    Run,
    Update,
    __version__,
    encode,
    encode_batch,
    match,
    rate,
    read_records,
    set_threads,
    train,
)
from .aec import AecEnv
from .single import SingleAgentEnv
from .vector import VectorEnv

env = AecEnv
make = SingleAgentEnv
make_vec = VectorEnv

__all__ = [
    "AecEnv",
    "Game",
    "MatchResult",
    "Net",
    "Player",
    "Prediction",
    "Record",
    "Rules",
    "Run",
    "SingleAgentEnv",
    "Update",
    "VectorEnv",
    "__version__",
    "encode",
    "encode_batch",
    "env",
    "make",
    "make_vec",
    "match",
    "rate",
    "read_records",
    "set_threads",
    "train",
]

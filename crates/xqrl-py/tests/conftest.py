from pathlib import Path

import pytest

import xqrl


@pytest.fixture(scope="session")
def golden():
    return Path(__file__).parents[2] / "xqrl/tests/golden"


@pytest.fixture(scope="session")
def positions():
    """500 positions of each game, from all stages of random and of sensible play."""

    def of(game):
        pairs = [("random", "random"), ("greedy", "ab:depth=2")]
        records = [it for pair in pairs for it in xqrl.match(*pair, game, games=30, seed=1).records]
        lines = [it.moves[:ply] for it in records for ply in range(len(it.moves))]
        assert len(lines) >= 500
        return [xqrl.Game(game, moves=lines[index * len(lines) // 500]) for index in range(500)]

    return {game: of(game) for game in ("xiangqi", "renju")}

import multiprocessing

import numpy as np
import pytest
import torch
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

import xqrl
import xqrl.sb3

MATE_IN_ONE = "3k4c/R8/9/9/9/9/9/9/8R/4K4 w"


def actions(env, *moves):
    return [env.game(index).move_to_action(move) for index, move in enumerate(moves)]


@pytest.mark.parametrize("game", ["xiangqi", "renju"])
def test_the_arrays_are_those_of_each_game_and_are_never_written_again(game):
    env = xqrl.make_vec(5, game)
    first, _ = env.reset(seed=0)
    kept = first.copy()
    for _ in range(9):
        planes, *_, info = env.step(env.sample_actions())
    assert planes in env.observation_space and (first == kept).all()
    for index in range(5):
        assert (planes[index] == env.game(index).planes()).all()
        assert (info["action_mask"][index] == env.game(index).action_mask()).all()
    assert np.shares_memory(env.action_masks(), info["action_mask"])


@pytest.mark.parametrize("opponent", [None, "random"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_reused_arrays_hold_what_new_ones_would(mode, opponent):
    settings = {"max_plies": 9, "autoreset_mode": mode, "opponent": opponent}
    starts = [MATE_IN_ONE, xqrl.Game(moves=["h2e2"])]
    new, reused = (xqrl.make_vec(40, starts=starts, copy=it, **settings) for it in (True, False))
    first, _ = [env.reset(seed=0) for env in (new, reused)][1]
    for _ in range(30):
        expected, planes = (env.step(env.sample_actions())[0] for env in (new, reused))
        assert (planes == expected).all() and (reused.action_masks() == new.action_masks()).all()
    assert np.shares_memory(first, planes) and not reused.action_masks().flags.writeable


def test_next_step_shows_the_last_position_and_then_ignores_an_action():
    env = xqrl.make_vec(2, fen=MATE_IN_ONE)
    assert env.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    start, _ = env.reset()
    planes, rewards, terminated, truncated, _info = env.step(actions(env, "i1i9", "i1i2"))
    assert (rewards.tolist(), terminated.tolist(), truncated.any()) == (
        [1, 0],
        [True, False],
        False,
    )
    assert env.game(0).reason == "checkmate" and (planes[0] != start[0]).any()
    planes, rewards, terminated, _, _ = env.step([-1, env.sample_actions()[1]])
    assert (planes[0] == start[0]).all() and rewards[0] == 0 and not terminated[0]
    assert [len(env.game(index).moves) for index in (0, 1)] == [0, 2]


def test_same_step_restarts_at_once_and_gives_the_last_position_apart():
    env = xqrl.make_vec(2, fen=MATE_IN_ONE, max_plies=1, autoreset_mode="SameStep")
    start, _ = env.reset()
    planes, _, terminated, truncated, info = env.step(actions(env, "i1i9", "i1i2"))
    assert (terminated.tolist(), truncated.tolist()) == ([True, False], [False, True])
    assert (planes == start).all() and info["final_info"]["reason"][0] == "checkmate"
    assert (info["final_obs"][1] == xqrl.Game(fen=MATE_IN_ONE, moves=["i1i2"]).planes()).all()


def test_without_autoreset_a_finished_game_must_be_reset():
    env = xqrl.make_vec(2, fen=MATE_IN_ONE, autoreset_mode="Disabled")
    terminated = env.step(actions(env, "i1i9", "i1i2"))[2]
    with pytest.raises(ValueError, match="game 0 is over"):
        env.step(env.sample_actions())
    env.reset(options={"reset_mask": terminated})
    assert [env.game(index).moves for index in (0, 1)] == [[], ["i1i2"]]


@pytest.mark.parametrize("game", ["xiangqi", "renju"])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_gymnasiums_wrappers_work(game, mode):
    games = xqrl.make_vec(3, game, max_plies=4, autoreset_mode=mode)
    env = wrappers.RecordEpisodeStatistics(games)
    # Gymnasium has these for no other mode.
    if mode == AutoresetMode.NEXT_STEP:
        env = wrappers.FlattenObservation(wrappers.DtypeObservation(env, np.float32))
        env = wrappers.NormalizeObservation(env)
    env = wrappers.DictInfoToList(wrappers.NormalizeReward(wrappers.ClipReward(env, -1, 1)))
    _, infos = env.reset(seed=0)
    lengths = []
    for _ in range(10):
        masks = tuple(info["action_mask"] for info in infos)
        planes, *_, infos = env.step(env.action_space.sample(mask=masks))
        lengths += [info["episode"]["l"] for info in infos if "episode" in info]
    assert planes.shape == env.observation_space.shape and lengths == [4] * 6


@pytest.mark.parametrize("opponent", ["random", "greedy", "ab:depth=1", "net", "mcts:sims=2"])
def test_any_player_answers_and_the_seed_repeats_the_games(opponent):
    env = xqrl.make_vec(3, opponent=opponent, side="black")

    def lines(seed):
        env.reset(seed=seed)
        for _ in range(3):
            env.step(env.sample_actions())
        return [env.game(index).moves for index in range(3)]

    assert lines(1) == lines(1) != lines(2)
    assert [len(line) for line in lines(1)] == [7] * 3


def test_an_outside_engine_that_dies_is_an_error(tmp_path):
    script = tmp_path / "engine"
    script.write_text(
        "#!/bin/sh\nwhile read -r word _; do case $word in\n"
        "uci) echo uciok;; isready) echo readyok;; go) exit 3;; esac; done\n"
    )
    script.chmod(0o755)
    env = xqrl.make_vec(2, opponent=f"uci:{script}", side="red")
    with pytest.raises(RuntimeError, match="crashed"):
        env.step(env.sample_actions())
    with pytest.raises(ValueError, match="call reset"):
        env.step(env.sample_actions())


def test_the_wrapper_for_pytorch_outlives_the_end_of_a_game():
    games = xqrl.make_vec(1, fen=MATE_IN_ONE)
    env = wrappers.NumpyToTorch(games)
    env.reset(seed=0)
    assert env.step(torch.tensor(actions(games, "i1i9")))[2].item()


def test_sb3_is_never_given_arrays_that_will_change():
    with pytest.raises(ValueError, match="copy=True"):
        xqrl.sb3.VecEnv(2, copy=False)


def test_shaping_rewards_the_mover():
    env = xqrl.make_vec(1, fen="3k5/9/9/9/9/p8/9/9/R8/5K3 w", capture_shaping=0.5)
    assert env.step(actions(env, "a1a4"))[1].tolist() == [0.5]


def test_one_game_against_an_opponent_is_a_gymnasium_environment():
    env = xqrl.make(opponent="greedy", side="red", fen=MATE_IN_ONE, render_mode="ansi")
    planes, info = env.reset(seed=0)
    assert planes in env.observation_space and (info["action_mask"] == env.action_masks()).all()
    _, reward, terminated, truncated, info = env.step(env.game.move_to_action("i1i9"))
    assert (reward, terminated, truncated, info["reason"]) == (1.0, True, False, "checkmate")
    assert "楚 河" in env.render()


def test_bad_steps_are_refused_and_play_nothing():
    env = xqrl.make_vec(2)
    legal = env.sample_actions()[0]
    for bad, words in [
        ([legal, 0], "action 0 is not legal in game 1"),
        ([legal, -1], "action -1"),
        ([legal], r"int64\[2\]"),
        ([0.5, 0.5], "float64"),
    ]:
        with pytest.raises(ValueError, match=words):
            env.step(bad)
    assert env.game(0).moves == []
    env.close()
    with pytest.raises(ValueError, match="closed"):
        env.reset()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_gets_an_error_where_it_would_hang(capfd):
    env = xqrl.make_vec(64, opponent="greedy")
    child = multiprocessing.get_context("fork").Process(target=env.close)
    child.start()
    child.join(60)
    assert (child.exitcode, capfd.readouterr().err) == (0, "")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(xqrl.env).get(60).game.moves == []
        with pytest.raises(RuntimeError, match="spawn"):
            pool.apply_async(xqrl.make_vec, [64]).get(60)

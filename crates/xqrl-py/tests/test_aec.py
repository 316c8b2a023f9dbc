import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

import xqrl

MATE_IN_ONE = "3k4c/R8/9/9/9/9/9/9/8R/4K4 w"


# It advises against dictionaries, masks and empty boards, unless it knows the game's name.
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("game", ["xiangqi", "renju"])
def test_pettingzoos_own_tests_pass(game):
    api_test(xqrl.env(game), num_cycles=1000)
    api_test(xqrl.env(game, max_plies=7), num_cycles=20)
    starts = [xqrl.Game(game, moves=[move]) for move in xqrl.Game(game).legal_moves()]
    seed_test(lambda: xqrl.env(game), num_cycles=100)
    seed_test(lambda: xqrl.env(game, starts=starts), num_cycles=100)
    assert xqrl.env(game, render_mode="ansi").render() == str(xqrl.Game(game))


def test_each_agent_sees_its_own_side_at_the_bottom_and_acts_on_those_squares():
    env = xqrl.env()
    red = env.observe("player_0")
    assert red["action_mask"].dtype == np.int8 and red["action_mask"].sum() == 44
    assert not env.observe("player_1")["action_mask"].any()
    env.step(env.move_to_action("炮二平五"))
    assert env.action_to_move(70 * 90 + 67) == "h7e7"
    cannons = 2
    assert np.flatnonzero(env.observe("player_0")["observation"][cannons]).tolist() == [64, 67]
    assert np.flatnonzero(env.observe("player_1")["observation"][cannons]).tolist() == [64, 70]


def test_a_renju_action_is_a_point_and_a_foul_is_masked():
    env = xqrl.env("renju")
    assert [env.move_to_action(move) for move in ("A15", "H8", "O1")] == [0, 112, 224]
    env.reset(options={"moves": ["G8", "A1", "I8", "A3", "H7", "A5", "H9", "A7"]})
    black, white = (env.observe(agent) for agent in env.agents)
    assert black["action_mask"].sum() == 225 - 8 - 1 and not black["action_mask"][112]
    assert white["observation"][0, 14, 0] == black["observation"][12, 14, 0] == 1


def test_a_mate_terminates_and_the_ply_cap_truncates():
    env = xqrl.env(fen=MATE_IN_ONE, max_plies=1)
    env.step(env.move_to_action("i1i9"))
    assert env.last(observe=False) == (None, -1.0, True, False, {"reason": "checkmate"})
    env.step(None)
    assert env.last(observe=False)[1] == 1.0
    env.reset()
    env.step(env.move_to_action("i1i2"))
    assert env.last(observe=False) == (None, 0.0, False, True, {})


def test_a_start_with_black_to_move_begins_with_player_1():
    assert xqrl.env(fen=MATE_IN_ONE.replace(" w", " b")).agent_selection == "player_1"


@pytest.mark.parametrize("action", [0, -1, 8100, None])
def test_an_illegal_action_is_an_error_and_changes_nothing(action):
    env = xqrl.env()
    with pytest.raises(ValueError, match=f"{action}"):
        env.step(action)
    assert (env.agent_selection, env.game.moves) == ("player_0", [])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_moves_and_the_rules(duplicate):
    env = xqrl.env(rules=xqrl.Rules(no_capture_limit=2))
    env.step(env.move_to_action("h2e2"))
    other = duplicate(env)
    other.step(other.move_to_action("h7e7"))
    assert (other.game.reason, env.game.moves) == ("no capture limit", ["h2e2"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"game": "go"}, "is no game"),
        ({"fen": "9/9 w"}, "bad FEN"),
        ({"fen": "3k5/R8/9/9/9/9/9/9/9/4K4 b"}, "over"),
        ({"starts": []}, "one or more"),
        ({"max_plies": 0}, "at least 1"),
        ({"render_mode": "human"}, "ansi"),
        ({"rules": xqrl.Rules(freestyle=True)}, "no such rule"),
    ],
)
@pytest.mark.parametrize("make", [xqrl.env, xqrl.make, lambda **it: xqrl.make_vec(2, **it)])
def test_bad_arguments_are_refused(make, arguments, words):
    with pytest.raises(ValueError, match=words):
        make(**arguments)

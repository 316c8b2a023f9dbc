"""Records, players, matches and training."""

import os
import pickle
import signal
import threading

import pytest

import xqrl

TINY = {"n_env": 2, "steps": 2, "filters": 8, "eval_every": 0, "device": "cpu"}


def test_records_are_read_and_a_bad_one_is_logged(tmp_path, caplog):
    (tmp_path / "good.pgn").write_text('[Red "甲"]\n[Result "1-0"]\n1. 炮二平五 马８进７', "gbk")
    (tmp_path / "wrong.pgn").write_text("1. h2e2 h2e2 h0g2")
    (record,) = xqrl.read_records(tmp_path)
    assert (record.moves, record.result, record.tags["Red"]) == (["h2e2", "h9g7"], "red", "甲")
    assert (record.fen, record.file) == (xqrl.Game().fen, tmp_path / "good.pgn")
    assert "wrong.pgn" in caplog.text
    with pytest.raises(ValueError, match=r"wrong\.pgn"):
        list(xqrl.read_records(tmp_path, strict=True))
    with pytest.raises(ValueError, match="cannot read"):
        xqrl.read_records(tmp_path / "absent")


def test_a_game_is_saved_and_read_back(tmp_path):
    xqrl.Record.of(xqrl.Game("renju", moves=["H8", "I9"])).save(tmp_path / "game.renju")
    assert next(xqrl.read_records(tmp_path, "renju")).moves == ["H8", "I9"]


def test_nets_and_records_can_go_to_another_process():
    net = xqrl.Net.load(game="renju")
    record = xqrl.match(net, "random", games=1).records[0]
    other_net, other = pickle.loads(pickle.dumps([net, record]))
    assert other_net.describe() == net.describe()
    assert (other.moves, other.result, other.tags) == (record.moves, "black", record.tags)


def test_a_player_mates_and_a_match_ranks_players():
    game = xqrl.Game(fen="3k4c/R8/9/9/9/9/9/9/8R/4K4 w")
    game.play(xqrl.Player("mcts:sims=16", xqrl.Net.load()).choose(game))
    assert game.result == "red"
    result = xqrl.match(xqrl.Net.load(), xqrl.Player("random"), games=4, seed=1)
    assert (result.wins, len(result.records), result.elo > 0) == (4, 4, True)
    ratings = xqrl.rate(["random", "ab:depth=2"], ladder=False, games=4)
    assert [rating["player"] for rating in ratings] == ["ab:depth=2", "random"]
    with pytest.raises(TypeError, match="no condition `gmes`"):
        xqrl.match("random", "random", gmes=2)
    with pytest.raises(ValueError, match="is no player"):
        xqrl.match("random", "stockfish")


def test_a_callback_sees_each_update_and_can_end_the_run(tmp_path):
    seen = []

    def callback(update):
        seen.append(update)
        return update.number < 2

    run = xqrl.train(save_dir=tmp_path, updates=9, callback=callback, **TINY)
    assert run.was_interrupted and [update.metrics["plies"] for update in seen] == [4, 8, 12]
    saved = xqrl.Net.load(run.last_checkpoint).describe()
    assert saved["weights_sha256"] == seen[-1].net.describe()["weights_sha256"]
    with pytest.raises(ValueError, match="n-env"):
        xqrl.train(save_dir=tmp_path, n_env=0)


def test_an_exception_in_the_callback_comes_out_after_the_run_has_saved(tmp_path):
    with pytest.raises(ZeroDivisionError):
        xqrl.train(save_dir=tmp_path, updates=9, callback=lambda it: 1 / (1 - it.number), **TINY)
    assert xqrl.Net.load(tmp_path / "last.safetensors").describe()["update"] == 1


def interrupt_when(is_ready):
    """The thread runs only if the work has released the GIL."""

    def wait():
        while not threading.Event().wait(0.2) and not is_ready():
            pass
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=wait, daemon=True).start()


def test_ctrl_c_stops_a_run_that_then_resumes(tmp_path):
    metrics = tmp_path / "metrics.jsonl"
    with pytest.raises(KeyboardInterrupt):
        interrupt_when(lambda: metrics.exists() and metrics.stat().st_size > 0)
        xqrl.train(save_dir=tmp_path, updates=10**6, **TINY)
    saved = xqrl.Net.load(tmp_path / "last.safetensors").describe()["update"]
    numbers = []
    xqrl.train(
        save_dir=tmp_path, resume=True, updates=1, callback=lambda it: numbers.append(it.number)
    )
    assert numbers == [saved + 1]


@pytest.mark.parametrize(
    "work",
    [
        lambda: xqrl.match("ab:depth=40", "random"),
        lambda: xqrl.Player("ab:depth=40").choose(xqrl.Game()),
        lambda: xqrl.make(opponent="ab:depth=40", side="red").step(70 * 90 + 67),
    ],
)
def test_ctrl_c_stops_a_search(work):
    with pytest.raises(KeyboardInterrupt):
        interrupt_when(lambda: True)
        work()

"""`predict`, ONNX Runtime and the PyTorch module compute the same."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import xqrl
import xqrl.torch

TOLERANCE = 1e-4
FILES = ["sight-1.safetensors", "ppo-1/last.safetensors", "supervised.pt"]
BUNDLED = ["bundled:xiangqi", "bundled:renju", "bundled:human"]
NEW = [
    f"{game} {arch} {encoding} {filters}"
    for game in ("xiangqi", "renju")
    for arch, encoding, filters in [
        ("default", "tactical", 128),
        ("default", "planes", 8),
        ("classic", "planes", 8),
    ]
]


@pytest.fixture(scope="module", params=BUNDLED + FILES + NEW)
def net(request, golden, tmp_path_factory):
    if request.param in BUNDLED + FILES:
        return xqrl.Net.load(golden / request.param if request.param in FILES else request.param)
    # Supervised, so that no table is still zero and the batch norms have statistics.
    settings = dict(
        zip(["game", "arch", "encoding", "filters"], request.param.split(), strict=True)
    )
    folder = tmp_path_factory.mktemp("run")
    games = xqrl.match("greedy", "random", settings["game"], games=10, max_plies=30).records
    (folder / "games.jsonl").write_text("".join(game.to_text("jsonl") for game in games))
    size = {"blocks": 1, "epochs": 1, "batch_size": 16, "lr": 0.003, "warmup_steps": 0}
    run = xqrl.train(
        "sl", records=folder / "games.jsonl", save_dir=folder / "run", **size, **settings
    )
    return xqrl.Net.load(run.last_checkpoint)


def assert_agree(net, games, policies, values):
    errors = [0.0, 0.0]
    for expected, policy, value in zip(net.predict_batch(games), policies, values, strict=True):
        padded = np.pad(expected.policy, (0, len(policy) - len(expected.policy)))
        errors = np.maximum(errors, [abs(policy - padded).max(), abs(value - expected.value)])
    print(f"largest errors of the policy and the value: {errors}")
    assert (errors < TOLERANCE).all()


def test_onnx_runtime_agrees_with_predict(net, positions, tmp_path):
    path, games = tmp_path / "net.onnx", positions[net.game]
    net.export(path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    assert_agree(net, games, *session.run(["policy", "value"], xqrl.encode_batch(net, games)))
    assert_agree(net, games[9:10], *session.run(None, xqrl.encode(net, moves=games[9].moves)))

    metadata, description = session.get_modelmeta().custom_metadata_map, net.describe()
    for key in ["game", "arch", "encoding", "weights_sha256"]:
        assert metadata[key] == description[key]
    for key in ["encoding_version", "value_scale", "win_value"]:
        assert float(metadata[key]) == description[key]


def test_the_pytorch_module_agrees_with_predict_and_can_learn(net, positions):
    module, games = xqrl.torch.load(net), positions[net.game]
    with torch.inference_mode():
        log_policy, value = module(**xqrl.torch.tensors(xqrl.encode_batch(net, games)))
    assert_agree(net, games, log_policy.exp().numpy(), value.numpy())
    log_policy, value = module(**xqrl.torch.tensors(xqrl.encode(net)))
    (log_policy[0, 0] + value[0]).backward()
    assert all(weight.grad.isfinite().all() for weight in module.parameters())


def test_an_export_of_format_1_still_takes_what_encode_gives(golden):
    net = xqrl.Net.load(golden / "tactical-renju-2.safetensors")
    session = onnxruntime.InferenceSession(golden / "export-1.onnx")
    assert session.get_modelmeta().custom_metadata_map["format"] == "1"
    games = [xqrl.Game("renju", moves=["H8", "I9", "H9"])]
    assert_agree(net, games, *session.run(None, xqrl.encode_batch(net, games)))


def test_predict_gives_what_the_command_did(golden):
    net = xqrl.Net.load(golden / "tactical-2.safetensors")
    for line in map(json.loads, (golden / "tactical-2.jsonl").read_text().splitlines()):
        prediction = net.predict(line.get("fen"), line.get("played", ()))
        assert prediction.moves == line["moves"]
        assert prediction.policy == pytest.approx(line["policy"], abs=TOLERANCE)
        assert prediction.value == pytest.approx(line["value"], abs=TOLERANCE)


def test_bad_files_and_positions_are_refused(tmp_path):
    net = xqrl.Net.load()
    for call, words in [
        (lambda: xqrl.Net.load(tmp_path), "is a folder"),
        (lambda: xqrl.Net.load("bundled:renju", game="xiangqi"), "plays renju"),
        (lambda: xqrl.Net.load(device="abacus"), "cpu"),
        (lambda: net.predict(moves=["h2e3"]), "move 1"),
        (lambda: xqrl.encode_batch(net, [xqrl.Game("renju")]), "not xiangqi"),
        (lambda: net.export(tmp_path / "net.pt"), r"xqrl\.torch\.load"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()

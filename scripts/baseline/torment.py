"""Kills and signals a run at random moments, and checks that it ends as an undisturbed one does."""

from __future__ import annotations

import argparse
import contextlib
import json
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from .xqrl import Xqrl

NET = "--device cpu --threads 1 --blocks 1 --filters 8"
# About half of its time goes on evaluations.
SELF_PLAY = f"{NET} --n-env 8 --steps 8 --eval-every 5 --eval-games 8 --save-every 8 --updates 24"
PPO = f"{SELF_PLAY} --pool-every 2 --pool-size 2"
ZERO = f"{SELF_PLAY} --sims 4 --window 100 --save-interval 50ms"
SL = f"{NET} --records games.pgn --train-ratio 0.7 --batch-size 32 --log-every 5 --epochs 3"
# Each kind of run, its flags, and an early checkpoint of it.
RUNS = [
    ("ppo", PPO, "weights/upd_000007.safetensors"),
    ("ppo", f"{PPO} --save-interval 50ms", "weights/upd_000007.safetensors"),
    ("zero", ZERO, "weights/upd_000007.safetensors"),
    ("sl", f"{SL} --save-interval 50ms", "bootstrap.safetensors"),
]
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]


def outcome(xqrl: Xqrl, run: Path) -> list[Any]:
    """What must not depend on interruptions. An archive lacks the snapshots that were kept."""
    nets = [
        run / "last.safetensors",
        run / "best.safetensors",
        *sorted(run.glob("weights/upd*[35].*")),
    ]
    hashes = [xqrl.json(f"inspect {net}")["weights_sha256"] for net in nets]
    files = [file for file in (run / "metrics.jsonl", run / "progress.jsonl") if file.exists()]
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    keys = ("update", "step", "loss", "elo", "val_loss", "recent_loss")
    return [hashes, [[row.get(key) for key in keys] for row in rows]]


def newest(xqrl: Xqrl, run: Path) -> tuple[int, int] | None:
    """The seed and the round of `last`, once anything that a killed start left is settled."""
    # This locks the folder, and is then refused.
    settle = f"train ppo --checkpoint missing --save-dir {run}"
    subprocess.run([xqrl.binary, *settle.split()], capture_output=True, check=False)
    if not (run / "last.safetensors").exists():
        return None
    found = xqrl.json(f"inspect {run}/last.safetensors")
    return found["settings"]["seed"], found["update" if "update" in found else "epoch"]


def disturb(xqrl: Xqrl, arguments: str, seconds: float) -> list[str]:
    """Sends a signal within so many seconds, and names it unless the run had ended."""
    child = subprocess.Popen([xqrl.binary, *arguments.split()], stderr=subprocess.PIPE, text=True)
    time.sleep(random.uniform(0, seconds))
    chosen = random.choice(SIGNALS)
    child.send_signal(chosen)
    log = child.communicate()[1]
    assert child.returncode in (0, 130, -chosen), log
    when = "later" if " | " in log else "before any report"
    return [f"{chosen.name} {when}"] if child.returncode else []


def torment(xqrl: Xqrl, kind: str, flags: str, early: str, signals: int) -> Counter[str]:
    """Disturbs a new run over an old one, a step back to `early`, and one into a new folder."""

    def timed(arguments: str) -> float:
        started = time.monotonic()
        xqrl.run(f"train {kind} {flags} {arguments}")
        return time.monotonic() - started

    no_rounds = "--epochs 0" if kind == "sl" else "--updates 0"
    whole = timed("--seed 1 --save-dir calm")
    start_up = timed(f"--seed 2 --save-dir other {no_rounds}")
    timed("--seed 2 --save-dir other")
    run, calm = Path("run"), Path("calm")
    starts = [
        ("other", f"{flags} --seed 1"),
        ("calm", f"--resume run/{early}"),
        (None, f"--resume calm/{early}"),
    ]
    sent: Counter[str] = Counter()
    while sent.total() < signals:
        for before, start in starts:
            shutil.rmtree(run, ignore_errors=True)
            if before:
                shutil.copytree(before, run, ignore=shutil.ignore_patterns("archive"))
            unbegun = newest(xqrl, run)
            while newest(xqrl, run) == unbegun and not (run / "archive").exists():
                sent.update(disturb(xqrl, f"train {kind} {start} --save-dir run", 1.5 * start_up))
            while newest(xqrl, run) != newest(xqrl, calm):
                sent.update(disturb(xqrl, f"train {kind} --resume --save-dir run", whole / 2))
            # A kill can come between `last` and its copies, which resuming writes again.
            xqrl.run(f"train {kind} --resume --save-dir run {no_rounds}")
            assert outcome(xqrl, run) == outcome(xqrl, calm)
            archived = [outcome(xqrl, old) for old in run.glob("archive/*")]
            assert archived == ([outcome(xqrl, Path(before))] if before else []), (start, archived)
    return sent


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/torment", description=__doc__)
    parser.add_argument("xqrl", type=Path, help="the binary")
    parser.add_argument("--signals", type=int, default=100, help="for each of four kinds of run")
    options = parser.parse_args()
    xqrl = Xqrl(options.xqrl.resolve())
    for kind, flags, early in RUNS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            xqrl.run("match greedy greedy --games 12 --pgn games.pgn")
            print(kind, dict(torment(xqrl, kind, flags, early, options.signals)), flush=True)


if __name__ == "__main__":
    main()

"""Kills and signals a run at random moments, and checks that it ends as an undisturbed one does."""

from __future__ import annotations

import argparse
import json
import random
import shlex
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from .xqrl import Xqrl, read_metrics

UPDATES = 24
# About half of its time goes on evaluations, and a sixth on starting.
TRAIN = (
    "train ppo --device cpu --threads 1 --blocks 1 --filters 8 --n-env 8 --steps 8 --pool-every 2 "
    f"--pool-size 2 --eval-every 5 --eval-games 8 --save-every 4 --updates {UPDATES}"
)
SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM]


def outcome(xqrl: Xqrl, run: Path) -> list[Any]:
    """What must not depend on interruptions."""
    nets = [run / "last.safetensors", run / "best.safetensors", *sorted(run.glob("weights/upd*"))]
    hashes = [xqrl.json(f"inspect {net}")["weights_sha256"] for net in nets]
    return [hashes, [[row.get(key) for key in ("update", "loss", "elo")] for row in read_metrics(run)]]


def newest(xqrl: Xqrl, run: Path) -> tuple[int, int] | None:
    """The seed and the update of `last`, after anything that a killed start left is settled."""
    xqrl_run = [xqrl.binary, "train", "sl", "--resume", "--save-dir", run]
    subprocess.run(xqrl_run, capture_output=True, check=False)  # It locks the folder, and is refused.
    if not (run / "last.safetensors").exists():
        return None
    found = xqrl.json(f"inspect {run}/last.safetensors")
    return found["settings"]["seed"], found["update"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/torment", description=__doc__)
    parser.add_argument("xqrl", type=Path, help="the binary")
    parser.add_argument("--signals", type=int, default=300, help="how many must reach a run")
    options = parser.parse_args()
    xqrl = Xqrl(options.xqrl)
    chance = random.Random(0)
    sent: Counter[str] = Counter()

    def disturb(arguments: str, seconds: float) -> None:
        command = [xqrl.binary, *shlex.split(arguments)]
        child = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        time.sleep(chance.uniform(0, seconds))
        chosen = chance.choice(SIGNALS)
        child.send_signal(chosen)
        log = child.communicate()[1]
        assert child.returncode in (0, 130, -chosen), log
        if child.returncode != 0:
            sent[f"{chosen.name} {'after' if ' | ' in log else 'before'} the first update"] += 1

    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        started = time.monotonic()
        xqrl.run(f"{TRAIN} --seed 1 --save-dir {root}/calm")
        whole = time.monotonic() - started
        started = time.monotonic()
        xqrl.run(f"{TRAIN} --seed 2 --updates 0 --save-dir {root}/empty")
        start_up = time.monotonic() - started
        xqrl.run(f"{TRAIN} --seed 2 --save-dir {root}/other")
        calm, other = outcome(xqrl, root / "calm"), outcome(xqrl, root / "other")
        snapshot = "weights/upd_000007.safetensors"
        runs = 0
        while sent.total() < options.signals:
            run = root / str(runs)
            # A new run over an old one, a step back to a snapshot, and one into a new folder.
            before, begin, archived = [
                ("other", f"{TRAIN} --seed 1", [other]),
                ("calm", f"train ppo --resume {run}/{snapshot}", [calm]),
                (None, f"train ppo --resume {root}/calm/{snapshot}", []),
            ][runs % 3]
            if before:
                subprocess.run(["cp", "-r", root / before, run], check=True)
            unbegun = newest(xqrl, run)
            while (state := newest(xqrl, run)) == unbegun:
                disturb(f"{begin} --save-dir {run}", 1.5 * start_up)
            while state != (1, UPDATES - 1):
                disturb(f"train ppo --resume --save-dir {run}", whole / 2)
                state = newest(xqrl, run)
            # A kill can come between `last` and its copies, which resuming writes again.
            xqrl.run(f"train ppo --resume --updates 0 --save-dir {run}")
            assert outcome(xqrl, run) == calm, run
            assert [outcome(xqrl, old) for old in run.glob("archive/*") ] == archived, run
            runs += 1
    print(json.dumps({"runs": runs, **dict(sorted(sent.items()))}))


if __name__ == "__main__":
    main()

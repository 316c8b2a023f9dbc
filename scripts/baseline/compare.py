"""Runs xqrl and its yardsticks in turn on the CPU, at equal threads, and prints the ratios."""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from . import timing
from .agreement import check_baseline
from .xqrl import ROOT, Xqrl, print_header, print_ratio, read_metrics

PERFT_5 = "133312995"


@dataclass(frozen=True)
class Comparison:
    """Each method prints the rows of one part of the table."""

    xqrl: Xqrl
    threads: int
    seconds: float
    rounds: int

    def net(self) -> None:
        for size in [(4, 64, 256), (10, 256, 32)]:
            self._net_size(*size, "planes")
        self._net_size(4, 64, 256, "tactical")
        for size in [(4, 64, 1), (10, 256, 1)]:
            self._net_size(*size, "planes")

    def _net_size(self, blocks: int, filters: int, batch: int, encoding: str) -> None:
        # Nobody trains on a lone position.
        infer_goal, train_goal = (2, None) if batch == 1 else (1.7, 1.4)
        setup = timing.Setup(blocks, filters, self.xqrl.encoded(encoding), "cpu", self.seconds)

        def measure() -> list[float]:
            size = f"--blocks {blocks} --filters {filters} --batch {batch}"
            ours = self._bench(f"net {size} --encoding {encoding}")
            figures = [ours["infer_per_s"], timing.inference_rate(setup, batch)]
            if train_goal:
                figures += [ours["train_per_s"], timing.training_rate(setup, batch)]
            return figures

        figures, size = self._medians(measure), f"{blocks}x{filters} {encoding} at batch {batch}"
        print_ratio(f"inference, {size}, against PyTorch", figures[0], figures[1], infer_goal)
        if train_goal:
            print_ratio(f"training, {size}, against PyTorch", figures[2], figures[3], train_goal)

    def ppo(self) -> None:
        preset = tomllib.loads((ROOT / "configs/ppo/cpu.toml").read_text())
        sizes = preset["n_env"], preset["steps"], preset["ppo_mini_batch"]
        example = self.xqrl.encoded("tactical")
        setup = timing.Setup(preset["blocks"], preset["filters"], example, "cpu", self.seconds)
        every_sample = (
            "ppo --preset cpu --advantage-keep 1 --ppo-epochs 1 --target-kl 0 --pool-share 0"
        )

        def measure() -> list[float]:
            ours = self._bench(every_sample)
            return [ours["plies_per_s"], timing.update_rate(setup, *sizes), ours["env_share"]]

        ours, theirs, env_share = self._medians(measure)
        work = f"PPO plies ({env_share:.1%} in the environment), against MyCChessRL's update"
        print_ratio(work, ours, theirs, 2)

    def env(self) -> None:
        def rate(threads: int) -> float:
            command = f"bench env --threads {threads} --seconds {self.seconds}"
            return float(self.xqrl.json(command)["plies_per_s"])

        two, one = self._medians(lambda: [rate(2), rate(1)])
        print_ratio("environment plies, two threads against one", two, one, 1.7)

    def perft(self) -> None:
        engine = shutil.which("fairy-stockfish", path=f"{os.environ['PATH']}:/usr/games")
        if engine is None:
            raise SystemExit("the perft comparison needs fairy-stockfish")
        script = (
            "uci\nsetoption name UCI_Variant value xiangqi\nposition startpos\ngo perft {}\nquit\n"
        )

        def seconds(command: list[str], stdin: str = "", expected: str = PERFT_5) -> float:
            started = time.perf_counter()
            done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True)
            if expected not in done.stdout:
                raise SystemExit(f"{command[0]} did not count {expected} paths")
            return time.perf_counter() - started

        def measure() -> list[float]:
            start_up = seconds([engine], script.format(1), "44")
            ours = seconds([str(self.xqrl.binary), "perft", "--depth", "5"])
            return [ours, seconds([engine], script.format(5)) - start_up]

        ours, theirs = self._medians(measure)
        print_ratio("perft 5, one thread, against fairy-stockfish", ours, theirs, 6, " s")

    def scale(self) -> None:
        def measure() -> list[float]:
            runs = [self._bench(f"ppo --preset cpu --n-env {n_env}") for n_env in (384, 3840)]
            return [run[key] for key in ("update_s", "memory_mb") for run in runs]

        figures = self._medians(measure)
        for name, (small, large) in [("seconds an update", figures[:2]), ("peak MB", figures[2:])]:
            growth = large / small
            print(
                f"| {name}, 3,840 environments against 384 | {large:.3g} | {small:.3g} "
                f"| {growth:.2f}x | at most 10x{'' if growth <= 10 else ', missed'} |",
                flush=True,
            )

    def learning(self) -> None:
        """Slow: trains with each kind of kernel until the policy wins 90% against greedy."""
        ours, theirs = (self._time_to_beat_greedy(kernels) for kernels in ("tuned", "reference"))
        print_ratio("training to 90% wins on `greedy`, against plain Burn", ours, theirs, 3, " s")

    def _time_to_beat_greedy(self, kernels: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            train = f"train ppo --save-dir {shlex.quote(folder)} --updates 20"
            machine = self._machine()
            self.xqrl.run(f"{train} --preset cpu --kernels {kernels} --eval-every 0 {machine}")
            player = shlex.quote(f"net:{folder}/last.safetensors")
            while self.xqrl.json(f"match {player} greedy --games 200 {machine}")["wins"] < 180:
                if read_metrics(Path(folder))[-1]["plies"] > 4_000_000:
                    raise SystemExit(f"the {kernels} kernels never reached 90%")
                self.xqrl.run(f"{train} --resume")
            return float(read_metrics(Path(folder))[-1]["elapsed_s"])

    def _machine(self) -> str:
        return f"--device cpu --threads {self.threads}"

    def _bench(self, arguments: str) -> dict[str, float]:
        return self.xqrl.json(f"bench {arguments} {self._machine()} --seconds {self.seconds}")

    def _medians(self, measure: Callable[[], list[float]]) -> list[float]:
        rounds = [measure() for _ in range(self.rounds)]
        return [statistics.median(figures) for figures in zip(*rounds, strict=True)]


def _usable_cores() -> int | None:
    """In a container or a cluster's job, these are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()


def main() -> None:
    quick = ["net", "ppo", "env", "perft", "scale"]
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*quick, "learning"], default=quick)
    parser.add_argument("--xqrl", type=Path, help="the binary [default: build one]")
    parser.add_argument("--threads", type=int, default=_usable_cores())
    parser.add_argument("--seconds", type=float, default=2, help="for each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is their median")
    options = parser.parse_args()
    if options.xqrl is None:
        subprocess.run(["cargo", "build", "--release", "--package", "xqrl"], cwd=ROOT, check=True)
        options.xqrl = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "release/xqrl")

    torch.set_num_threads(options.threads)
    xqrl = Xqrl(options.xqrl.resolve())
    comparison = Comparison(xqrl, options.threads, options.seconds, options.rounds)
    check_baseline(xqrl)
    print(f"PyTorch {torch.__version__}, {options.threads} threads\n")
    print_header()
    for part in options.only:
        getattr(comparison, part)()


if __name__ == "__main__":
    main()

"""Runs every kind of work on a card, checks it against the CPU, and times it against PyTorch."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from select import select
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import torch

from .agreement import check_baseline
from .gpu_speed import compare_speed, has_bf16
from .xqrl import NETS, ROOT, Xqrl, read_metrics

LIBTORCH = Path(torch.__file__).parent
CHECKS = ["baseline", "numbers", "ratio", "ppo", "sl", "zero", "match", "serve", "ranks", "speed"]
# For one command, so that a hang leaves time for the other checks.
MOST_SECONDS = 180
# More than rounding to bf16 explains.
MOST_KL_AT_REST, MOST_POLICY_ERROR = 1e-3, 0.02


def find_binary(prebuilt: Path | None) -> Xqrl:
    """The given binary, or one built now; either runs on this Python's LibTorch."""
    if prebuilt is None:
        build = [str(ROOT / "scripts/build-torch"), "cuda"]
        subprocess.run(build, env={**os.environ, "LIBTORCH": str(LIBTORCH)}, check=True)
        prebuilt = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "cuda/xqrl")
    # Conda keeps the libraries themselves, and what they need, in its prefix.
    home = (LIBTORCH / "lib/libtorch.so").resolve().parent
    folders = [str(home), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    xqrl = Xqrl(
        prebuilt.resolve(), {**os.environ, "LD_LIBRARY_PATH": ":".join(folders)}, MOST_SECONDS
    )
    try:
        xqrl.run("--version")
    except SystemExit as failure:
        raise SystemExit(
            f"{failure}\nA binary needs the PyTorch version that it was built against, "
            f"and this Python has {torch.__version__}."
        ) from None
    return xqrl


@dataclass(frozen=True)
class Checks:
    """Each public method is a check, which prints what it saw and exits if that is wrong."""

    xqrl: Xqrl
    device: str
    preset: str
    folder: Path

    def baseline(self) -> None:
        check_baseline(self.xqrl)

    def numbers(self) -> None:
        """Outputs, and each tensor's gradient, against plain Burn on the CPU."""
        for arch, encoding in NETS:
            for precision in ("f32", "bf16") if has_bf16(self.device) else ("f32",):
                net = f"--arch {arch} --encoding {encoding} --precision {precision}"
                errors = self.xqrl.json(f"verify --device {self.device} {net}")
                print(
                    f"{arch} ({encoding}) on {errors['device']}: relative error "
                    f"{errors['output_error']:.1e} in outputs, "
                    f"{errors['gradient_error']:.1e} in the worst gradient"
                )

    def ratio(self) -> None:
        """With weights that hardly move, an update must see the policy that played."""
        kl = self._train("ppo", "--updates 1 --steps 24 --lr 1e-12 --eval-every 0")[0]["kl"]
        print(f"KL between playing and learning, with the weights at rest: {kl:.1e}")
        if not abs(kl) < MOST_KL_AT_REST:
            raise SystemExit("the rollout and the update compute different policies")

    def ppo(self) -> None:
        self._train("ppo", "--updates 2 --pool-every 1 --eval-games 8")
        flags = "--updates 1 --eval-every 0 --cuda-empty-cache-each-update"
        self._resume("ppo", flags, "update", "plies_per_s")

    def sl(self) -> None:
        games = shlex.quote(str(self.folder / "games.pgn"))
        count = 400 if self.preset == "a100" else 20
        self.xqrl.run(f"match random random --device cpu --games {count} --pgn {games}")
        self._train("sl", f"--records {games} --train-ratio 0.8 --epochs 2")
        self._resume("sl", "--epochs 1", "epoch", "samples_per_s")

    def zero(self) -> None:
        self._train("zero", "--updates 2 --steps 4 --eval-games 8")
        self._resume("zero", "--updates 1 --eval-every 0", "update", "plies_per_s")

    def match(self) -> None:
        result = self.xqrl.json(f"match mcts:sims=16 greedy --games 8 --device {self.device}")
        print(f"the bundled net scores {result['score']:.0%} against greedy")
        if result["score"] < 0.75:
            raise SystemExit("that is far below its strength")

    def serve(self) -> None:
        here, on_cpu = self._served_policy(self.device), self._served_policy("cpu")
        error = max(abs(here[move] - share) for move, share in on_cpu.items())
        print(f"the served policy is within {error:.1e} of the CPU's")
        if not error < MOST_POLICY_ERROR:
            raise SystemExit("that is more than rounding explains")

    def ranks(self) -> None:
        """A job ends by comparing its ranks' weights."""
        has_mpi = self.xqrl.json("doctor")["mpi"] and shutil.which("mpirun")
        if not has_mpi or torch.cuda.device_count() < 2:
            print("skipped: it needs two cards, mpirun, and a build with XQRL_FEATURES=mpi")
            return
        launcher = ("mpirun", "-n", "2", "--bind-to", "none")
        row = self._train("ppo", "--updates 2 --eval-every 0", launcher)[-1]
        print(f"{row['ranks']} ranks: {row['plies_per_s']:,.0f} plies/s")
        if "summed by NCCL" not in (self.folder / "run/train.log").read_text():
            raise SystemExit("the gradients went through main memory")

    def speed(self) -> None:
        compare_speed(self.xqrl, self.device, self.preset)

    def _train(self, kind: str, flags: str, launcher: tuple[str, ...] = ()) -> list[dict[str, Any]]:
        run = self.folder / "run"
        machine = f"--device {self.device} --preset {self.preset} --rating-share 0"
        command = f"train {kind} --save-dir {shlex.quote(str(run))} {flags}"
        self.xqrl.run(command if "--resume" in flags else f"{command} {machine}", launcher=launcher)
        return read_metrics(run)

    def _resume(self, kind: str, flags: str, counter: str, speed: str) -> None:
        """Adds a third round to two, in a new process."""
        rows = [row for row in self._train(kind, f"--resume {flags}") if speed in row]
        if [row[counter] for row in rows] != [0, 1, 2]:
            raise SystemExit(f"resuming lost or doubled a row: {rows}")
        if self.device.startswith("cuda") and "cuda_peak_mb" not in rows[-1]:
            raise SystemExit("CUDA's memory was not reported")
        # The others include cuDNN's tuning.
        print(f"{counter} 1: {speed} {rows[1][speed]:,.0f}")

    def _served_policy(self, device: str) -> dict[str, float]:
        flags = ["--port", "0", "--no-experience", "--device", device]
        with subprocess.Popen(
            [self.xqrl.binary, "serve", *flags],
            stdout=subprocess.PIPE,
            text=True,
            env=self.xqrl.environment,
        ) as server:
            try:
                assert server.stdout is not None
                if not select([server.stdout], [], [], MOST_SECONDS)[0]:
                    raise SystemExit("the server did not start")
                address = server.stdout.readline().split()[-1]
                body = json.dumps({"moves": ["h2e2"], "simulations": 64}).encode()
                headers = {"Content-Type": "application/json"}
                request = Request(f"{address}/api/analyse", body, headers)
                with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
                    return {move["move"]: move["policy"] for move in json.load(response)["moves"]}
            finally:
                server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=__doc__)
    parser.add_argument(
        "xqrl", nargs="?", type=Path, help="a binary with feature tch [default: build one]"
    )
    parser.add_argument(
        "--device", default="cuda:0", help="tch-cpu tries this script without a GPU"
    )
    parser.add_argument("--preset", default="a100", choices=["a100", "cpu"])
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=CHECKS)
    options = parser.parse_args()
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        raise SystemExit("this PyTorch sees no CUDA device")

    xqrl = find_binary(options.xqrl)
    failed = []
    for name in options.only:
        print(f"\n== {name}", flush=True)
        started = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            try:
                getattr(Checks(xqrl, options.device, options.preset, Path(folder)), name)()
            # Time on a card is scarce, so no failure keeps the other checks from running.
            except (SystemExit, Exception) as failure:
                print(f"FAILED: {type(failure).__name__}: {failure}")
                failed.append(name)
        print(f"({time.perf_counter() - started:.0f} s)", flush=True)
    sys.exit(f"\nfailed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()

"""Checks xqrl's CUDA path against the CPU, trains and resumes, and times it against PyTorch."""

import argparse
import os
import shlex
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path

import torch

from . import timing
from .agreement import check_baseline
from .xqrl import NETS, ROOT, Xqrl, print_header, print_ratio, read_metrics

LIBTORCH = Path(torch.__file__).parent
# The goals of preset `a100` on a card.
SPEED_GOAL, MOST_GIGABYTES, MOST_SECONDS = 2.5, 40, 480
# More than rounding to bf16 explains.
MOST_KL_AT_REST = 1e-3


def find_binary(prebuilt: Path | None) -> Xqrl:
    """The given binary, or one built now; either runs on this Python's LibTorch."""
    if prebuilt is None:
        build = [str(ROOT / "scripts/build-torch"), "cuda"]
        subprocess.run(build, env={**os.environ, "LIBTORCH": str(LIBTORCH)}, check=True)
        prebuilt = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"), "cuda/xqrl")
    # Conda keeps the libraries themselves, and what they need, in its prefix.
    home = (LIBTORCH / "lib/libtorch.so").resolve().parent
    folders = [str(home), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    xqrl = Xqrl(prebuilt.resolve(), {**os.environ, "LD_LIBRARY_PATH": ":".join(folders)})
    try:
        xqrl.run("--version")
    except SystemExit as failure:
        raise SystemExit(
            f"{failure}\nA binary needs the PyTorch version that it was built against, "
            f"and this Python has {torch.__version__}."
        ) from None
    return xqrl


def has_bf16(device: str) -> bool:
    """Cards before compute capability 8 only emulate it."""
    return not device.startswith("cuda") or torch.cuda.get_device_capability(device)[0] >= 8


def check_numbers(xqrl: Xqrl, device: str) -> None:
    """Outputs and gradients against plain Burn on the CPU; xqrl fails if they differ."""
    for arch, encoding in NETS:
        for precision in ("f32", "bf16") if has_bf16(device) else ("f32",):
            net = f"--arch {arch} --encoding {encoding} --precision {precision}"
            errors = xqrl.json(f"verify --device {device} {net}")
            print(
                f"{arch} ({encoding}) on {errors['device']}: relative error "
                f"{errors['output_error']:.1e} in outputs, "
                f"{errors['gradient_error']:.1e} in gradients",
                flush=True,
            )


def check_training(xqrl: Xqrl, device: str, preset: str) -> None:
    """Two updates, then a third in a new process, with a past net in the games."""
    with tempfile.TemporaryDirectory() as folder:
        train = f"train ppo --save-dir {shlex.quote(folder)}"
        updates = "--updates 2 --pool-every 1 --eval-games 8"
        xqrl.run(f"{train} --preset {preset} --device {device} {updates}")
        xqrl.run(f"{train} --resume --updates 1 --eval-every 0 --cuda-empty-cache-each-update")
        rows = read_metrics(Path(folder))
    if [row["update"] for row in rows] != [0, 1, 2]:
        raise SystemExit(f"resuming lost or doubled a row: {rows}")
    if device.startswith("cuda") and "cuda_peak_mb" not in rows[-1]:
        raise SystemExit("CUDA's memory was not reported")
    for row in rows:
        speed = f"{row['plies_per_s']:,.0f} plies/s"
        print(f"update {row['update']}: {speed}, KL {row['kl']:.4f}", flush=True)


def check_ratio(xqrl: Xqrl, device: str, preset: str) -> None:
    """With weights that hardly move, an update must see the policy that played."""
    with tempfile.TemporaryDirectory() as folder:
        xqrl.run(
            f"train ppo --save-dir {shlex.quote(folder)} --preset {preset} --device {device} "
            "--updates 1 --steps 24 --lr 1e-12 --eval-every 0"
        )
        kl = read_metrics(Path(folder))[0]["kl"]
    print(f"KL between playing and learning, with the weights at rest: {kl:.1e}", flush=True)
    if not abs(kl) < MOST_KL_AT_REST:
        raise SystemExit("the rollout and the update compute different policies")


def compare_speed(xqrl: Xqrl, device: str, preset_name: str) -> list[str]:
    """Prints the figures, and returns the goals that they miss."""
    preset = tomllib.loads((ROOT / f"configs/ppo/{preset_name}.toml").read_text())
    blocks, filters, batch = preset["blocks"], preset["filters"], preset["ppo_mini_batch"]
    is_cuda = device.startswith("cuda")
    torch_device = device if is_cuda else "cpu"
    net = f"bench net --device {device} --blocks {blocks} --filters {filters} --seconds 2"
    every_sample = "--advantage-keep 1 --ppo-epochs 1 --target-kl 0 --pool-share 0"
    # Ours first: PyTorch keeps the memory that it has used.
    rollout_sized = xqrl.json(f"{net} --batch {preset['n_env']}")
    step_sized = xqrl.json(f"{net} --batch {batch}")
    ppo = f"bench ppo --device {device} --preset {preset_name} {every_sample}"
    update, unpipelined = xqrl.json(ppo), xqrl.json(f"{ppo} --rollout-pipeline-groups 1")

    print(f"\nxqrl on {update['device']}; PyTorch {torch.__version__}\n")
    print_header()
    example, is_bf16 = xqrl.encoded("tactical"), is_cuda and has_bf16(device)
    best = timing.Setup(blocks, filters, example, torch_device, 2, is_bf16=is_bf16)
    ours, theirs = rollout_sized["infer_per_s"], timing.inference_rate(best, preset["n_env"])
    print_ratio("inference, against PyTorch at its best", ours, theirs, None)
    theirs = timing.training_rate(best, batch)
    print_ratio("training, against PyTorch at its best", step_sized["train_per_s"], theirs, None)
    plain = timing.Setup(blocks, filters, example, torch_device, 0)
    theirs = timing.update_rate(plain, preset["n_env"], preset["steps"], batch)
    ours = update["plies_per_s"]
    ratio = print_ratio("PPO plies, against MyCChessRL's update in f32", ours, theirs, SPEED_GOAL)
    print_ratio("PPO plies, against one pipeline group", ours, unpipelined["plies_per_s"], None)
    print(
        f"\nmain memory {update['memory_mb']:,.0f} MB; "
        f"environment {update['env_share']:.1%} of an update"
    )
    missed = [f"{SPEED_GOAL}x"] if ratio < SPEED_GOAL else []
    if is_cuda:
        gigabytes = update["cuda_peak_mb"] / 1000
        print(f"peak GPU memory {gigabytes:.1f} GB (goal: at most {MOST_GIGABYTES})")
        missed += [f"{MOST_GIGABYTES} GB"] if gigabytes > MOST_GIGABYTES else []
    return missed


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=__doc__)
    parser.add_argument(
        "xqrl", nargs="?", type=Path, help="a binary with feature tch [default: build one]"
    )
    parser.add_argument(
        "--device", default="cuda:0", help="tch-cpu tries this script without a GPU"
    )
    parser.add_argument("--preset", default="a100", choices=["a100", "cpu"])
    options = parser.parse_args()
    if options.device.startswith("cuda") and not torch.cuda.is_available():
        raise SystemExit("this PyTorch sees no CUDA device")

    xqrl = find_binary(options.xqrl)
    started = time.perf_counter()
    check_baseline(xqrl)
    check_numbers(xqrl, options.device)
    check_ratio(xqrl, options.device, options.preset)
    check_training(xqrl, options.device, options.preset)
    missed = compare_speed(xqrl, options.device, options.preset)
    seconds = time.perf_counter() - started
    print(f"the results are right; {seconds:.0f} s in all")
    missed += [f"{MOST_SECONDS} s"] if seconds > MOST_SECONDS else []
    if missed and options.device.startswith("cuda") and options.preset == "a100":
        raise SystemExit(f"goals missed: {', '.join(missed)}")


if __name__ == "__main__":
    main()

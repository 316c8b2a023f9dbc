"""Times a preset on a device, beside PyTorch."""

import statistics
import subprocess
import tomllib
from collections.abc import Callable
from typing import TypeVar

import torch

from . import timing
from .xqrl import ROOT, Xqrl, print_header, print_ratio

# The goals of preset `a100` on a card.
SPEED_GOAL, MOST_GIGABYTES = 4, 40
UPDATE_SECONDS, SAMPLES_A_SECOND = 4, 10

T = TypeVar("T")


def has_bf16(device: str) -> bool:
    """Cards before compute capability 8 only emulate it."""
    return not device.startswith("cuda") or torch.cuda.get_device_capability(device)[0] >= 8


def with_busy_share(device: str, work: Callable[[], T]) -> tuple[T, str]:
    """Also says how much of the last `UPDATE_SECONDS` of `work` the card ran a kernel."""
    if not device.startswith("cuda"):
        return work(), "no card"
    card = f"--id=GPU-{torch.cuda.get_device_properties(device).uuid}"
    query = ["--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"]
    command = ["nvidia-smi", card, *query, f"--loop-ms={1000 // SAMPLES_A_SECOND}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sampler:
        try:
            result = work()
        finally:
            sampler.terminate()
        lines = sampler.communicate()[0].split()[-UPDATE_SECONDS * SAMPLES_A_SECOND :]
    # A partitioned card does not tell.
    shares = [int(line) for line in lines if line.isdigit()]
    return result, f"{statistics.mean(shares):.0f}%" if shares else "unknown"


def compare_speed(xqrl: Xqrl, device: str, preset_name: str) -> None:
    """Prints the figures. Preset `a100` on a card fails if they miss a goal."""
    preset = tomllib.loads((ROOT / f"configs/ppo/{preset_name}.toml").read_text())
    blocks, filters, batch = preset["blocks"], preset["filters"], preset["ppo_mini_batch"]
    is_cuda = device.startswith("cuda")
    torch_device = device if is_cuda else "cpu"
    net = f"bench net --device {device} --blocks {blocks} --filters {filters} --seconds 1"
    ppo = f"bench ppo --device {device} --preset {preset_name} --seconds {UPDATE_SECONDS}"
    every_sample = "--advantage-keep 1 --ppo-epochs 1 --target-kl 0 --pool-share 0"
    # Ours first: PyTorch keeps the memory that it has used.
    rollout_sized = xqrl.json(f"{net} --batch {preset['n_env']}")
    step_sized = xqrl.json(f"{net} --batch {batch}")
    like_theirs = with_busy_share(device, lambda: xqrl.json(f"{ppo} {every_sample}"))
    as_preset = with_busy_share(device, lambda: xqrl.json(f"{ppo} --pool-every 1"))

    print(f"xqrl on {step_sized['device']}; PyTorch {torch.__version__}\n")
    print_header()
    example, is_bf16 = xqrl.encoded("tactical"), is_cuda and has_bf16(device)
    best = timing.Setup(blocks, filters, example, torch_device, 1, is_bf16=is_bf16)
    ours, theirs = rollout_sized["infer_per_s"], timing.inference_rate(best, preset["n_env"])
    print_ratio("inference, against PyTorch at its best", ours, theirs, None)
    theirs = timing.training_rate(best, batch)
    print_ratio("training, against PyTorch at its best", step_sized["train_per_s"], theirs, None)
    plain = timing.Setup(blocks, filters, example, torch_device, UPDATE_SECONDS if is_cuda else 0)
    theirs, their_share = with_busy_share(
        device, lambda: timing.update_rate(plain, preset["n_env"], preset["steps"], batch)
    )
    ours = like_theirs[0]["plies_per_s"]
    ratio = print_ratio("PPO plies, against MyCChessRL's update in f32", ours, theirs, SPEED_GOAL)

    print("\n| update | plies/s | card busy | peak GPU memory |\n| --- | --- | --- | --- |")
    rows = [
        (name, update["plies_per_s"], share, (update["cuda_peak_mb"] or 0) / 1e3)
        for name, (update, share) in [("the preset", as_preset), ("every sample", like_theirs)]
    ]
    their_peak = torch.cuda.max_memory_allocated(device) / 1e9 if is_cuda else 0
    for name, speed, share, peak in [*rows, ("MyCChessRL's", theirs, their_share, their_peak)]:
        print(f"| {name} | {speed:,.0f} | {share} | {peak:.1f} GB |", flush=True)

    missed = [f"{SPEED_GOAL}x"] if ratio < SPEED_GOAL else []
    missed += [f"{MOST_GIGABYTES} GB"] if max(row[3] for row in rows) > MOST_GIGABYTES else []
    if missed and is_cuda and preset_name == "a100":
        raise SystemExit(f"goals missed: {', '.join(missed)}")

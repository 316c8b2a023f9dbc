"""Times PyTorch in eager mode. Only the network is timed: its inputs are ready on the device."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from joint_net import JointPolicyValueNet

from .inputs import Batch, Encoded, batch_of, new_config, with_floats_as


@dataclass(frozen=True)
class Setup:
    """A net, and where and how long to time it."""

    blocks: int
    filters: int
    example: Encoded
    device: str
    seconds: float
    is_bf16: bool = False


class Trainer:
    """A net and its fused Adam, in one memory layout."""

    def __init__(self, setup: Setup, *, channels_last: bool) -> None:
        torch.manual_seed(0)
        torch.backends.cudnn.benchmark = True
        self.setup, self.channels_last = setup, channels_last
        self.device = torch.device(setup.device)
        config = new_config(setup.blocks, setup.filters, setup.example)
        self.net = JointPolicyValueNet(config).to(self.device)
        if channels_last:
            self.net.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.optimizer = torch.optim.Adam(self.net.parameters(), lr=1e-5, fused=True)

    def batch(self, size: int) -> Batch:
        return batch_of(self.setup.example, size, self.device, channels_last=self.channels_last)

    def infer(self, batch: Batch) -> None:
        with torch.inference_mode():
            log_policy, value = self.net(**batch)
            torch.cat([value.unsqueeze(1), log_policy.exp()], 1).cpu()

    def accumulate(self, batch: Batch) -> None:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.setup.is_bf16):
            log_policy, value = self.net(**batch)
        (value.square().mean() - log_policy[:, 0].mean()).backward()

    def step(self) -> None:
        torch.nn.utils.clip_grad_norm_(self.net.parameters(), 1.0, foreach=True).item()
        self.optimizer.step()
        self.optimizer.zero_grad()


def inference_rate(setup: Setup, size: int) -> float:
    """Positions a second."""

    def prepare(trainer: Trainer) -> Callable[[], None]:
        # Autocast would round the weights again at every call.
        dtype = torch.bfloat16 if setup.is_bf16 else torch.float32
        batch = with_floats_as(trainer.batch(size), dtype)
        trainer.net.to(dtype).eval()
        trainer.infer(batch)
        return lambda: trainer.infer(batch)

    return size / _best_time(setup, prepare)


def training_rate(setup: Setup, size: int) -> float:
    """Positions a second through the forward pass, the backward pass and an optimiser step."""

    def prepare(trainer: Trainer) -> Callable[[], None]:
        batch = trainer.batch(size)

        def work() -> None:
            trainer.accumulate(batch)
            trainer.step()

        work()
        return work

    return size / _best_time(setup, prepare)


def update_rate(setup: Setup, n_env: int, steps: int, mini_batch: int) -> float:
    """Plies a second of MyCChessRL's update: three inference passes for each ply, then one
    training pass over every sample, accumulated into one optimiser step."""

    def prepare(trainer: Trainer) -> Callable[[], None]:
        positions = trainer.batch(n_env)
        full, rest = divmod(n_env * steps, mini_batch)
        samples = [trainer.batch(mini_batch)] * full + ([trainer.batch(rest)] if rest else [])

        def work(passes: int, batches: list[Batch]) -> None:
            trainer.net.eval()
            for _ in range(passes):
                trainer.infer(positions)
            trainer.net.train()
            for batch in batches:
                trainer.accumulate(batch)
            trainer.step()

        # Every shape once is warm-up enough, where a whole update takes many seconds.
        work(2, [samples[0], samples[-1]])
        return lambda: work(3 * steps, samples)

    return n_env * steps / _best_time(setup, prepare)


def _best_time(setup: Setup, prepare: Callable[[Trainer], Callable[[], None]]) -> float:
    """Seconds for one round of the work that `prepare` has warmed up, in the faster layout."""
    return min(
        _mean_time(prepare(Trainer(setup, channels_last=channels_last)), setup.seconds)
        for channels_last in (False, True)
    )


def _mean_time(work: Callable[[], None], seconds: float) -> float:
    # Without what cuDNN borrowed to tune itself.
    if torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
    started, rounds = time.perf_counter(), 0
    while rounds == 0 or time.perf_counter() - started < seconds:
        work()
        rounds += 1
    return (time.perf_counter() - started) / rounds

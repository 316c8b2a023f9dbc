"""Running the xqrl binary, and printing its figures beside another program's."""

import json
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
# Each arch with each encoding that it reads.
NETS = [("default", "tactical"), ("default", "planes"), ("classic", "planes")]
# Red has a usual number of moves, and one of them repeats.
POSITION = json.dumps(
    {
        "fen": "r1bakab1r/9/1cn3nc1/p1p1p1p1p/9/2P6/P3P1P1P/1C2C1N2/9/RNBAKAB1R w",
        "moves": ["i0h0", "i9h9", "h0i0", "h9i9"],
    }
)


@dataclass(frozen=True)
class Xqrl:
    """A binary, and the environment to run it in."""

    binary: Path
    environment: dict[str, str] | None = field(default=None, repr=False)
    most_seconds: float | None = None

    def run(self, arguments: str, stdin: str = "", launcher: tuple[str, ...] = ()) -> str:
        """Standard output; a failure ends this program with the binary's message."""
        command = [*launcher, str(self.binary), *shlex.split(arguments)]
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            text=True,
            env=self.environment,
            timeout=self.most_seconds,
            check=False,
        )
        if done.returncode != 0:
            raise SystemExit(f"{shlex.join(command)} failed:\n{done.stderr[-4000:]}")
        return done.stdout

    def json(self, arguments: str) -> dict[str, Any]:
        """The object that a command prints with --json."""
        result: dict[str, Any] = json.loads(self.run(f"{arguments} --json"))
        return result

    def encoded(self, encoding: str) -> dict[str, Any]:
        """What a net is told about `POSITION`."""
        result: dict[str, Any] = json.loads(self.run(f"encode --encoding {encoding}", POSITION))
        return result


def read_metrics(run: Path) -> list[dict[str, Any]]:
    """A run folder's rows."""
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def print_header() -> None:
    """Starts a Markdown table for `print_ratio`."""
    print("| work | xqrl | other | ratio | goal |\n| --- | --- | --- | --- | --- |", flush=True)


def print_ratio(
    work: str, ours: float, theirs: float, goal: float | None, unit: str = "/s"
) -> float:
    """Prints one row, and returns its ratio. With the unit " s" the figures are times."""
    ratio = theirs / ours if unit == " s" else ours / theirs
    verdict = "" if goal is None else f"{goal:g}x" + ("" if ratio >= goal else ", missed")
    figures = (f"{x:,.0f}{unit}" if x >= 100 else f"{x:.3g}{unit}" for x in (ours, theirs))
    print(f"| {work} | {' | '.join(figures)} | {ratio:.2f}x | {verdict} |", flush=True)
    return ratio

"""Has many visitors chart one long run at once, and gives the server's peak memory on Linux."""

import argparse
import json
import re
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import Request, urlopen

from .xqrl import Xqrl, read_metrics


def make_run(xqrl: Xqrl, run: Path, updates: int) -> None:
    """Trains briefly, and repeats those rows until there are enough."""
    xqrl.run(f"train ppo --updates 4 --n-env 16 --save-dir '{run}'")
    rows = read_metrics(run)
    with (run / "metrics.jsonl").open("w") as file:
        for update in range(1, updates + 1):
            place = {"update": update, "plies": 1024 * update, "elapsed_s": 0.37 * update}
            print(json.dumps(rows[update % len(rows)] | place), file=file)


def ask(site: str, route: str, body: object = None) -> bytes:
    """A route's answer, unparsed, so that this program's own work holds up no move."""
    data = None if body is None else json.dumps(body).encode()
    request = Request(f"{site}/api/{route}", data, {"Content-Type": "application/json"})
    with urlopen(request, timeout=120) as answer:
        return bytes(answer.read())


def measure(site: str, visitors: int, updates: int) -> None:
    """Asks for one move after another, for as long as the visitors take."""
    run = json.loads(ask(site, "runs"))["runs"][0]["id"]
    gate = threading.Barrier(visitors + 1)

    def visit(visitor: int) -> None:
        gate.wait()
        assert f'"rows":{updates},'.encode() in ask(site, f"series?run={run}")
        reading = f"reading?run={run}&axis=round&x={updates * (visitor + 1) // visitors}"
        for route in (reading, f"log?run={run}", f"games?run={run}", f"metrics?run={run}"):
            ask(site, route)

    with ThreadPoolExecutor(visitors) as pool:
        visits = [pool.submit(visit, visitor) for visitor in range(visitors)]
        gate.wait()
        waits: list[float] = []
        while not all(it.done() for it in visits):
            started = time.perf_counter()
            ask(site, "move", {"player": {"kind": "ab", "think_ms": 100}})
            waits.append(time.perf_counter() - started)
        for it in visits:
            it.result()
    print(f"{visitors} visitors were served in {sum(waits):.1f} s")
    print(f"meanwhile the slowest of {len(waits)} moves of 100 ms took {1000 * max(waits):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/crowd", description=__doc__)
    parser.add_argument("xqrl", type=Path, help="the binary")
    parser.add_argument("--visitors", type=int, default=100)
    parser.add_argument("--updates", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        make_run(Xqrl(options.xqrl), Path(folder, "run"), options.updates)
        command = [options.xqrl, "serve", "--port", "0", "--no-experience", "--save-dir", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                measure(server.stdout.readline().split()[-1], options.visitors, options.updates)
                [peak] = re.findall(
                    r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text()
                )
                print(f"the server's memory peaked at {int(peak) * 1024 / 1e6:.0f} MB")
            finally:
                server.kill()


if __name__ == "__main__":
    main()

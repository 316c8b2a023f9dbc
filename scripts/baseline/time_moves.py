"""Times a player's moves through `xqrl engine`, as a GUI sees them, against their hard limit."""

import argparse
import subprocess
import time
from pathlib import Path

LONGEST_GAME = 150


def time_moves(xqrl: Path, player: str, moves: int, movetime: int) -> list[float]:
    """Milliseconds from each `go` to its answer, while the player plays itself."""
    pipe = subprocess.PIPE
    with subprocess.Popen([xqrl, "engine", player], stdin=pipe, stdout=pipe, text=True) as engine:

        def ask(command: str, answer: str) -> str:
            assert engine.stdin and engine.stdout
            print(command, file=engine.stdin, flush=True)
            return next(line for line in engine.stdout if line.startswith(answer))

        ask("isready", "readyok")
        times: list[float] = []
        game: list[str] = []
        while len(times) < moves:
            started = time.perf_counter()
            position = f"position startpos moves {' '.join(game)}"
            move = ask(f"{position}\ngo movetime {movetime}", "bestmove").split()[1]
            if move == "(none)" or len(game) == LONGEST_GAME:
                game = []
            else:
                game.append(move)
            times.append((time.perf_counter() - started) * 1000)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/time-moves", description=__doc__)
    parser.add_argument("xqrl", type=Path, help="the binary")
    parser.add_argument("player")
    parser.add_argument("--moves", type=int, default=1000)
    parser.add_argument("--movetime", type=int, default=20, help="in milliseconds")
    options = parser.parse_args()
    times = time_moves(options.xqrl, options.player, options.moves, options.movetime)
    print(f"the slowest of {len(times)} moves took {max(times):.1f} of {options.movetime} ms")


if __name__ == "__main__":
    main()

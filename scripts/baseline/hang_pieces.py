"""Hangs a piece in master games, and counts how often `xqrl review` finds that move the worst.

A game is followed to a random ply, from 21 to 60. There a rook, horse or cannon moves, without
capturing, to where it is taken for nothing. Only the rules choose that move, and no search.
"""

import argparse
import json
import random
import shlex
import tempfile
from pathlib import Path
from typing import Any

from .xqrl import Xqrl

START = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w"
FIRST_PLY, LAST_PLY = 21, 60


def positions(xqrl: Xqrl, games: list[list[str]]) -> list[dict[str, Any]]:
    """What `xqrl position` says of each game's end."""
    lines = "".join(json.dumps({"moves": moves}) + "\n" for moves in games)
    return [json.loads(line) for line in xqrl.run("position", lines).splitlines()]


def piece_at(fen: str, square: str) -> str:
    """The piece's letter in lower case, or a dot."""
    row = fen.split()[0].split("/")[9 - int(square[1])]
    points = "".join("." * int(it) if it.isdigit() else it for it in row)
    return points[ord(square[0]) - ord("a")].lower()


def ways_to_hang(xqrl: Xqrl, game: list[str]) -> list[list[str]]:
    """Each a move, and a capture of its piece that no capture can answer."""
    [now] = positions(xqrl, [game])
    quiet = [
        move
        for move in now["legal"]
        if piece_at(now["fen"], move[:2]) in "rnc" and piece_at(now["fen"], move[2:]) == "."
    ]
    pairs = [
        [move, reply]
        for move, after in zip(quiet, positions(xqrl, [[*game, it] for it in quiet]), strict=True)
        for reply in after["legal"]
        if reply[2:] == move[2:]
    ]
    return [
        pair
        for pair, after in zip(pairs, positions(xqrl, [game + it for it in pairs]), strict=True)
        if all(answer[2:] != pair[0][2:] for answer in after["legal"])
    ]


def review(xqrl: Xqrl, game: list[str], flags: str) -> list[dict[str, Any]]:
    """The reviewed moves."""
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "game.jsonl")
        record.write_text(json.dumps({"moves": game}))
        moves: list[dict[str, Any]] = xqrl.json(f"review '{record}' {flags}")["moves"]
        return moves


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/hang-pieces", description=__doc__)
    parser.add_argument("xqrl", type=Path, help="the binary")
    parser.add_argument("records", help="master games")
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--flags", default="", help="for `xqrl review`")
    options = parser.parse_args()
    xqrl, chance = Xqrl(options.xqrl), random.Random(options.seed)
    lines = xqrl.run(f"records convert --to jsonl {shlex.quote(options.records)}").splitlines()
    whole = {tuple(it["moves"]) for it in map(json.loads, lines) if it["fen"].startswith(START)}
    games = sorted(list(game) for game in whole if len(game) >= LAST_PLY)
    chance.shuffle(games)
    tried = found = 0
    while games and tried < options.games:
        game = games.pop()[: chance.randint(FIRST_PLY, LAST_PLY) - 1]
        if ways := ways_to_hang(xqrl, game):
            moves = review(xqrl, game + chance.choice(ways), options.flags)
            hung = moves.pop(len(game))
            worst = max(moves, key=lambda move: move["loss"])
            tried += 1
            if hung["loss"] > worst["loss"] and hung["mark"]:
                found += 1
            else:
                print(f"missed {json.dumps(hung)}\n   for {json.dumps(worst)}", flush=True)
    print(f"the hung piece was marked, and the worst move, in {found} of {tried} games")


if __name__ == "__main__":
    main()

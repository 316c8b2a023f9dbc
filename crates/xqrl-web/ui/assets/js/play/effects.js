// What is heard and briefly seen when something happens. None of it takes a click.

import { find, html } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { range } from "../games/look.js";
import { isPerson } from "./game.js";
import { playSound } from "./sounds.js";

/**
 * @import { Board } from "../board/board.js"
 * @import { Game } from "./game.js"
 * @import { Position } from "../types.js"
 */

const CELEBRATION_MS = 2200;
const PETALS = 36;

/**
 * @param {Board} board
 * @param {Position} position After the move.
 */
export function announceMove(board, { moves, captured, in_check }) {
  const move = moves[moves.length - 1];
  if (captured) board.flashBadge(move, "capture");
  if (in_check) board.flashBadge(move, "check");
  playSound(in_check ? "check" : captured ? "capture" : "move");
}

/**
 * @param {Game} game
 * @param {string} result
 */
export function announceEnding({ game, players }, result) {
  const { sides } = LOOKS[game];
  const hasPersonWon = sides.some((side, seat) => side === result && isPerson(players[seat]));
  playSound(hasPersonWon ? "win" : "end");
  if (hasPersonWon) celebrate();
}

export function endCelebration() {
  document.querySelector(".celebration")?.remove();
}

/** Stamps a seal on the board, in a burst of petals. */
function celebrate() {
  const petals = range(PETALS).map((index) => {
    const petal = html("i");
    petal.style.setProperty("--angle", `${(360 * index) / PETALS}deg`);
    petal.style.setProperty("--reach", `${18 + 22 * Math.random()}vmin`);
    return petal;
  });
  const seal = html("b", {}, "勝");
  const celebration = html("div", { class: "celebration", "aria-hidden": "true" }, ...petals, seal);
  find("#board", HTMLElement).append(celebration);
  setTimeout(() => celebration.remove(), CELEBRATION_MS);
}

import { html, setText, svg } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { CELL, piecesOf } from "../games/look.js";
import { Geometry } from "./geometry.js";
import { arrows, badge, cursor, hint, positionMarks } from "./marks.js";
import { Pieces } from "./pieces.js";

/** @import { Candidate, GameName, Position } from "../types.js" */

const BADGE_MS = 1400;

/** Draws the positions of either game. `MoveInput` makes it playable. */
export class Board {
  element = svg("svg", { role: "img", "data-title": "board" });
  geometry = new Geometry(LOOKS.xiangqi, false);
  pieces = new Pieces(this.geometry);
  /** @type {Map<string, string>} */
  #standing = new Map();
  #marks = svg("g");
  #hints = svg("g");
  #arrows = svg("g");
  #badges = svg("g");
  #cursor = svg("g");
  /** The cursor's square, for screen readers. */
  #spoken = html("span", { class: "spoken", "aria-live": "polite" });
  #container;

  /** @param {HTMLElement} container */
  constructor(container) {
    this.#container = container;
    container.append(this.element, this.#spoken);
  }

  /**
   * @param {GameName} game
   * @param {Position} position
   * @param {boolean} isFlipped
   */
  show(game, position, isFlipped) {
    if (game !== this.#container.dataset.game || isFlipped !== this.geometry.isFlipped) {
      this.#layOut(game, isFlipped);
    }
    this.#standing = piecesOf(this.geometry.look, position.fen);
    this.pieces.show(this.#standing);
    this.#marks.replaceChildren(...positionMarks(this.geometry, position, this.#standing));
    this.#container.dataset.turn = position.side;
  }

  /**
   * Slides a piece at once, ahead of the server's answer.
   * @param {string} move
   */
  anticipate(move) {
    const { from, to } = this.geometry.look.squaresOf(move);
    const piece = from && this.#standing.get(from);
    if (!from || !piece) return;
    this.#standing.delete(from);
    this.pieces.show(this.#standing.set(to, piece));
  }

  /**
   * @param {string | undefined} selected
   * @param {string[]} targets
   */
  showSelection(selected, targets) {
    this.pieces.select(selected);
    const hintAt = (/** @type {string} */ to) => hint(this.geometry, to, this.#standing.has(to));
    this.#hints.replaceChildren(...targets.map(hintAt));
  }

  /** @param {string | undefined} square */
  showCursor(square) {
    this.#cursor.replaceChildren(...(square ? [cursor(this.geometry, square)] : []));
    const piece = this.element.querySelector(`[data-on="${square}"] .glyph`)?.textContent ?? "";
    setText(this.#spoken, square ? `${square} ${piece}`.trim() : "");
  }

  /** @param {Candidate[]} candidates */
  showArrows(candidates) {
    this.#arrows.replaceChildren(...arrows(this.geometry, candidates));
  }

  /**
   * @param {string} move
   * @param {"capture" | "check"} event
   */
  flashBadge(move, event) {
    const node = badge(this.geometry, this.geometry.look.squaresOf(move).to, event);
    this.#badges.append(node);
    setTimeout(() => node.remove(), BADGE_MS);
  }

  /**
   * @param {GameName} game
   * @param {boolean} isFlipped
   */
  #layOut(game, isFlipped) {
    this.geometry = new Geometry(LOOKS[game], isFlipped);
    this.pieces = new Pieces(this.geometry);
    const { look, width, height, points } = this.geometry;
    const cell = { width: CELL, height: CELL };
    const squares = [...points].map(([square, { x, y }]) =>
      svg("rect", { "data-square": square, x: x - CELL / 2, y: y - CELL / 2, ...cell }),
    );
    const overlays = [this.#marks, this.#hints, this.#arrows, this.#badges, this.#cursor];
    for (const overlay of overlays) overlay.replaceChildren();
    this.#container.dataset.game = game;
    this.element.setAttribute("viewBox", `${-look.margin} ${-look.margin} ${width} ${height}`);
    const drawing = svg("g", {}, ...look.drawBoard(isFlipped));
    const targets = svg("g", { class: "squares" }, ...squares);
    this.element.replaceChildren(drawing, targets, this.pieces.element, ...overlays);
  }
}

import { CELL } from "../games/look.js";

/** @import { Board } from "./board.js" */

/** @type {Record<string, number[]>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * The keyboard's pointer on a board. Tab or Enter brings it up, the arrows or a square's name move
 * it, and Enter presses. A click does not bring it up, so the arrows then still step through moves.
 */
export class KeyCursor {
  #isShown = false;
  #square = "";
  /** The start of a square's name. */
  #typed = "";
  #board;
  #onPress;

  /**
   * @param {Board} board
   * @param {(square: string) => void} onPress
   */
  constructor(board, onPress) {
    this.#board = board;
    this.#onPress = onPress;
    const { element } = board;
    element.setAttribute("role", "application");
    element.setAttribute("tabindex", "0");
    addEventListener("focusin", () => this.#show(element.matches(":focus-visible")));
    addEventListener("focusout", () => this.#show(false));
    element.addEventListener("pointerdown", () => this.#show(false));
    element.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !this.#use(event.key)) return;
      event.preventDefault();
      event.stopPropagation();
    });
  }

  start() {
    this.#board.element.focus();
    this.#show(true);
  }

  stop() {
    this.#show(false);
  }

  /** The board may have been turned, or laid out for the other game. */
  render() {
    const { points, look } = this.#board.geometry;
    if (!points.has(this.#square)) this.#square = look.squareAt(look.columns >> 1, 7);
    this.#board.showCursor(this.#isShown ? this.#square : undefined);
  }

  /** @param {boolean} isShown */
  #show(isShown) {
    this.#isShown = isShown;
    this.render();
  }

  /**
   * @param {string} key
   * @returns {boolean} Whether it was the cursor's.
   */
  #use(key) {
    if (!this.#isShown) return false;
    if (key === "Enter" || key === " ") {
      this.#onPress(this.#square);
      return true;
    }
    const square = key in STEPS ? this.#neighbour(STEPS[key]) : this.#spell(key);
    if (!square) return false;
    this.#square = square;
    this.render();
    return true;
  }

  /** @param {number[]} step As the board is seen. */
  #neighbour([right, down]) {
    const { geometry } = this.#board;
    const from = geometry.pointOf(this.#square);
    const [x, y] = [from.x + right * CELL, from.y + down * CELL];
    return [...geometry.points].find(([, to]) => to.x === x && to.y === y)?.[0] ?? this.#square;
  }

  /** @param {string} key A letter chooses the column, and the digits after it the row. */
  #spell(key) {
    if (!/^\w$/.test(key)) return undefined;
    const named = (/** @type {string} */ name) =>
      [...this.#board.geometry.points.keys()].find((it) => it.toLowerCase() === name.toLowerCase());
    const isDigit = /\d/.test(key);
    this.#typed = isDigit ? this.#typed + key : key;
    return named(isDigit ? this.#typed : key + this.#square.slice(1));
  }
}

/** @import { Board } from "./board.js" */

/** How far a pressed piece must travel, in pixels, before it is being dragged. */
const DRAG_THRESHOLD = 6;

/** Turns clicks, taps, drags and keys on a board into legal moves. */
export class MoveInput {
  /** @type {{move: string, from?: string, to: string}[]} */
  #legal = [];
  /**
   * The piece about to move, or the point that a finger has chosen but not yet confirmed.
   * @type {string | undefined}
   */
  #selected;
  /** @type {{square: string, x: number, y: number, wasSelected: boolean, isDrag: boolean} | null} */
  #press = null;
  #board;
  #listener;

  /**
   * @param {Board} board
   * @param {{onMove: (move: string) => void, onMiss: (square: string) => void}} listener
   */
  constructor(board, listener) {
    this.#board = board;
    this.#listener = listener;
    const { element } = board;
    element.addEventListener("pointerdown", (event) => this.#onDown(event));
    element.addEventListener("pointermove", (event) => this.#onMove(event));
    element.addEventListener("pointerup", (event) => this.#onUp(event));
    element.addEventListener("pointercancel", () => this.#endPress());
    // A finger on a piece drags it; anywhere else it still scrolls the page.
    const holdPage = (/** @type {Event} */ event) => {
      if (this.#press && this.#canLift(this.#press.square)) event.preventDefault();
    };
    element.addEventListener("touchstart", holdPage, { passive: false });
  }

  /** @param {string[]} moves None, while no person may move. */
  allow(moves) {
    const isSame = moves.join() === this.#legal.map(({ move }) => move).join();
    if (!isSame) this.cancel();
    this.#legal = moves.map((move) => ({ move, ...this.#board.geometry.look.squaresOf(move) }));
    const starts = new Set(this.#legal.map(({ from, to }) => from ?? to));
    for (const square of this.#board.element.querySelectorAll("[data-square]")) {
      square.classList.toggle("playable", starts.has(square.getAttribute("data-square") ?? ""));
    }
    this.#select(this.#selected);
  }

  cancel() {
    this.#endPress();
    this.#select(undefined);
  }

  /** @param {string} square One that the keyboard has pressed. */
  press(square) {
    const chosen = this.#legal.find(({ from, to }) => to === square && from === this.#selected);
    if (chosen) this.#make(chosen.move);
    else if (!this.#canLift(square)) this.#miss(square);
    else this.#select(square === this.#selected ? undefined : square);
  }

  /** @param {PointerEvent} event */
  #onDown(event) {
    const square = squareUnder(event);
    if (!square || !event.isPrimary || event.button !== 0) return;
    const wasSelected = square === this.#selected;
    this.#press = { square, x: event.clientX, y: event.clientY, wasSelected, isDrag: false };
    if (this.#canLift(square)) {
      this.#board.element.setPointerCapture(event.pointerId);
      this.#select(square);
    }
  }

  /** @param {PointerEvent} event */
  #onMove({ clientX, clientY, isPrimary }) {
    const press = this.#press;
    if (!press || !isPrimary || !this.#canLift(press.square)) return;
    press.isDrag ||= Math.hypot(clientX - press.x, clientY - press.y) > DRAG_THRESHOLD;
    if (!press.isDrag) return;
    const toBoard = this.#board.element.getScreenCTM()?.inverse();
    this.#board.pieces.drag(press.square, new DOMPoint(clientX, clientY).matrixTransform(toBoard));
  }

  /** @param {PointerEvent} event */
  #onUp(event) {
    const press = this.#press;
    if (!press || !event.isPrimary) return;
    const square = squareUnder(event);
    const chosen = this.#legal.find(
      ({ from, to }) => to === square && (from ? from === this.#selected : to === press.square),
    );
    // A fingertip is wider than a point of the Renju board, so a stone takes a second tap.
    const needsConfirming = !chosen?.from && event.pointerType === "touch" && !press.wasSelected;

    if (chosen && needsConfirming) {
      this.#select(chosen.to);
    } else if (chosen) {
      this.#make(chosen.move);
    } else if (!this.#canLift(press.square)) {
      this.#miss(press.square);
    } else if (press.wasSelected && !press.isDrag) {
      this.#select(undefined);
    }
    this.#endPress();
  }

  /** @param {string} move */
  #make(move) {
    this.#board.anticipate(move);
    this.allow([]);
    this.#listener.onMove(move);
  }

  /** @param {string} square */
  #miss(square) {
    this.#select(undefined);
    this.#listener.onMiss(square);
  }

  #endPress() {
    if (this.#press?.isDrag) this.#board.pieces.release(this.#press.square);
    this.#press = null;
  }

  /** @param {string} square */
  #canLift(square) {
    return this.#legal.some(({ from }) => from === square);
  }

  /** @param {string | undefined} square */
  #select(square) {
    this.#selected = square;
    const moves = this.#legal.filter(({ from, to }) => (from ?? to) === square);
    const targets = moves.map(({ to }) => to);
    this.#board.showSelection(square, targets);
  }
}

/** @param {PointerEvent} event */
function squareUnder({ clientX, clientY }) {
  return document.elementFromPoint(clientX, clientY)?.getAttribute("data-square") ?? undefined;
}

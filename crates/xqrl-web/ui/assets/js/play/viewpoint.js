import * as api from "../api.js";
import { Latest } from "../async.js";
import { notifyError } from "../notices.js";
import { lineOf, sharedPlies } from "./game.js";

/**
 * @import { Cause, Table } from "./table.js"
 * @import { Position } from "../types.js"
 */

/** A look at an earlier position or down a variation, while the table's game goes on undisturbed. */
export class Viewpoint {
  /**
   * Null while the board follows the game.
   * @type {Position | null}
   */
  position = null;
  /**
   * The moves being stepped through, and the ply asked for, which is ahead of `position` while a
   * key is held down.
   * @type {{moves: string[], ply: number} | null}
   */
  #asked = null;
  #work = new Latest((error, signal) => {
    notifyError(error, signal);
    this.#onChange();
  });
  #table;
  #onChange;

  /**
   * @param {Table} table
   * @param {() => void} onChange
   */
  constructor(table, onChange) {
    this.#table = table;
    this.#onChange = onChange;
  }

  /** The position on the board. */
  get shown() {
    return this.position ?? this.#table.position;
  }

  get line() {
    return { ...lineOf(this.#table.game), moves: this.shown.moves };
  }

  /** How many of the game's own moves lead to the position on the board. */
  get ply() {
    return sharedPlies(this.shown.moves, this.#table.game.moves);
  }

  /** Whether the board shows the game as it stands, with nothing else asked for. */
  get isFollowing() {
    return this.#asked === null;
  }

  get isVariation() {
    return this.ply < this.shown.moves.length;
  }

  get canStepOn() {
    if (!this.position) return this.#table.canRedo;
    const moves = (this.isVariation && this.#asked?.moves) || this.#table.game.moves;
    return this.shown.moves.length < moves.length;
  }

  /** @param {number} plies Forward, or back if negative. Past the game's end, it redoes. */
  step(plies) {
    if (plies > 0 && this.isFollowing) return this.#table.redo();
    const game = this.#table.game.moves;
    const { moves, ply } = this.#asked ?? { moves: game, ply: game.length };
    this.explore(ply <= sharedPlies(moves, game) ? game : moves, ply + plies);
  }

  /** Goes to the game's end, and from there to the end of the moves that were taken back. */
  stepToEnd() {
    if (this.isFollowing) this.#table.redo(Infinity);
    else this.goTo(Infinity);
  }

  /** @param {number} ply Of the game. */
  goTo(ply) {
    this.explore(this.#table.game.moves, ply);
  }

  /**
   * @param {string[]} moves From the game's start.
   * @param {number} [ply] Brought within them.
   */
  explore(moves, ply = moves.length) {
    const line = { ...lineOf(this.#table.game), moves: moves.slice(0, Math.max(ply, 0)) };
    if (this.#isGame(line.moves)) {
      this.#end();
      this.#onChange();
      return;
    }
    this.#asked = { moves, ply: line.moves.length };
    this.#work.run(async (signal) => {
      this.position = await api.position(line, signal);
      this.#onChange();
    });
  }

  /** @param {Cause} [cause] Of a change at the table. */
  follow(cause) {
    const isOtherLine = cause === "undo" || cause === "cut" || cause === "open";
    const hasCaughtUp = this.#asked && this.#isGame(this.#asked.moves.slice(0, this.#asked.ply));
    if (isOtherLine || hasCaughtUp) this.#end();
  }

  /** @param {string[]} moves */
  #isGame(moves) {
    return moves.join() === this.#table.game.moves.join();
  }

  #end() {
    this.#work.cancel();
    this.#asked = null;
    this.position = null;
  }
}

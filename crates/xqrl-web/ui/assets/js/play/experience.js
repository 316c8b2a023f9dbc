import * as api from "../api.js";
import { dismiss, notifyError } from "../notices.js";
import { lineOf } from "./game.js";

/** @import { Game } from "./game.js" */

/** Tells the server of the games that end here, and of the endings that are undone. */
export class Experience {
  /**
   * Reports go one after another, or a quick undo could overtake the ending that it takes back.
   * @type {Promise<unknown>}
   */
  #reports = Promise.resolve();
  #isOffered;

  /** @param {boolean} isOffered Whether the server keeps experience. */
  constructor(isOffered) {
    this.#isOffered = isOffered;
  }

  /** @param {Game} game One that has just ended. */
  learn(game) {
    if (!this.#isOffered || !game.knowledge) return game;
    this.#report(game);
    return { ...game, learned: true };
  }

  /** @param {Game} game One that is not over. It is forgotten even with the switch now off. */
  forget(game) {
    dismiss("experience");
    if (!this.#isOffered || !game.learned) return game;
    this.#report(game);
    return { ...game, learned: false };
  }

  /** @param {Game} game */
  #report(game) {
    const send = () => api.learn(lineOf(game), game.id, game.resigned ?? undefined);
    this.#reports = this.#reports.then(send).catch((error) => notifyError(error, "experience"));
  }
}

import * as api from "../api.js";
import { download } from "../dom.js";
import { dismiss, notify } from "../notices.js";
import { isWorthKeeping, lineOf, randomId } from "./game.js";
import { decodeSave, encodeSave } from "./save-format.js";

/**
 * @import { Game } from "./game.js"
 * @import { Position } from "../types.js"
 * @typedef {{key: string, text: string, game: Game, savedAt: number, position: Position}} Save
 */

const PREFIX = "xqrl.save.";
export const SAVES_KEPT = 30;

/**
 * The games in localStorage, each under a key of its own.
 *
 * A key is written only while it holds what this tab last saw there. If another tab has changed it,
 * or it is damaged, the game goes on under a new id, so nothing is ever written over.
 */
export class Saves {
  /** @type {Map<string, string>} */
  #lastSeen = new Map();
  #isFailing = false;

  constructor() {
    // Another tab has mended or deleted a save that this one reported.
    addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && dismiss(key));
  }

  /**
   * The sound saves, last opened or changed first, and the damaged ones.
   * @param {AbortSignal} [signal]
   */
  async list(signal) {
    /** @type {Save[]} */
    const sound = [];
    const damaged = [];
    for (const [key, text] of storedSaves()) {
      try {
        const save = decodeSave(text);
        sound.push({ key, text, ...save, position: await api.position(lineOf(save.game), signal) });
      } catch (error) {
        signal?.throwIfAborted();
        // A server's own failure says nothing about the save.
        if (error instanceof api.Refusal && !error.isBadRequest) throw error;
        damaged.push({ key, text, error: /** @type {Error} */ (error) });
      }
    }
    return { sound: sound.sort((a, b) => b.savedAt - a.savedAt), damaged };
  }

  /**
   * Finds the game that was on the table last. On the way it reports the damaged saves, and deletes
   * the oldest of the sound ones.
   * @returns {Promise<Game | null>}
   */
  async recover() {
    const { sound, damaged } = await this.list();
    for (const { key, text, error } of damaged) reportDamage(key, text, error);
    for (const { key, text } of sound.slice(SAVES_KEPT)) {
      if (localStorage.getItem(key) === text) localStorage.removeItem(key);
    }
    return sound.length > 0 ? this.adopt(sound[0]) : null;
  }

  /** @param {Save} save One that this tab goes on with, and so may write. */
  adopt({ key, text, game }) {
    this.#lastSeen.set(key, text);
    return game;
  }

  /** @param {Game} game */
  remove({ id }) {
    try {
      if (this.#mayWrite(PREFIX + id)) localStorage.removeItem(PREFIX + id);
    } catch {
      // Without storage there is nothing to remove.
    }
  }

  /**
   * @param {Game} game
   * @returns {Game} The same, or a copy if it needed a new id.
   */
  write(game) {
    try {
      const own = this.#mayWrite(PREFIX + game.id) ? game : { ...game, id: randomId() };
      const key = PREFIX + own.id;
      if (isWorthKeeping(own)) {
        const text = encodeSave(own);
        localStorage.setItem(key, text);
        this.#lastSeen.set(key, text);
        this.#setFailing(false);
      } else {
        localStorage.removeItem(key);
      }
      return own;
    } catch {
      this.#setFailing(true);
      return game;
    }
  }

  /** @param {string} key */
  #mayWrite(key) {
    const stored = localStorage.getItem(key);
    return stored === null || stored === this.#lastSeen.get(key);
  }

  /** @param {boolean} isFailing Is said once, and not at every move. */
  #setFailing(isFailing) {
    if (!isFailing) dismiss("storage");
    else if (!this.#isFailing) notify("storage", "notice.unsaved");
    this.#isFailing = isFailing;
  }
}

/** @returns {[key: string, text: string][]} */
function storedSaves() {
  try {
    return Object.entries(localStorage).filter(([key]) => key.startsWith(PREFIX));
  } catch {
    // Storage is turned off, which the first write reports.
    return [];
  }
}

/**
 * @param {string} key
 * @param {string} text
 * @param {Error} error
 */
function reportDamage(key, text, error) {
  const discard = () => {
    localStorage.removeItem(key);
    dismiss(key);
  };
  notify(key, "notice.damaged", { reason: error.message }, [
    ["action.download", () => download(`${key}.json`, text)],
    ["action.discard", discard],
  ]);
}

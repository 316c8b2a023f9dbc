import * as api from "../api.js";
import { download } from "../dom.js";
import { dismiss, notify } from "../notices.js";
import { isImported, isWorthKeeping, lineOf, randomId } from "./game.js";
import { decodeSave, encodeSave, NewerFormat } from "./save-format.js";

/**
 * @import { Game } from "./game.js"
 * @import { Position } from "../types.js"
 * @typedef {{key: string, text: string, game: Game, savedAt: number, position: Position}} Save
 */

const PREFIX = "xqrl.save.";
/** Of the games played here, and again of the imported ones, which so cannot displace them. */
export const SAVES_KEPT = 30;

/**
 * The games in localStorage, each under a key of its own.
 *
 * A key is written only while it holds what this tab last saw there. If another tab has changed it,
 * or it is damaged, the game goes on under a new id, so nothing is ever written over. A game that
 * storage refuses is held in memory, where it stands for its stored copy until there is room.
 */
export class Saves {
  /** @type {Map<string, string>} */
  #lastSeen = new Map();
  /** @type {Map<string, string>} */
  #unsaved = new Map();

  constructor() {
    // Another tab has mended or deleted a save that this one reported.
    addEventListener("storage", ({ key }) => key?.startsWith(PREFIX) && dismiss(key));
  }

  /**
   * The sound saves, last opened or changed first, and the damaged ones. The oldest of the sound
   * ones are deleted.
   * @param {AbortSignal} [signal]
   */
  async list(signal) {
    /** @type {Save[]} */
    const sound = [];
    const damaged = [];
    for (const [key, text] of new Map([...storedSaves(), ...this.#unsaved])) {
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
    sound.sort((a, b) => b.savedAt - a.savedAt);
    const surplus = [true, false].flatMap((imported) =>
      sound.filter(({ game }) => isImported(game) === imported).slice(SAVES_KEPT),
    );
    for (const { key, text } of surplus) if (this.#read(key) === text) this.#delete(key);
    return { sound: sound.filter((save) => !surplus.includes(save)), damaged };
  }

  /**
   * Finds the game that was on the table last, and reports the damaged saves.
   * @returns {Promise<Game | null>}
   */
  async recover() {
    const { sound, damaged } = await this.list();
    for (const { key, text, error } of damaged) reportDamage(key, text, error);
    return sound[0]?.game ?? null;
  }

  /**
   * The newest copy of a game, unless it is gone or cannot be read.
   * @param {string} id
   */
  find(id) {
    try {
      return decodeSave(this.#read(PREFIX + id) ?? "").game;
    } catch {
      return null;
    }
  }

  /**
   * The same, for this tab to go on with, and so to write.
   * @param {string} id
   */
  adopt(id) {
    const [key, game] = [PREFIX + id, this.find(id)];
    if (game && !this.#unsaved.has(key)) this.#lastSeen.set(key, stored(key) ?? "");
    return game;
  }

  /**
   * Whether its save is other than this tab last saw it.
   * @param {Game} game
   */
  isChangedElsewhere({ id }) {
    return !this.#mayWrite(PREFIX + id);
  }

  /** @param {Game} game */
  remove({ id }) {
    if (this.#mayWrite(PREFIX + id)) this.#delete(PREFIX + id);
  }

  /**
   * @param {Game} game
   * @returns {Game} The same, or a copy if it needed a new id.
   */
  write(game) {
    const own = this.isChangedElsewhere(game) ? { ...game, id: randomId() } : game;
    const key = PREFIX + own.id;
    const wasUnsaved = this.#unsaved.delete(PREFIX + game.id);
    if (isWorthKeeping(own)) this.#unsaved.set(key, encodeSave(own));
    else this.#delete(key);
    this.#flush();
    // It is said once for each game, and not at every move.
    if (this.#unsaved.has(key) && !wasUnsaved) notify("storage", "notice.unsaved");
    if (this.#unsaved.size === 0) dismiss("storage");
    return own;
  }

  #flush() {
    for (const [key, text] of this.#unsaved) {
      if (!this.#mayWrite(key)) continue;
      try {
        localStorage.setItem(key, text);
        this.#lastSeen.set(key, text);
        this.#unsaved.delete(key);
      } catch {
        // Storage is full or turned off. The next write tries again.
      }
    }
  }

  /** @param {string} key */
  #read(key) {
    return this.#unsaved.get(key) ?? stored(key);
  }

  /** @param {string} key */
  #delete(key) {
    this.#unsaved.delete(key);
    if (stored(key) !== null) localStorage.removeItem(key);
  }

  /** @param {string} key */
  #mayWrite(key) {
    const text = stored(key);
    return text === null || text === this.#lastSeen.get(key);
  }
}

/** @param {string} key */
function stored(key) {
  try {
    return localStorage.getItem(key);
  } catch {
    // Storage is turned off.
    return null;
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
  // The error's own words are the parser's or the server's, and English.
  const format = error instanceof NewerFormat ? error.format : 0;
  notify(key, format ? "notice.newer" : "notice.damaged", { format }, [
    ["action.download", () => download(`${key}.json`, text)],
    ["action.discard", discard],
  ]);
}

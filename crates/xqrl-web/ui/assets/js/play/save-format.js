// A save is a `Game` as JSON, with its `format` and the time of its last change.

import { LOOKS } from "../games/index.js";
import { preferences } from "../preferences.js";
import { DEFAULT_RUNG } from "./engines.js";
import { ENGINE_KINDS } from "./game.js";

/** @import { Game } from "./game.js" */

const FORMAT = 2;
const PLAYER_KINDS = ["person", ...ENGINE_KINDS];

/** @param {unknown} value */
const isString = (value) => typeof value === "string";

/** @param {any} player */
const isPlayer = (player) =>
  PLAYER_KINDS.includes(player?.kind) &&
  isString(player.checkpoint) &&
  [player.simulations, player.c_puct, player.think_ms, player.rung].every(Number.isFinite);

/** @type {(side: unknown, save: Game) => boolean} */
const isSide = (side, save) => LOOKS[save.game].sides.some((known) => known === side);

/** @param {unknown} tag */
const isTag = (tag) => Array.isArray(tag) && tag.length === 2 && tag.every(isString);

/** @type {(record: any, save: Game) => boolean} */
const isRecord = (record, save) =>
  (["unknown", "draw"].includes(record?.result) || isSide(record?.result, save)) &&
  Array.isArray(record.tags) &&
  record.tags.every(isTag);

/** @param {unknown} moves */
const isLine = (moves) => Array.isArray(moves) && moves.every(isString);

/** A save that a later release wrote. */
export class NewerFormat extends Error {
  /** @param {number} format */
  constructor(format) {
    super(`newer format ${format}`);
    this.format = format;
  }
}

/**
 * In the order of checking: a side can be judged only once the game is known.
 * @type {Record<keyof Game | "saved_at", (value: any, save: Game) => boolean>}
 */
const FIELDS = {
  saved_at: Number.isFinite,
  id: (id) => isString(id) && /^[A-Za-z0-9-]{1,64}$/.test(id),
  game: (game) => Object.keys(LOOKS).includes(game),
  fen: (fen) => fen === null || isString(fen),
  moves: isLine,
  players: (players) => Array.isArray(players) && players.length === 2 && players.every(isPlayer),
  knowledge: (knowledge) => typeof knowledge === "boolean",
  seed: (seed) => Number.isSafeInteger(seed) && seed >= 0,
  resigned: (side, save) => side === null || isSide(side, save),
  record: (record, save) => record === null || isRecord(record, save),
  learned: (learned) => typeof learned === "boolean",
  undone: (moves) => moves === undefined || isLine(moves),
  cut: (cut) => cut === undefined || (isString(cut?.id) && Number.isSafeInteger(cut.plies)),
  isCopy: (isCopy) => isCopy === undefined,
};

/** @param {Game} game */
export function encodeSave(game) {
  return JSON.stringify({ format: FORMAT, saved_at: Date.now(), ...game });
}

/**
 * @param {string} text
 * @returns {{game: Game, savedAt: number}}
 * @throws {Error} Saying which field is wrong.
 */
export function decodeSave(text) {
  const stored = JSON.parse(text);
  const save = stored?.format === 1 ? fromFormat1(stored) : stored;
  if (save?.format > FORMAT) throw new NewerFormat(save.format);
  if (save?.format !== FORMAT) throw new Error(`unknown format ${save?.format}`);
  for (const [field, isValid] of Object.entries(FIELDS)) {
    if (!isValid(save[field], save)) throw new Error(`bad ${field}`);
  }
  const { saved_at: savedAt, ...game } = save;
  delete game.format;
  return { game, savedAt };
}

/**
 * Format 1 had no levels, kept only the result of a record, and left the book to a preference.
 * @param {any} save
 */
function fromFormat1({ recorded_result: result, players, ...others }) {
  return {
    ...others,
    format: 2,
    players: players?.map?.((/** @type {object} */ player) => ({ ...player, rung: DEFAULT_RUNG })),
    knowledge: preferences.knowledge.isOn,
    record: result === "unknown" ? null : { result, tags: [] },
  };
}

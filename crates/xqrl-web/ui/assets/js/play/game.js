// A game as the page holds it: a plain value that is replaced, never changed.

import { LOOKS, opponentOf } from "../games/index.js";
import { FREESTYLE_FEN } from "../games/renju.js";

/** @import * as T from "../types.js" */

/**
 * Every kind keeps every setting, so that trying another kind loses none.
 * @typedef {object} Player
 * @property {"person" | T.EngineKind} kind
 * @property {string} checkpoint
 * @property {number} simulations
 * @property {number} c_puct
 * @property {number} think_ms
 * @property {number} rung
 */

/**
 * @typedef {object} Game
 * @property {string} id
 * @property {T.GameName} game
 * @property {string | null} fen Where it began, if not from the initial position.
 * @property {string[]} moves
 * @property {Player[]} players Red then Black, or Black then White.
 * @property {boolean} knowledge Whether engines use the book, the prior and experience.
 * @property {number} seed Decides the line of the opening book.
 * @property {T.Side | null} resigned
 * @property {T.Recorded | null} record Marks a game that was played elsewhere, which never changes:
 *   no engine moves in it, and a person's move or undo goes into a copy.
 * @property {boolean} learned Whether the server has been told to keep it as experience.
 * @property {string[]} [undone] The moves after `moves` that were taken back, until another is played.
 * @property {{id: string, plies: number}} [cut] The game that it was cut from, and its length then.
 * @property {boolean} [isCopy] Marks a record's copy in which nothing has been played yet.
 */

export const ENGINE_KINDS = ["rung", "net", "mcts", "ab"];

/**
 * The rules that can be chosen, each as its initial position.
 * @type {Record<string, T.Line>}
 */
export const VARIANTS = {
  xiangqi: { game: "xiangqi", moves: [] },
  renju: { game: "renju", moves: [] },
  freestyle: { game: "renju", fen: FREESTYLE_FEN, moves: [] },
};

/** @param {Game} game */
export const variantOf = ({ game, fen }) => (fen?.endsWith("freestyle") ? "freestyle" : game);

/** `crypto.randomUUID` is missing over plain HTTP, which is how a phone reaches the server. */
export function randomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {T.Line} line
 * @param {Pick<Game, "players" | "knowledge">} setup
 * @returns {Game}
 */
export function newGame({ game, fen, moves }, { players, knowledge }) {
  return {
    id: randomId(),
    game,
    fen: fen ?? null,
    moves,
    players,
    knowledge,
    seed: Math.floor(Math.random() * Number.MAX_SAFE_INTEGER),
    resigned: null,
    record: null,
    learned: false,
  };
}

/**
 * @param {Game} game
 * @param {number} [plies] All of them, by default.
 * @returns {T.Line}
 */
export function lineOf({ game, fen, moves }, plies) {
  return { game, fen: fen ?? undefined, moves: moves.slice(0, plies) };
}

/** @param {Game} game With the moves that were taken back. */
export const allMovesOf = ({ moves, undone = [] }) => [...moves, ...undone];

/**
 * The game taken back or brought forward to a length. It loses no move by that.
 * @param {Game} game
 * @param {number} plies
 * @returns {Game}
 */
export function withPlies(game, plies) {
  const own = game.record ? { ...newGame(lineOf(game), game), isCopy: true } : game;
  const all = allMovesOf(game);
  const undone = plies < all.length ? all.slice(plies) : undefined;
  return { ...own, moves: all.slice(0, plies), undone, resigned: null };
}

/**
 * @param {Game} game
 * @param {string} move
 * @returns {Game}
 */
export function withMove(game, move) {
  const undone = game.undone?.[0] === move ? game.undone : [move];
  return { ...withPlies({ ...game, undone }, game.moves.length + 1), isCopy: undefined };
}

/**
 * How many moves two lines start with in common.
 * @param {string[]} one
 * @param {string[]} other
 */
export function sharedPlies(one, other) {
  const parting = one.findIndex((move, ply) => move !== other[ply]);
  return parting < 0 ? one.length : parting;
}

/**
 * Who is to move after so many plies, as an index into `players` and `sides`.
 * @param {Game} game
 * @param {number} [ply]
 */
export function seatAt({ game, fen, moves }, ply = moves.length) {
  return (ply + Number(fen !== null && LOOKS[game].isSecondToMove(fen))) % 2;
}

/**
 * The number of the round that goes on after so many plies, from 1.
 * @param {Game} game
 * @param {number} ply
 */
export const roundAt = (game, ply) => Math.floor((ply + seatAt(game, 0)) / 2) + 1;

/** @param {Player} player */
export const isPerson = (player) => player.kind === "person";

/**
 * How many plies an undo leaves: those before a person's last move, or between two engines all but
 * a round. Null if there is nothing to take back.
 * @param {Game} game
 */
export function pliesAfterUndo(game) {
  const plies = game.moves.length;
  if (!game.players.some(isPerson)) return plies > 0 ? Math.max(plies - 2, 0) : null;
  const isPersonsTurn = (/** @type {number} */ ply) => isPerson(game.players[seatAt(game, ply)]);
  return [plies - 1, plies - 2].find((ply) => ply >= 0 && isPersonsTurn(ply)) ?? null;
}

/**
 * How many plies there are once an undo is taken back.
 * @param {Game} game
 */
export function pliesAfterRedo(game) {
  const next = game.moves.length + 1;
  return isPerson(game.players[seatAt(game, next)]) ? next : next + 1;
}

/**
 * Whether a person has moved in it after so many plies, or two engines have. A move counts even
 * when taken back.
 * @param {Game} game
 * @param {number} plies
 */
function isPlayedAfter(game, plies) {
  return (pliesAfterUndo({ ...game, moves: allMovesOf(game) }) ?? -1) >= plies;
}

/**
 * Whether it holds anything that its player could miss. An engine's first move does not count, or
 * merely trying the other side would bury the previous game.
 * @param {Game} game
 */
export function isWorthKeeping(game) {
  const isSetUp = game.fen !== null && game.fen !== FREESTYLE_FEN;
  return !game.isCopy && (game.record !== null || isSetUp || isPlayedAfter(game, 0));
}

/**
 * Whether a game was cut from another, and has nothing of its own but an engine's reply.
 * @param {Game} game
 * @param {Game} whole
 */
export function addsNothingTo(game, whole) {
  if (game.cut?.id !== whole.id || isPlayedAfter(game, game.cut.plies)) return false;
  return sharedPlies(game.moves, whole.moves) >= game.cut.plies;
}

/** @param {Game} game Is a record, or a position from which nobody has moved. */
export const isImported = (game) => game.record !== null || allMovesOf(game).length === 0;

/**
 * @param {Game} game
 * @param {T.Position} position Its last.
 * @returns {{result: T.Side | "draw", reason: string} | null}
 */
export function endingOf(game, { result, reason }) {
  if (result !== "ongoing") return { result, reason };
  return game.resigned && { result: opponentOf(game.game, game.resigned), reason: "resignation" };
}

/**
 * The engine whose turn it is, with the settings that its kind takes.
 * @param {Game} game
 * @returns {T.Engine | null}
 */
export function engineOf(game) {
  const { kind, checkpoint, simulations, c_puct, think_ms, rung } = game.players[seatAt(game)];
  const { knowledge, record } = game;
  if (kind === "person" || record) return null;
  // A level was rated without the book.
  if (kind === "rung") return { kind, rung };
  if (kind === "ab") return { kind, think_ms, knowledge };
  if (kind === "net") return { kind, checkpoint, knowledge };
  return { kind, checkpoint, simulations, c_puct, knowledge };
}

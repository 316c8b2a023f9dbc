import * as api from "../api.js";
import { Latest, sleep } from "../async.js";
import { LOOKS } from "../games/index.js";
import { dismiss, notifyError } from "../notices.js";
import { preferences } from "../preferences.js";
import * as games from "./game.js";

/**
 * @import { Experience } from "./experience.js"
 * @import { Game, Player } from "./game.js"
 * @import { Saves } from "./saves.js"
 * @import { Position, Reply, Side } from "../types.js"
 * @typedef {"move" | "resign" | "undo" | "open" | "switch" | "players"} Cause
 */

/** An engine's move waits this long, so that the move before it can be seen and heard. */
const SHORTEST_TURN_MS = 450;

/**
 * The game being played, and the one before it.
 *
 * Every change goes one way: it cancels what is under way, has the server judge the new line, is
 * saved and announced, and then lets an engine move if it is its turn.
 */
export class Table {
  /** @type {Game | null} */
  previous = null;
  /**
   * How the last move was found, if an engine played it.
   * @type {Reply | null}
   */
  reply = null;
  isPaused = false;
  /** @type {(cause?: Cause) => void} */
  onChange = () => {};

  /** `game` with the changes that the server has yet to judge, which further changes build on. */
  #wanted;
  #work = new Latest((error) => this.#fail(error));
  #saves;
  #experience;

  /**
   * @param {Game} game One in which a person is to move.
   * @param {Position} position
   * @param {Saves} saves
   * @param {Experience} experience
   */
  constructor(game, position, saves, experience) {
    this.game = game;
    this.position = position;
    this.#wanted = game;
    this.#saves = saves;
    this.#experience = experience;
  }

  get ending() {
    return games.endingOf(this.game, this.position);
  }

  /** The engine whose turn it is, if any. */
  get engineToMove() {
    return this.ending ? null : games.engineOf(this.game.players[games.seatAt(this.game)]);
  }

  get isThinking() {
    return this.engineToMove !== null && !this.isPaused;
  }

  get awaitsPerson() {
    const wanted = this.#wanted;
    // A change of settings may be under way: clicking the board is what takes the focus from them.
    const isSameLine = wanted.id === this.game.id && wanted.moves === this.game.moves;
    const isOver = games.endingOf(wanted, this.position) !== null;
    return isSameLine && !isOver && games.isPerson(wanted.players[games.seatAt(wanted)]);
  }

  get canUndo() {
    return this.game.resigned !== null || games.pliesAfterUndo(this.game) !== null;
  }

  /** The side that would resign: the only person's, or between two people the mover's. */
  get resigner() {
    const { game, players } = this.game;
    const people = LOOKS[game].sides.filter((_, seat) => games.isPerson(players[seat]));
    if (this.ending || people.length === 0) return null;
    return people.length === 1 ? people[0] : this.position.side;
  }

  async recoverPrevious() {
    const recovered = await this.#saves.recover();
    this.previous ??= recovered;
    this.onChange();
  }

  /** @param {string} move A person's. */
  play(move) {
    if (!this.awaitsPerson) return;
    this.isPaused = false;
    this.#change("move", withMoves(this.#wanted, [...this.game.moves, move]));
  }

  undo() {
    const game = this.#wanted;
    const plies = game.resigned ? game.moves.length : games.pliesAfterUndo(game);
    if (plies === null) return;
    this.isPaused = !game.players.some(games.isPerson);
    this.#change("undo", withMoves(game, game.moves.slice(0, plies)));
  }

  /** @param {Side} side */
  resign(side) {
    if (!this.ending) this.#change("resign", { ...this.#wanted, resigned: side });
  }

  restart() {
    const game = this.#wanted;
    this.open(games.newGame(games.VARIANTS[games.variantOf(game)], game.players));
  }

  /**
   * Puts another game on the table. The one that it replaces becomes the previous game.
   * @param {Game} game
   * @param {{isPaused?: boolean}} [options]
   */
  open(game, { isPaused = false } = {}) {
    this.isPaused = isPaused;
    this.#change("open", game);
  }

  switchGames() {
    if (!this.previous) return;
    const { players, recorded_result } = this.previous;
    this.isPaused = !players.some(games.isPerson) || recorded_result !== "unknown";
    this.#change("switch", this.previous);
  }

  /** @param {Player[]} players */
  seat(players) {
    this.isPaused = false;
    this.#change("players", { ...this.#wanted, players });
  }

  /** @param {boolean} isPaused Whether engines wait. */
  setPaused(isPaused) {
    this.isPaused = isPaused;
    // A change under way will see to the engine itself.
    if (this.#wanted === this.game) this.#work.run((signal) => this.#letEngineMove(signal));
    this.onChange();
  }

  /**
   * @param {Cause} cause
   * @param {Game} game
   * @param {Reply | null} [reply]
   */
  #change(cause, game, reply = null) {
    this.#wanted = game;
    this.#work.run(async (signal) => {
      const position = await api.position(games.lineOf(game), signal);
      this.reply = reply;
      this.#accept(cause, game, position);
      await this.#letEngineMove(signal);
    });
  }

  /**
   * @param {Cause} cause
   * @param {Game} game
   * @param {Position} position
   */
  #accept(cause, game, position) {
    const isSwitch = game.id === this.previous?.id;
    if (isSwitch || (game.id !== this.game.id && games.isWorthKeeping(this.game))) {
      this.previous = this.game;
    }
    if (!games.endingOf(game, position)) game = this.#experience.forget(game);
    else if (cause === "move" || cause === "resign") game = this.#experience.learn(game);

    this.game = cause === "switch" ? game : this.#saves.write(game);
    this.#wanted = this.game;
    this.position = position;
    dismiss("error");
    this.onChange(cause);
  }

  /** @param {AbortSignal} signal */
  async #letEngineMove(signal) {
    const { game, engineToMove } = this;
    if (!engineToMove || this.isPaused) return;
    const engine = { ...engineToMove, knowledge: preferences.knowledge.isOn };
    const asked = api.move(games.lineOf(game), engine, game.seed, signal);
    const [reply] = await Promise.all([asked, sleep(SHORTEST_TURN_MS, signal)]);
    signal.throwIfAborted();
    this.#change("move", withMoves(game, [...game.moves, reply.move]), reply);
  }

  /** @param {Error} error */
  #fail(error) {
    this.#wanted = this.game;
    this.isPaused = true;
    notifyError(error);
    this.onChange();
  }
}

/**
 * @param {Game} game
 * @param {string[]} moves
 * @returns {Game}
 */
function withMoves(game, moves) {
  return { ...game, moves, resigned: null, recorded_result: "unknown" };
}

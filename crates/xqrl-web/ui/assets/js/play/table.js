import * as api from "../api.js";
import { Latest, sleep } from "../async.js";
import { LOOKS } from "../games/index.js";
import { notifyError } from "../notices.js";
import * as games from "./game.js";

/**
 * @import { Experience } from "./experience.js"
 * @import { Game } from "./game.js"
 * @import { Saves } from "./saves.js"
 * @import { Line, Position, Reply, Side } from "../types.js"
 * @typedef {"move" | "resign" | "undo" | "cut" | "open" | "setup"} Cause
 */

/** An engine's move waits this long, so that the move before it can be seen and heard. */
const SHORTEST_TURN_MS = 450;

/**
 * The game being played, and the one before it.
 *
 * Every change goes one way: it cancels what is under way, has the server judge the new line, is
 * saved and announced, and then lets an engine move if it is its turn. Only a person's move, a new
 * game or Continue ends a pause.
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
  /**
   * Where `game` was cut from a longer one, and what was on the table until then.
   * @type {{plies: number, whole: Game, previous: Game | null} | null}
   */
  #cut = null;
  #work = new Latest((error, signal) => this.#fail(error, signal));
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

  /** What the settings show and build on, so that a quick second change does not lose the first. */
  get wanted() {
    return this.#wanted;
  }

  get ending() {
    return games.endingOf(this.game, this.position);
  }

  /** The engine whose turn it is, if any. */
  get engineToMove() {
    return this.ending ? null : games.engineOf(this.game);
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
    return this.undoesCut || this.#pliesAfterUndo !== null;
  }

  /** Whether the next thing to undo is the cut that began this game. */
  get undoesCut() {
    const isOnCut = this.#cut !== null && this.#wanted.id === this.game.id;
    return isOnCut && (this.#pliesAfterUndo ?? -1) < Number(this.#cut?.plies);
  }

  get #pliesAfterUndo() {
    const game = this.#wanted;
    return game.resigned ? game.moves.length : games.pliesAfterUndo(game);
  }

  /** The side that would resign: the only person's, or between two people the mover's. */
  get resigner() {
    const { game, players, record } = this.game;
    const people = LOOKS[game].sides.filter((_, seat) => games.isPerson(players[seat]));
    if (this.ending || record || people.length === 0) return null;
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
    this.#change("move", games.withMoves(this.#wanted, [...this.game.moves, move]));
  }

  undo() {
    const [game, plies] = [this.#wanted, this.#pliesAfterUndo];
    if (this.#cut && this.undoesCut) {
      this.isPaused = true;
      this.#change("undo", this.#cut.whole);
    } else if (plies !== null) {
      this.isPaused = !game.players.some(games.isPerson);
      this.#change("undo", games.withMoves(game, game.moves.slice(0, plies)));
    }
  }

  /** @param {Line} line Is played on as a new game. This one is kept, and an undo returns to it. */
  playFrom(line) {
    this.isPaused = false;
    this.#change("cut", games.newGame(line, this.#wanted));
  }

  /** @param {Side} side */
  resign(side) {
    if (!this.ending) this.#change("resign", { ...this.#wanted, resigned: side });
  }

  restart() {
    const game = this.#wanted;
    this.open(games.newGame(games.VARIANTS[games.variantOf(game)], game));
  }

  /**
   * Puts another game on the table. The one that it replaces becomes the previous game.
   * @param {Game} game
   */
  open(game) {
    this.isPaused = false;
    this.#change("open", game);
  }

  /** @param {Game} game An earlier one. Looking at it must not change it, so its engines wait. */
  reopen(game) {
    this.isPaused = true;
    this.#change("open", game);
  }

  /** @param {Partial<Pick<Game, "players" | "knowledge">>} settings */
  setUp(settings) {
    // Another game may be on its way to the table, and must still be announced as one.
    const cause = this.#wanted.id === this.game.id ? "setup" : "open";
    this.#change(cause, { ...this.#wanted, ...settings });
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
    if (game.id !== this.game.id) this.#makeWayFor(cause, game);
    if (!games.endingOf(game, position)) game = this.#experience.forget(game);
    else if (cause === "move" || cause === "resign") game = this.#experience.learn(game);

    this.game = this.#saves.write(game);
    this.#wanted = this.game;
    this.position = position;
    this.onChange(cause);
  }

  /**
   * @param {Cause} cause
   * @param {Game} game
   */
  #makeWayFor(cause, game) {
    const { game: leaving, previous } = this;
    if (cause === "undo" && game.id === this.#cut?.whole.id) {
      this.#saves.remove(this.#experience.forget(leaving));
      this.previous = this.#cut.previous;
    } else if (game.id === previous?.id || games.isWorthKeeping(leaving)) {
      this.previous = leaving;
    }
    this.#cut = cause === "cut" ? { plies: game.moves.length, whole: leaving, previous } : null;
  }

  /** @param {AbortSignal} signal */
  async #letEngineMove(signal) {
    const { game, engineToMove } = this;
    if (!engineToMove || this.isPaused) return;
    const asked = api.move(games.lineOf(game), engineToMove, game.seed, signal);
    const [reply] = await Promise.all([asked, sleep(SHORTEST_TURN_MS, signal)]);
    signal.throwIfAborted();
    this.#change("move", games.withMoves(game, [...game.moves, reply.move]), reply);
  }

  /**
   * @param {Error} error
   * @param {AbortSignal} signal
   */
  #fail(error, signal) {
    this.#wanted = this.game;
    this.isPaused = true;
    notifyError(error, signal);
    this.onChange();
  }
}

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
 * @typedef {"move" | "resign" | "undo" | "redo" | "cut" | "open" | "setup"} Cause
 */

/** An engine's move waits this long, so that the move before it can be seen and heard. */
const SHORTEST_TURN_MS = 450;

/**
 * The game being played, and those before it.
 *
 * Every change goes one way: it cancels what is under way, has the server judge the new line, is
 * saved and announced, and then lets an engine move if it is its turn. Only a person's move, a new
 * game or Continue ends a pause.
 */
export class Table {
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
   * The games that have left the table, in that order.
   * @type {Game[]}
   */
  #left = [];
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

  get previous() {
    return this.#left.at(-1) ?? null;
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

  get canRedo() {
    return this.#wanted.undone !== undefined && !this.#wanted.resigned;
  }

  /** Whether the next thing to undo is the cut that began this game. */
  get undoesCut() {
    const { cut } = this.#wanted;
    if (!cut || (this.#pliesAfterUndo ?? -1) >= cut.plies) return false;
    return this.#saves.find(cut.id) !== null;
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
    if (recovered && !this.previous) this.#left.push(recovered);
    this.onChange();
  }

  /** @param {string} move A person's. */
  play(move) {
    if (!this.awaitsPerson) return;
    this.isPaused = false;
    this.#change("move", games.withMove(this.#wanted, move));
  }

  undo() {
    const [game, plies] = [this.#wanted, this.#pliesAfterUndo];
    const whole = game.cut && this.undoesCut && this.#saves.adopt(game.cut.id);
    if (whole) {
      this.isPaused = true;
      this.#change("undo", whole);
    } else if (plies !== null) {
      this.isPaused = !game.players.some(games.isPerson);
      this.#change("undo", games.withPlies(game, plies));
    }
  }

  /** @param {number} [plies] How far to bring the game. By default, one undo is taken back. */
  redo(plies = games.pliesAfterRedo(this.#wanted)) {
    if (!this.canRedo) return;
    this.isPaused = true;
    this.#change("redo", games.withPlies(this.#wanted, plies));
  }

  /** @param {Line} line Is played on as a new game. This one is kept, and an undo returns to it. */
  playFrom(line) {
    const cut = { id: this.game.id, plies: line.moves.length };
    this.isPaused = false;
    this.#change("cut", { ...games.newGame(line, this.#wanted), cut });
  }

  /** @param {Side} side */
  resign(side) {
    if (this.ending) return;
    this.#change("resign", { ...this.#wanted, resigned: side, isCopy: undefined });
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

  /**
   * Opens a game as it was last saved, here or in another tab. Looking at it must not change it, so
   * its engines wait.
   * @param {Game} game Is opened as it is if it has no save.
   */
  reopen(game) {
    if (game.id === this.#wanted.id && !this.#saves.isChangedElsewhere(game)) return;
    this.isPaused = true;
    this.#change("open", this.#saves.adopt(game.id) ?? game);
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
    const isPlayed = cause === "move" || cause === "resign" || (cause === "redo" && !game.isCopy);
    if (!games.endingOf(game, position)) game = this.#experience.forget(game);
    else if (isPlayed) game = this.#experience.learn(game);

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
    this.#left = this.#left.filter(({ id }) => id !== game.id);
    if (cause === "undo" && games.addsNothingTo(leaving, game)) {
      this.#saves.remove(this.#experience.forget(leaving));
    } else if (game.id === previous?.id || games.isWorthKeeping(leaving)) {
      this.#left.push(leaving);
    }
  }

  /** @param {AbortSignal} signal */
  async #letEngineMove(signal) {
    const { game, engineToMove } = this;
    if (!engineToMove || this.isPaused) return;
    const asked = api.move(games.lineOf(game), engineToMove, game.seed, signal);
    const [reply] = await Promise.all([asked, sleep(SHORTEST_TURN_MS, signal)]);
    signal.throwIfAborted();
    this.#change("move", games.withMove(game, reply.move), reply);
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

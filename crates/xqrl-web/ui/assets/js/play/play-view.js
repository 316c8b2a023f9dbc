import * as api from "../api.js";
import { Board } from "../board/board.js";
import { MoveInput } from "../board/move-input.js";
import { find, wireButton } from "../dom.js";
import { notifyError } from "../notices.js";
import { Actions } from "./actions.js";
import { AnalysisPanel } from "./analysis.js";
import { announceEnding, announceMove, endCelebration } from "./effects.js";
import { Experience } from "./experience.js";
import { ExportDialog } from "./export-dialog.js";
import { isPerson, lineOf, newGame } from "./game.js";
import { ImportDialog } from "./import-dialog.js";
import { MoveList } from "./move-list.js";
import { Review } from "./review.js";
import { Saves } from "./saves.js";
import { defaultPlayers, Setup } from "./setup.js";
import { Status } from "./status.js";
import { Table } from "./table.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Cause } from "./table.js"
 * @import { Checkpoint, Info, Line, RecordedResult } from "../types.js"
 */

/** The board and the panels around it, for playing and for analysing. */
export class PlayView {
  #element = find("#play", HTMLElement);
  #board = new Board(find("#board", HTMLElement));
  #isAnalysing = false;
  /** Whether the visitor has turned the board away from their own side. */
  #isTurned = false;
  #info;
  #table;
  #review;
  #input;
  #status;
  #actions;
  #moveList;
  #setup;
  #analysis;

  /**
   * Starts the visit's new game.
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   */
  static async start(info, checkpoints) {
    const checkpoint = checkpoints.suitable(info.game, info.defaults.checkpoint);
    const game = newGame({ game: info.game, moves: [] }, defaultPlayers(info, checkpoint));
    const position = await api.position(lineOf(game));
    const table = new Table(game, position, new Saves(), new Experience(info.has_experience));
    const view = new PlayView(table, info, checkpoints);
    table.recoverPrevious().catch(notifyError);
    return view;
  }

  /**
   * @param {Table} table
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   */
  constructor(table, info, checkpoints) {
    const render = () => this.render();
    this.#info = info;
    this.#table = table;
    this.#review = new Review(table, render);
    this.#status = new Status(checkpoints);
    this.#actions = new Actions(table, this.#review);
    this.#moveList = new MoveList(this.#review, render);
    this.#setup = new Setup(table, info, checkpoints);
    this.#analysis = new AnalysisPanel(this.#board, info, checkpoints, (move) => this.#play(move));
    this.#input = new MoveInput(this.#board, {
      onMove: (move) => this.#play(move),
      onMiss: (square) => this.#explainMiss(square),
    });
    table.onChange = (cause) => this.#onTableChange(cause);

    const importer = new ImportDialog(info.limits, (line, result) => this.openRecord(line, result));
    const exporter = new ExportDialog();
    wireButton("#import", () => importer.open(table.game.game));
    wireButton("#export", () => exporter.open(table.game, this.#shown.fen));
    wireButton("#flip", () => this.#flip());
  }

  /**
   * What each key does here.
   * @type {Record<string, () => void>}
   */
  keys = {
    u: () => this.#table.undo(),
    r: () => this.#table.restart(),
    f: () => this.#flip(),
    arrowleft: () => this.#review.step(-1),
    arrowright: () => this.#review.step(1),
    escape: () => {
      this.#input.cancel();
      this.#review.goTo(Infinity);
      endCelebration();
    },
  };

  /** @param {string} view The one that the page now shows. */
  show(view) {
    this.#element.hidden = view === "watch";
    this.#isAnalysing = view === "analyse";
    this.render();
  }

  /**
   * Opens a game that was played elsewhere. No engine adds to it until asked to.
   * @param {Line} line
   * @param {RecordedResult} result
   */
  openRecord(line, result) {
    const game = { ...this.#setup.gameFrom(line), recorded_result: result };
    this.#table.open(game, { isPaused: true });
  }

  /** @param {Checkpoint} net */
  challenge({ id, game }) {
    this.analyseWith(id);
    this.#table.open(newGame({ game, moves: [] }, defaultPlayers(this.#info, id)));
  }

  /** @param {string} checkpoint */
  analyseWith(checkpoint) {
    this.#analysis.use(checkpoint);
  }

  /** @param {Cause} [cause] */
  render(cause) {
    const table = this.#table;
    const { game } = table;
    const position = this.#shown;
    const ply = position.moves.length;
    const sitsSecond = !isPerson(game.players[0]) && isPerson(game.players[1]);
    // Stones have no home side, so a Renju board turns only when asked to.
    const isFlipped = this.#isTurned !== (sitsSecond && game.game === "xiangqi");

    this.#board.show(game.game, position, isFlipped);
    this.#input.allow(table.awaitsPerson && !this.#review.position ? position.legal : []);
    this.#status.render(table, this.#review.position);
    this.#actions.render(cause);
    this.#moveList.render(table, ply);
    this.#setup.render();
    this.#analysis.render(this.#isAnalysing ? { line: lineOf(game, ply), position } : null);
  }

  /** The position on the board. */
  get #shown() {
    return this.#review.position ?? this.#table.position;
  }

  /** @param {Cause} [cause] */
  #onTableChange(cause) {
    if (cause === "undo" || cause === "open" || cause === "switch") {
      this.#review.end();
      endCelebration();
    }
    this.render(cause);

    const { game, position, ending } = this.#table;
    if (this.#element.hidden) return;
    if (cause === "move" && !this.#review.position) announceMove(this.#board, position);
    if (ending && (cause === "move" || cause === "resign")) announceEnding(game, ending.result);
  }

  /** @param {string} move */
  #play(move) {
    if (!this.#review.position) this.#table.play(move);
  }

  /** @param {string} square */
  #explainMiss(square) {
    const foul = this.#shown.forbidden?.[square];
    if (foul) this.#status.explainFoul(square, foul);
  }

  #flip() {
    this.#isTurned = !this.#isTurned;
    this.render();
  }
}

import * as api from "../api.js";
import { Board } from "../board/board.js";
import { KeyCursor } from "../board/key-cursor.js";
import { MoveInput } from "../board/move-input.js";
import { find, wireButton } from "../dom.js";
import { endRepeat } from "../keyboard.js";
import { notifyError } from "../notices.js";
import { preferences } from "../preferences.js";
import { Actions } from "./actions.js";
import { AnalysisPanel } from "./analysis.js";
import { announceEnding, announceMove, endCelebration } from "./effects.js";
import { against, Engines } from "./engines.js";
import { Experience } from "./experience.js";
import { ExportDialog } from "./export-dialog.js";
import { isPerson, lineOf, newGame, VARIANTS } from "./game.js";
import { GameReview } from "./game-review.js";
import { ImportDialog } from "./import-dialog.js";
import { MoveList } from "./move-list.js";
import { Saves } from "./saves.js";
import { SavesDialog } from "./saves-dialog.js";
import { Setup } from "./setup.js";
import { Status } from "./status.js";
import { Table } from "./table.js";
import { Viewpoint } from "./viewpoint.js";
import { resultOf } from "./wording.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Cause } from "./table.js"
 * @import { Checkpoint, Info, Line, Recorded } from "../types.js"
 */

/** The board and the panels around it, for playing and for analysing. */
export class PlayView {
  #element = find("#play", HTMLElement);
  #board = new Board(find("#board", HTMLElement));
  #isAnalysing = false;
  /** Whether the visitor has turned the board away from their own side. */
  #isTurned = false;
  /**
   * Where to look once the game with this id is on the table.
   * @type {{id: string, ply: number} | null}
   */
  #landing = null;
  #table;
  #engines;
  #viewpoint;
  #input;
  #cursor;
  #status;
  #actions;
  #moveList;
  #setup;
  #analysis;
  #review;

  /**
   * Starts the visit's new game.
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   */
  static async start(info, checkpoints) {
    const engines = new Engines(info, checkpoints);
    const players = against(engines.usual(info.game));
    const game = newGame(VARIANTS[info.game], { players, knowledge: preferences.knowledge.isOn });
    const position = await api.position(lineOf(game));
    const saves = new Saves();
    const table = new Table(game, position, saves, new Experience(info.has_experience));
    const view = new PlayView(table, info, checkpoints, engines);
    const savesDialog = new SavesDialog(table, saves, checkpoints);
    wireButton("#saved", () => savesDialog.open());
    table.recoverPrevious().catch((error) => notifyError(error, "saves"));
    return view;
  }

  /**
   * @param {Table} table
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   * @param {Engines} engines
   */
  constructor(table, info, checkpoints, engines) {
    const render = () => this.render();
    const viewpoint = new Viewpoint(table, render);
    this.#table = table;
    this.#engines = engines;
    this.#viewpoint = viewpoint;
    this.#status = new Status(checkpoints);
    this.#actions = new Actions(table, viewpoint);
    this.#moveList = new MoveList(viewpoint, render);
    this.#setup = new Setup(table, info, checkpoints, engines);
    this.#analysis = new AnalysisPanel(this.#board, info, checkpoints, (move) => this.#play(move));
    this.#review = new GameReview(viewpoint, () => this.#renderJudged());
    this.#input = new MoveInput(this.#board, {
      onMove: (move) => this.#play(move),
      onMiss: (square) => this.#explainMiss(square),
    });
    this.#cursor = new KeyCursor(this.#board, (square) => this.#input.press(square));
    table.onChange = (cause) => this.#onTableChange(cause);

    const importer = new ImportDialog(info.limits, (line, record) => this.openRecord(line, record));
    const exporter = new ExportDialog();
    wireButton("#import", () => importer.open(table.game.game));
    wireButton("#export", () => exporter.open(table.game, viewpoint.shown.fen));
    wireButton("#flip", () => this.#flip());
  }

  /**
   * What each key does here.
   * @type {Record<string, () => void>}
   */
  keys = {
    u: () => {
      // A key that is held down must not go on to unwind the game that comes back.
      if (this.#table.undoesCut) endRepeat();
      this.#table.undo();
    },
    r: () => this.#table.restart(),
    f: () => this.#flip(),
    n: () => this.#review.goToNextMistake(),
    enter: () => this.#cursor.start(),
    arrowleft: () => this.#viewpoint.step(-1),
    arrowright: () => this.#viewpoint.step(1),
    escape: () => {
      this.#input.cancel();
      this.#cursor.stop();
      this.#viewpoint.goTo(Infinity);
      endCelebration();
    },
  };

  /** @param {string} view The one that the page now shows. */
  show(view) {
    const wasAnalysing = this.#isAnalysing;
    this.#element.hidden = view === "watch";
    this.#element.dataset.view = view;
    this.#isAnalysing = view === "analyse";
    if (!wasAnalysing) this.#leaveTheEnd();
    this.render();
  }

  /**
   * Opens a game that was played elsewhere. A bare position has nothing to preserve, and opens as
   * a paused game.
   * @param {Line} line
   * @param {Recorded} record
   * @param {number} [ply] The one to look at, if not the last.
   */
  openRecord(line, record, ply = Infinity) {
    const isBare = line.moves.length + record.tags.length === 0 && record.result === "unknown";
    const game = { ...this.#setup.gameFrom(line), record: isBare ? null : record };
    this.#landing = { id: game.id, ply };
    this.#table.reopen(game);
  }

  /** @param {Checkpoint} net Plays by its own rules, and with no book or prior to choose for it. */
  challenge({ id, game, freestyle }) {
    const players = against({ ...this.#engines.usual(game), kind: "mcts", checkpoint: id });
    this.analyseWith(id);
    this.#table.open(
      newGame(VARIANTS[freestyle ? "freestyle" : game], { players, knowledge: false }),
    );
  }

  /** @param {string} checkpoint */
  analyseWith(checkpoint) {
    this.#analysis.use(checkpoint);
  }

  render() {
    const table = this.#table;
    const { game } = table;
    const { shown, line, position: looked } = this.#viewpoint;
    const sitsSecond = !isPerson(game.players[0]) && isPerson(game.players[1]);
    // Stones have no home side, so a Renju board turns only when asked to.
    const isFlipped = this.#isTurned !== (sitsSecond && game.game === "xiangqi");
    const mayExplore = this.#isAnalysing && (looked !== null || !table.isThinking);

    this.#board.show(game.game, shown, isFlipped);
    this.#input.allow(this.#isPlaying || mayExplore ? shown.legal : []);
    this.#cursor.render();
    this.#status.render(table, this.#viewpoint);
    this.#actions.render();
    this.#setup.render();
    this.#analysis.render(this.#isAnalysing ? { line, position: shown } : null);
    this.#renderJudged();
  }

  #renderJudged() {
    this.#review.render(this.#table.game, this.#isAnalysing);
    this.#moveList.render(this.#table, this.#review.judgements);
  }

  /** Whether a move goes into the game. In the analysis, any other begins a variation. */
  get #isPlaying() {
    const { awaitsPerson, game } = this.#table;
    return awaitsPerson && !this.#viewpoint.position && !(this.#isAnalysing && game.record);
  }

  /** A finished game has nothing to analyse at its end, so the analysis opens before it. */
  #leaveTheEnd() {
    const { game, wanted, position } = this.#table;
    const isAtEnd = this.#viewpoint.isFollowing && resultOf(game, position) !== undefined;
    if (this.#isAnalysing && isAtEnd && game.id === wanted.id) this.#viewpoint.step(-1);
  }

  /** @param {Cause} [cause] */
  #onTableChange(cause) {
    const { game, position, ending } = this.#table;
    this.#viewpoint.follow(cause);
    if (cause === "undo" || cause === "cut" || cause === "open") endCelebration();
    if (cause === "open") {
      if (this.#landing?.id === game.id) this.#viewpoint.goTo(this.#landing.ply);
      this.#landing = null;
      this.#leaveTheEnd();
    }
    this.render();

    if (this.#element.hidden) return;
    if (cause === "move" && !this.#viewpoint.position) announceMove(this.#board, position);
    if (ending && (cause === "move" || cause === "resign")) announceEnding(game, ending.result);
  }

  /** @param {string} move */
  #play(move) {
    if (this.#isPlaying) this.#table.play(move);
    else if (this.#isAnalysing) this.#viewpoint.explore([...this.#viewpoint.shown.moves, move]);
  }

  /** @param {string} square */
  #explainMiss(square) {
    const foul = this.#viewpoint.shown.forbidden?.[square];
    if (foul) this.#status.explainFoul(square, foul);
  }

  #flip() {
    this.#isTurned = !this.#isTurned;
    this.render();
  }
}

import * as api from "../api.js";
import { Latest, sleep } from "../async.js";
import { find, html, readNumber, rebuild, setText } from "../dom.js";
import { preferences } from "../preferences.js";
import { formatTime, t, term } from "../text/language.js";

/**
 * @import { Board } from "../board/board.js"
 * @import { Checkpoints } from "../checkpoints.js"
 * @import * as T from "../types.js"
 */

const ARROWS = 5;
const POLL_MS = 2000;

/** What a net makes of the position on the board: arrows there, and figures in a panel. */
export class AnalysisPanel {
  #panel = find("#analysis", HTMLElement);
  #findings = find("#findings", HTMLElement);
  #weights = find("#analysis-weights", HTMLElement);
  #checkpoint = find("#analysis-checkpoint", HTMLSelectElement);
  #simulations = find("#analysis-simulations", HTMLInputElement);
  #cPuct = find("#analysis-c-puct", HTMLInputElement);
  /**
   * The line being analysed, which is null while the panel is closed.
   * @type {{line: T.Line, position: T.Position} | null}
   */
  #subject = null;
  /** The last request, so that the same is not sent twice. */
  #asked = "";
  /** @type {T.Analysis | Error | null} */
  #answer = null;
  /**
   * When the net that gave the answer was written.
   * @type {number | null}
   */
  #modified = null;
  #work = new Latest((error) => this.#showAnswer(error));
  #search;
  #board;
  #checkpoints;

  /**
   * @param {Board} board
   * @param {T.Info} info
   * @param {Checkpoints} checkpoints
   * @param {(move: string) => void} onChoose
   */
  constructor(board, { defaults, limits }, checkpoints, onChoose) {
    this.#board = board;
    this.#checkpoints = checkpoints;
    this.#search = preferences.analysis.read(defaults);
    this.#simulations.max = String(limits.simulations);
    this.#simulations.value = String(this.#search.simulations);
    this.#cPuct.value = String(this.#search.c_puct);

    this.#panel.addEventListener("change", () => {
      this.#search = {
        checkpoint: this.#checkpoint.value,
        simulations: readNumber(this.#simulations, defaults.simulations),
        c_puct: readNumber(this.#cPuct, defaults.c_puct),
      };
      preferences.analysis.write(this.#search, defaults);
      this.#update();
    });
    this.#findings.addEventListener("click", ({ target }) => {
      const button = target instanceof Element && target.closest("tr")?.querySelector("button");
      if (button) onChoose(button.value);
    });
  }

  /** @param {string} checkpoint */
  use(checkpoint) {
    this.#search.checkpoint = checkpoint;
  }

  /** @param {{line: T.Line, position: T.Position} | null} subject */
  render(subject) {
    this.#subject = subject;
    this.#panel.hidden = !subject;
    this.#update();
  }

  #update() {
    if (!this.#subject || this.#subject.position.result !== "ongoing") {
      this.#work.cancel();
      this.#asked = "";
      this.#showAnswer(this.#subject && new Error(t("analysis.over")));
      return;
    }
    const { line } = this.#subject;
    const checkpoint = this.#checkpoints.suitable(line.game, this.#search.checkpoint);
    this.#checkpoints.offer(this.#checkpoint, line.game, checkpoint);

    const search = { ...this.#search, checkpoint };
    const request = JSON.stringify([line, search]);
    if (request !== this.#asked) {
      this.#asked = request;
      this.#answer = null;
      this.#work.run((signal) => this.#follow(line, search, signal));
    }
    this.#showAnswer(this.#answer);
  }

  /**
   * Analyses, and again whenever training has rewritten the net. Each answer is awaited first, as
   * a fast run writes `last` more often than a search can finish.
   * @param {T.Line} line
   * @param {T.Info["defaults"]} search
   * @param {AbortSignal} signal
   */
  async #follow(line, search, signal) {
    const modifiedNow = () => this.#checkpoints.modified(search.checkpoint);
    for (;;) {
      const modified = modifiedNow();
      const answer = await api.analyse(line, search, signal);
      this.#modified = modified;
      this.#showAnswer(answer);
      if (modified === null) return;
      do {
        await sleep(POLL_MS, signal);
        if (!document.hidden) await this.#checkpoints.refresh(signal);
      } while (modifiedNow() === modified);
      // The net may have gone, and then another takes over.
      this.#update();
      signal.throwIfAborted();
    }
  }

  /** @param {T.Analysis | Error | null} answer */
  #showAnswer(answer) {
    this.#answer = answer;
    this.#board.showArrows(answer && "moves" in answer ? worthAnArrow(answer.moves) : []);
    // The last figures stay, dimmed, so that the panel does not jump at every move.
    this.#findings.inert = answer === null;
    if (!answer || !this.#subject) return;
    const modified = answer instanceof Error ? null : this.#modified;
    setText(this.#weights, modified === null ? "" : formatTime(1000 * modified));
    const { side } = this.#subject.position;
    rebuild(this.#findings, [String(answer), answer, side, preferences.iccs.isOn], () =>
      answer instanceof Error
        ? [html("p", { class: "empty" }, answer.message)]
        : findings(answer, side),
    );
  }
}

/**
 * The policy's first choices, and the most visited move if that is not among them.
 * @param {T.Candidate[]} moves
 */
function worthAnArrow(moves) {
  const favourite = mostVisited(moves);
  return moves.filter(
    (move, rank) => (rank < ARROWS && move.policy >= 0.005) || move === favourite,
  );
}

/** @param {T.Candidate[]} moves */
function mostVisited(moves) {
  return moves.reduce((best, move) => (move.visits > best.visits ? move : best), moves[0]);
}

/**
 * @param {T.Analysis} analysis
 * @param {T.Side} side
 */
function findings({ value, search_value, moves }, side) {
  const allVisits = moves.reduce((sum, { visits }) => sum + visits, 0);
  const titles = [t("analysis.move"), t("analysis.policy"), t("analysis.visits")];
  const rows = moves.map(({ move, notation, policy, visits }) => {
    const button = html("button", { value: move }, preferences.iccs.isOn ? move : notation);
    const chance = barCell(policy, `${(100 * policy).toFixed(1)}%`);
    const visited = allVisits > 0 ? barCell(visits / allVisits, String(visits)) : barCell(0, "–");
    return html("tr", {}, html("th", {}, button), chance, visited);
  });
  const head = html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", {}, title))));
  return [
    gauge(t("analysis.value", { side: term("side", side) }), value),
    ...(search_value === null ? [] : [gauge(t("analysis.searchValue"), search_value)]),
    html("div", { class: "candidates" }, html("table", {}, head, html("tbody", {}, ...rows))),
  ];
}

/**
 * @param {number} share
 * @param {string} text
 */
function barCell(share, text) {
  const cell = html("td", {}, text);
  cell.style.setProperty("--share", String(share));
  return cell;
}

/**
 * @param {string} title
 * @param {number} value From -1 to 1.
 */
function gauge(title, value) {
  const bar = html("i");
  bar.style.setProperty("--share", String((value + 1) / 2));
  const figure = `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
  return html("p", { class: "gauge" }, title, html("b", {}, figure), bar);
}

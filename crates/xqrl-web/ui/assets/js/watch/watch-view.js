import * as api from "../api.js";
import { Latest, sleep } from "../async.js";
import { find, rebuild, setText, wireButton } from "../dom.js";
import { dismiss, notify, notifyError } from "../notices.js";
import { t } from "../text/language.js";
import { Chart } from "./chart.js";
import { plotsOf } from "./plots.js";
import { Reader } from "./reader.js";
import { Replay } from "./replay.js";
import { RunPicker } from "./run-picker.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Axis, Checkpoint, Info, SelfPlayGame } from "../types.js"
 */

/**
 * @typedef {object} Listener
 * @property {(net: Checkpoint) => void} onChallenge
 * @property {(game: SelfPlayGame, ply: number, net: Checkpoint | undefined) => void} onAnalyse
 */

const POLL_MS = 1500;

/** Training as it goes. It asks the server for news only while it can be seen. */
export class WatchView {
  #element = find("#watch", HTMLElement);
  #empty = find("#no-runs", HTMLElement);
  #content = find("#watched", HTMLElement);
  #grid = find("#charts", HTMLElement);
  #axis = find("#axis", HTMLSelectElement);
  #log = find("#log", HTMLElement);
  #picker = new RunPicker(() => this.#follow());
  #reader = new Reader(() => this.#readOut());
  #polling = new Latest(notifyError);
  #leaving = new Latest(notifyError);
  /** @type {Map<string, Chart>} */
  #charts = new Map();
  /** What the charts were last drawn from. */
  #drawnFrom = "";
  /** The run whose log and games are shown. A folder can come to hold another. */
  #detailed = "";
  #replay;
  #hasRuns;

  /**
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   * @param {Listener} listener
   */
  constructor(info, checkpoints, { onChallenge, onAnalyse }) {
    /** @param {(net: Checkpoint | undefined, signal: AbortSignal) => void} use */
    const withNewestNet = (use) =>
      this.#leaving.run(async (signal) => {
        await checkpoints.refresh(signal);
        use(checkpoints.newestOf(this.#picker.focused?.id ?? ""), signal);
      });
    this.#hasRuns = info.has_runs;
    this.#replay = new Replay((game, ply) => withNewestNet((net) => onAnalyse(game, ply, net)));
    wireButton("#play-newest", () =>
      withNewestNet((net, signal) =>
        net ? onChallenge(net) : notify(signal, "watch.noCheckpoint"),
      ),
    );
    this.#axis.addEventListener("change", () => this.render());
    document.addEventListener("visibilitychange", () => this.#follow());
  }

  /** @param {string} view The one that the page now shows. */
  show(view) {
    this.#element.hidden = view !== "watch";
    this.#follow();
  }

  render() {
    const { focused } = this.#picker;
    setText(this.#empty, t(this.#hasRuns ? "watch.noRuns" : "watch.noFolder"));
    this.#empty.hidden = Boolean(focused);
    this.#content.hidden = !focused;
    const detailed = JSON.stringify([focused?.id, focused?.identity]);
    if (detailed !== this.#detailed) {
      this.#detailed = detailed;
      this.#showLog("");
      this.#replay.clear();
    }
    this.#picker.render();
    this.#replay.render();
    this.#drawCharts();
  }

  /** Starts polling afresh, or stops it. */
  #follow() {
    this.#leaving.cancel();
    this.render();
    if (this.#element.hidden || document.hidden || !this.#hasRuns) {
      this.#polling.cancel();
      this.#reader.stop();
      this.#replay.pause();
      return;
    }
    this.#polling.run(async (signal) => {
      for (;;) {
        try {
          await this.#poll(signal);
          dismiss(signal);
        } catch (error) {
          signal.throwIfAborted();
          // A run that is being archived or replaced fails for a moment, so keep asking.
          notifyError(/** @type {Error} */ (error), signal);
        }
        await sleep(POLL_MS, signal);
      }
    });
  }

  /** @param {AbortSignal} signal */
  async #poll(signal) {
    this.#picker.offer(await api.runs(signal));
    const { overlays, focused } = this.#picker;
    try {
      await Promise.all(overlays.map(({ history }) => history.catchUp(signal)));
    } finally {
      this.render();
    }
    if (!focused) return;
    this.#showLog(await api.log(focused.id, signal));
    this.#replay.offer(await api.games(focused.id, signal));
  }

  #drawCharts() {
    const { overlays } = this.#picker;
    const axis = /** @type {Axis} */ (this.#axis.value);
    const histories = overlays.map(({ history }) => history);
    this.#reader.follow(histories, axis);
    const revisions = histories.map(({ run, metrics }) => [run, metrics.revision]);
    const source = JSON.stringify([revisions, axis, document.documentElement.lang]);
    if (source === this.#drawnFrom) return;
    this.#drawnFrom = source;

    const plots = plotsOf(overlays, axis);
    const starts = plots.flatMap(({ curves }) => curves.map(({ points }) => points[0].x));
    const span = [Math.min(...starts), Math.max(...histories.map((history) => history.end(axis)))];
    const before = this.#charts;
    this.#charts = new Map();
    for (const plot of plots) {
      const chart = before.get(plot.id) ?? new Chart((x) => this.#reader.pointAt(x));
      chart.draw(plot, axis, span);
      this.#charts.set(plot.id, chart);
    }
    rebuild(this.#grid, [...this.#charts.keys()], () =>
      Array.from(this.#charts.values(), ({ element }) => element),
    );
    this.#readOut();
  }

  #readOut() {
    for (const chart of this.#charts.values()) chart.readOut(this.#reader.reading);
  }

  /** @param {string} text Is followed to its end, unless the visitor has scrolled up to read. */
  #showLog(text) {
    const log = this.#log;
    const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
    setText(log, text);
    if (isAtEnd) log.scrollTop = log.scrollHeight;
  }
}

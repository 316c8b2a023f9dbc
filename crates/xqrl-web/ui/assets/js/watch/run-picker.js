import { find, html, rebuild, setOptions } from "../dom.js";
import { t } from "../text/language.js";
import { colourClass } from "./chart.js";
import { History } from "./history.js";
import { nameOf } from "./plots.js";

/**
 * @import { Overlay } from "./plots.js"
 * @import { Run } from "../types.js"
 */

/** Which runs are on the charts, and which one's log and games are shown. */
export class RunPicker {
  #chips = find("#runs", HTMLElement);
  #focus = find("#focused-run", HTMLSelectElement);
  /** @type {Run[]} */
  #runs = [];
  /**
   * Every run seen, by id. Each keeps its colour and its rows while it is off the charts.
   * @type {Map<string, Overlay>}
   */
  #known = new Map();
  /** @type {Set<string>} */
  #charted = new Set();
  /** @type {string | undefined} */
  #focusedId;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#chips.addEventListener("change", ({ target }) => {
      if (!(target instanceof HTMLInputElement)) return;
      if (target.checked) this.#charted.add(target.value);
      else this.#charted.delete(target.value);
      if (!this.#charted.has(this.#focusedId ?? "")) {
        this.#focusedId = [...this.#charted].pop() ?? this.#focusedId;
      }
      onChange();
    });
    this.#focus.addEventListener("change", () => {
      this.#focusedId = this.#focus.value;
      onChange();
    });
  }

  get overlays() {
    const charted = this.#runs.filter(({ id }) => this.#charted.has(id));
    return charted.flatMap(({ id }) => this.#known.get(id) ?? []);
  }

  /**
   * A folder is without a run while one is archived for the next, and another stands in until then.
   * @returns {Run | undefined}
   */
  get focused() {
    return this.#runs.find(({ id }) => id === this.#focusedId) ?? this.#runs[0];
  }

  /** @param {Run[]} runs Newest first. */
  offer(runs) {
    // Two runs in training take turns at being the newest, and must not keep changing places.
    this.#runs = [...runs].sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
    for (const run of runs) {
      const known = this.#known.get(run.id);
      const colour = known?.colour ?? this.#known.size;
      if (known?.history.run.identity === run.identity) known.history.run = run;
      else this.#known.set(run.id, { history: new History(run), colour });
    }
    if (this.#focusedId === undefined && runs.length > 0) {
      this.#focusedId = runs[0].id;
      this.#charted.add(runs[0].id);
    }
  }

  render() {
    rebuild(this.#chips, this.#runs, () => this.#runs.map((run) => this.#chip(run)));
    for (const box of this.#chips.querySelectorAll("input")) {
      box.checked = this.#charted.has(box.value);
    }
    /** @type {[string, string][]} */
    const options = this.#runs.map((run) => [run.id, nameOf(run)]);
    setOptions(this.#focus, options, this.focused?.id ?? "");
  }

  /** @param {Run} run */
  #chip(run) {
    const colour = colourClass(this.#known.get(run.id)?.colour ?? 0);
    const box = html("input", { type: "checkbox", value: run.id });
    const kind = html(
      "small",
      {},
      `${t(`game.${run.freestyle ? "freestyle" : run.game}`)} · ${run.kind.toUpperCase()}`,
    );
    return html("label", { class: `row chip ${colour}` }, box, html("b", {}, nameOf(run)), kind);
  }
}

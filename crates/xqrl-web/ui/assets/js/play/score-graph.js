import { rebuild, svg } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { term } from "../text/language.js";

/** @import { GameName, Judgement } from "../types.js" */

const [WIDTH, HEIGHT, MARGIN] = [280, 84, 6];
/** A click this near to a marked move means that move: a fingertip covers several. */
const REACH = 6;

/** The first side's expected score through a game. A click goes to the move under it. */
export class ScoreGraph {
  /** @type {(Judgement | null | undefined)[]} */
  #judgements = [];
  #drawing;

  /**
   * @param {SVGSVGElement} drawing
   * @param {(ply: number) => void} onChoose
   */
  constructor(drawing, onChoose) {
    this.#drawing = drawing;
    drawing.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
    drawing.addEventListener("click", ({ clientX }) => {
      const { left, width } = drawing.getBoundingClientRect();
      onChoose(this.#plyAt(((clientX - left) / width) * WIDTH));
    });
  }

  /**
   * @param {GameName} game
   * @param {(Judgement | null | undefined)[]} judgements By move.
   * @param {number} ply The one to point at.
   */
  draw(game, judgements, ply) {
    this.#judgements = judgements;
    this.#drawing.setAttribute("aria-valuemax", String(judgements.length));
    this.#drawing.setAttribute("aria-valuenow", String(ply));
    const [first, second] = LOOKS[game].sides.map((side) => term("side", side));
    rebuild(this.#drawing, [game, judgements, ply], () => [
      svg("path", { class: "level", d: `M0 ${yOf(0.5)}H${WIDTH}` }),
      svg("text", { x: MARGIN, y: 14 }, first),
      svg("text", { x: MARGIN, y: HEIGHT - 7 }, second),
      ...this.#curve(),
      svg("path", { class: "rule", d: `M${this.#xOf(ply)} 0V${HEIGHT}` }),
      ...this.#marked.map(({ ply: at, after, mark }) =>
        svg("circle", { class: String(mark), cx: this.#xOf(at), cy: yOf(after), r: 3.5 }),
      ),
    ]);
  }

  get #marked() {
    return this.#judgements.flatMap((it) => (it?.mark ? [it] : []));
  }

  /** A stroke for each judged move, so that nothing is drawn over those still to come. */
  #curve() {
    const strokes = this.#judgements.flatMap((it, at) => {
      if (!it) return [];
      const from = this.#judgements[at - 1]?.after ?? it.before;
      return [`M${this.#xOf(at)} ${yOf(from)}L${this.#xOf(at + 1)} ${yOf(it.after)}`];
    });
    const back = this.#xOf(0) - this.#xOf(1);
    const areas = strokes.map((stroke) => `${stroke}V${yOf(0.5)}h${back}Z`);
    return [
      svg("path", { class: "band", d: areas.join("") }),
      svg("path", { class: "curve", d: strokes.join("") }),
    ];
  }

  /** @param {number} ply */
  #xOf(ply) {
    return MARGIN + ((WIDTH - 2 * MARGIN) * ply) / (this.#judgements.length || 1);
  }

  /** @param {number} x */
  #plyAt(x) {
    const gap = (/** @type {number} */ ply) => Math.abs(this.#xOf(ply) - x);
    const near = this.#marked.map(({ ply }) => ply).filter((ply) => gap(ply) <= REACH);
    const plies = near.length > 0 ? near : [0, ...this.#judgements.map((_, at) => at + 1)];
    return plies.reduce((best, ply) => (gap(ply) < gap(best) ? ply : best));
  }
}

/** @param {number} score */
const yOf = (score) => MARGIN + (HEIGHT - 2 * MARGIN) * (1 - score);

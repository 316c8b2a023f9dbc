import { html, svg } from "../dom.js";
import { formatCount, formatFigure, formatShare, Scale } from "./scale.js";

/**
 * @import { Point } from "./series.js"
 * @typedef {{name: string, colour: number, dash: number, points: Point[]}} Curve
 * @typedef {{id: string, title: string, isShare: boolean, curves: Curve[]}} Plot
 */

const [WIDTH, HEIGHT] = [320, 160];
const [LEFT, RIGHT, TOP, BOTTOM] = [46, WIDTH - 14, 10, HEIGHT - 24];
const COLOURS = 8;
const DASHES = ["none", "6 3", "1.5 3", "9 3 1.5 3", "3 6"];

/** @param {number} index */
export const colourClass = (index) => `colour-${index % COLOURS}`;

/** A line chart. Its legend gives the latest values, or those under the pointer. */
export class Chart {
  #title = html("h3");
  #readAt = html("span");
  #drawing = svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" });
  #cursor = svg("g", { class: "cursor" });
  #legend = html("ul", { class: "legend" });
  #caption = html("figcaption", {}, this.#title, this.#readAt);
  element = html("figure", { class: "card chart" }, this.#caption, this.#drawing, this.#legend);
  /** @type {{plot: Plot, across: Scale, up: Scale} | undefined} */
  #drawn;
  /** The pointer's place in the drawing. Without one, the nearest points are the latest. */
  #pointerX = WIDTH;

  constructor() {
    this.#drawing.addEventListener("pointermove", ({ clientX }) => {
      const { left, width } = this.#drawing.getBoundingClientRect();
      this.#readOut(((clientX - left) / width) * WIDTH);
    });
    this.#drawing.addEventListener("pointerleave", () => this.#readOut(WIDTH));
  }

  /** @param {Plot} plot With at least one point in each curve. */
  draw(plot) {
    const points = plot.curves.flatMap((curve) => curve.points);
    const [xs, ys] = [points.map(({ x }) => x), points.flatMap(({ low, high }) => [low, high])];
    const across = new Scale(xs, LEFT, RIGHT);
    const up = new Scale(plot.isShare ? [0, 1] : ys, BOTTOM, TOP);
    this.#drawn = { plot, across, up };

    this.element.dataset.chart = plot.id;
    this.#title.textContent = plot.title;
    this.#drawing.setAttribute("aria-label", plot.title);
    const grid = axes(across, up, formatOf(plot));
    const bands = plot.curves.map((curve) => band(curve, across, up));
    const lines = plot.curves.map((curve) =>
      svg("polyline", { ...strokeOf(curve), points: pixelsOf(curve.points, across, up) }),
    );
    this.#drawing.replaceChildren(...grid, ...bands, ...lines, this.#cursor);
    this.#readOut(this.#pointerX);
  }

  /** @param {number} pointerX */
  #readOut(pointerX) {
    this.#pointerX = pointerX;
    if (!this.#drawn) return;
    const { plot, across, up } = this.#drawn;
    const gap = (/** @type {Point} */ { x }) => Math.abs(across.pixelOf(x) - pointerX);
    const nearest = (/** @type {Point[]} */ points) =>
      points.reduce((best, point) => (gap(point) <= gap(best) ? point : best));
    const readings = plot.curves.map((curve) => ({ curve, ...nearest(curve.points) }));

    this.#readAt.textContent = `@ ${formatCount(nearest(readings).x)}`;
    const dots = readings.map(({ curve, x, y }) => {
      const centre = { cx: across.pixelOf(x), cy: up.pixelOf(y) };
      return svg("circle", { class: colourClass(curve.colour), ...centre, r: 3 });
    });
    this.#cursor.replaceChildren(...dots);
    const entries = readings.map(({ curve, y }) => {
      const sample = svg("polyline", { ...strokeOf(curve), points: "0,3 18,3" });
      const figure = html("b", {}, formatOf(plot)(y));
      const key = svg("svg", { viewBox: "0 0 18 6" }, sample);
      return html("li", { class: "row" }, key, curve.name, figure);
    });
    this.#legend.replaceChildren(...entries);
  }
}

/** @param {Plot} plot */
const formatOf = (plot) => (plot.isShare ? formatShare : formatFigure);

/** @param {Curve} curve */
const strokeOf = ({ colour, dash }) => ({
  class: `curve ${colourClass(colour)}`,
  "stroke-dasharray": DASHES[dash % DASHES.length],
});

/**
 * @param {{x: number, y: number}[]} points
 * @param {Scale} across
 * @param {Scale} up
 */
function pixelsOf(points, across, up) {
  const pixels = points.map(({ x, y }) => [across.pixelOf(x), up.pixelOf(y)]);
  return pixels.map((pair) => pair.map((pixel) => pixel.toFixed(1))).join(" ");
}

/**
 * The range of the rows that each of a curve's points stands for.
 * @param {Curve} curve
 * @param {Scale} across
 * @param {Scale} up
 */
function band({ points, colour }, across, up) {
  const highs = points.map(({ x, high }) => ({ x, y: high }));
  const lows = points.map(({ x, low }) => ({ x, y: low })).reverse();
  const outline = pixelsOf([...highs, ...lows], across, up);
  return svg("polygon", { class: `band ${colourClass(colour)}`, points: outline });
}

/**
 * @param {Scale} across
 * @param {Scale} up
 * @param {(value: number) => string} format
 */
function axes(across, up, format) {
  const levels = up.ticks().flatMap((value) => {
    const y = up.pixelOf(value);
    return [
      svg("path", { class: "level", d: `M${LEFT} ${y}H${RIGHT}` }),
      svg("text", { class: "up", x: LEFT - 6, y }, format(value)),
    ];
  });
  const stops = across
    .ticks()
    .map((value) => svg("text", { x: across.pixelOf(value), y: HEIGHT - 9 }, formatFigure(value)));
  return [...levels, ...stops];
}

import { html, svg } from "../dom.js";
import { t } from "../text/language.js";
import { formatCount, formatFigure, formatShare, Scale } from "./scale.js";

/**
 * @import { Reading } from "./reader.js"
 * @import { Point } from "./series.js"
 * @import { Axis } from "../types.js"
 * @typedef {{x: number, y: number, rows: string, interval?: number[]}} Figure `rows` says which.
 * @typedef {{name: string, colour: number, dash: number, points: Point[], read: (reading: Reading) => Figure | undefined}} Curve
 * @typedef {{id: string, title: string, isShare: boolean, curves: Curve[]}} Plot
 */

const [WIDTH, HEIGHT] = [320, 160];
const [LEFT, RIGHT, TOP, BOTTOM] = [46, WIDTH - 14, 10, HEIGHT - 24];
const COLOURS = 8;
const DASHES = ["none", "6 3", "1.5 3", "9 3 1.5 3", "3 6"];
/** Time is kept in seconds, and shown in minutes. */
const UNITS = { round: 1, samples: 1, seconds: 60 };

/** @param {number} index */
export const colourClass = (index) => `colour-${index % COLOURS}`;

/** A line chart. Its legend gives the figures of a reading, each with the row that it is from. */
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

  /** @param {(x: number | null) => void} onPoint Hears where the pointer is, and when it has left. */
  constructor(onPoint) {
    const point = (/** @type {PointerEvent} */ { clientX }) => {
      const { left, width } = this.#drawing.getBoundingClientRect();
      onPoint(this.#drawn?.across.valueAt(((clientX - left) / width) * WIDTH) ?? null);
    };
    this.#drawing.addEventListener("pointerdown", point);
    this.#drawing.addEventListener("pointermove", point);
    // A finger hides what it points at, so its reading stays when it is lifted.
    this.#drawing.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType !== "touch") onPoint(null);
    });
    this.#drawing.addEventListener("pointercancel", () => onPoint(null));
  }

  /**
   * @param {Plot} plot With at least one point in each curve.
   * @param {Axis} axis
   * @param {number[]} span Of the axis. All charts share it, as they share a reading.
   */
  draw(plot, axis, span) {
    const ys = plot.curves.flatMap(({ points }) => points.flatMap(({ low, high }) => [low, high]));
    const across = new Scale(span, LEFT, RIGHT);
    const up = new Scale(plot.isShare ? [0, 1] : ys, BOTTOM, TOP);
    this.#drawn = { plot, across, up };

    this.element.dataset.chart = plot.id;
    this.#title.textContent = plot.title;
    this.#drawing.setAttribute("aria-label", plot.title);
    const grid = axes(across, up, formatOf(plot), UNITS[axis]);
    const bands = plot.curves.map((curve) => band(curve, across, up));
    const lines = plot.curves.map((curve) =>
      svg("polyline", { ...strokeOf(curve), points: pixelsOf(curve.points, across, up) }),
    );
    this.#drawing.replaceChildren(...grid, ...bands, ...lines, this.#cursor);
  }

  /** @param {Reading | null} reading */
  readOut(reading) {
    if (!this.#drawn) return;
    const { plot, across, up } = this.#drawn;
    const figures = plot.curves.map((curve) => (reading ? curve.read(reading) : undefined));
    this.#legend.replaceChildren(
      ...plot.curves.map((curve, index) => legendEntry(curve, figures[index], formatOf(plot))),
    );
    this.#cursor.replaceChildren();
    this.#readAt.textContent = "";
    if (!reading) return;

    const { axis, x } = reading;
    this.#readAt.textContent = t(`at.${axis}`, { x: formatCount(x / UNITS[axis]) });
    this.#cursor.append(
      svg("path", { class: "rule", d: `M${across.pixelOf(x)} ${TOP}V${BOTTOM}` }),
    );
    for (const [index, figure] of figures.entries()) {
      if (!figure) continue;
      const dot = { cx: across.pixelOf(figure.x), cy: up.pixelOf(figure.y), r: 3 };
      this.#cursor.append(svg("circle", { class: colourClass(plot.curves[index].colour), ...dot }));
    }
  }
}

/**
 * @param {Curve} curve
 * @param {Figure | undefined} figure
 * @param {(value: number) => string} format
 */
function legendEntry(curve, figure, format) {
  const sample = svg("polyline", { ...strokeOf(curve), points: "0,3 18,3" });
  const [low, high] = figure?.interval ?? [];
  const margin = figure?.interval ? ` ± ${formatCount(Math.round((high - low) / 2))}` : "";
  return html(
    "li",
    { class: "row" },
    svg("svg", { viewBox: "0 0 18 6" }, sample),
    html("span", { title: curve.name }, curve.name),
    html("b", {}, figure ? format(figure.y) + margin : "–"),
    html("small", {}, figure?.rows ?? ""),
  );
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
 * The range around a curve's points.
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
 * @param {number} unit Of `across`.
 */
function axes(across, up, format, unit) {
  const levels = up.ticks().flatMap((value) => {
    const y = up.pixelOf(value);
    return [
      svg("path", { class: "level", d: `M${LEFT} ${y}H${RIGHT}` }),
      svg("text", { class: "up", x: LEFT - 6, y }, format(value)),
    ];
  });
  const stops = across
    .ticks(unit)
    .map((value) =>
      svg("text", { x: across.pixelOf(value), y: HEIGHT - 9 }, formatFigure(value / unit)),
    );
  return [...levels, ...stops];
}

// What is drawn on a board besides its lines and pieces.

import { svg } from "../dom.js";

/**
 * @import { Geometry } from "./geometry.js"
 * @import { Candidate, Position } from "../types.js"
 */

/** Four corners around a square. */
const CORNERS = "M-48-28v-20h20M28-48h20v20M48 28v20h-20M-28 48h-20v-20";
const CROSS = "M-20-20l40 40m0-40l-40 40";

/**
 * The last move, a king in check, and the forbidden points.
 * @param {Geometry} geometry
 * @param {Position} position
 * @param {Map<string, string>} pieces
 */
export function positionMarks(geometry, position, pieces) {
  const forbidden = Object.keys(position.forbidden ?? {}).map((point) =>
    svg("path", { class: "forbidden", d: CROSS, transform: geometry.at(point), "data-on": point }),
  );
  const king = position.side === "red" ? "K" : "k";
  const checks = [...pieces]
    .filter(([, piece]) => position.in_check && piece === king)
    .map(([square]) => svg("circle", { class: "check", r: 49, transform: geometry.at(square) }));
  return [...lastMoveMarks(geometry, position.moves.at(-1)), ...checks, ...forbidden];
}

/**
 * @param {Geometry} geometry
 * @param {string | undefined} move
 */
function lastMoveMarks(geometry, move) {
  if (!move) return [];
  const { from, to } = geometry.look.squaresOf(move);
  if (!from) return [svg("circle", { class: "last-stone", r: 13, transform: geometry.at(to) })];
  return [
    svg("circle", { class: "last-from", r: 15, transform: geometry.at(from) }),
    svg("path", { class: "last-to", d: CORNERS, transform: geometry.at(to) }),
  ];
}

/**
 * A square that the selected piece can go to.
 * @param {Geometry} geometry
 * @param {string} square
 * @param {boolean} isCapture
 */
export function hint(geometry, square, isCapture) {
  const shape = isCapture ? { class: "hint capture", r: 48 } : { class: "hint", r: 13 };
  return svg("circle", { ...shape, transform: geometry.at(square) });
}

/**
 * Where the keyboard points.
 * @param {Geometry} geometry
 * @param {string} square
 */
export function cursor(geometry, square) {
  const frame = { x: -50, y: -50, width: 100, height: 100, rx: 14 };
  return svg("rect", { class: "key-cursor", ...frame, transform: geometry.at(square) });
}

/**
 * A character at a square's upper corner, where it hides no piece.
 * @param {Geometry} geometry
 * @param {string} square
 * @param {"capture" | "check"} event
 */
export function badge(geometry, square, event) {
  const [glyph, x] = event === "check" ? ["将", 46] : ["吃", -46];
  const body = svg("g", {}, svg("circle", { cx: x, cy: -46, r: 26 }));
  body.append(svg("text", { x, y: -48 }, glyph));
  return svg("g", { class: `badge of-${event}`, transform: geometry.at(square) }, body);
}

/**
 * Moves as arrows, or as discs where a move is one point, each with its probability.
 * @param {Geometry} geometry
 * @param {Candidate[]} candidates Best first.
 */
export function arrows(geometry, candidates) {
  /** @type {import("./geometry.js").Point[]} */
  const taken = [];
  const drawn = candidates.map(({ move, policy }, rank) => {
    const { from, to } = geometry.look.squaresOf(move);
    const kind = rank === 0 ? "best" : "other";
    const percent = `${Math.round(100 * policy)}%`;
    if (!from) {
      const disc = svg("g", { class: `arrow ${kind}`, transform: geometry.at(to) });
      disc.append(svg("circle", { r: 46 }), svg("text", {}, percent));
      return { shape: disc, tags: [] };
    }
    const { x, y } = labelPoint(geometry, from, to, taken);
    taken.push({ x, y });
    const tag = svg("g", { class: `arrow-label ${kind}`, transform: `translate(${x} ${y})` });
    tag.append(svg("rect", { x: -30, y: -16, width: 60, height: 32, rx: 16 }));
    tag.append(svg("text", {}, percent));
    return { shape: arrow(geometry, from, to, policy, kind), tags: [tag] };
  });
  drawn.reverse();
  return [...drawn.map(({ shape }) => shape), ...drawn.flatMap(({ tags }) => tags)];
}

/**
 * @param {Geometry} geometry
 * @param {string} from
 * @param {string} to
 * @param {number} policy Widens it.
 * @param {string} kind
 */
function arrow(geometry, from, to, policy, kind) {
  const [start, end] = [geometry.pointOf(from), geometry.pointOf(to)];
  const degrees = (Math.atan2(end.y - start.y, end.x - start.x) * 180) / Math.PI;
  const shaft = 4 + 10 * Math.sqrt(policy);
  const barb = shaft + 12;
  const tip = geometry.distance(from, to);
  const neck = tip - 1.5 * barb;
  return svg("path", {
    class: `arrow ${kind}`,
    d: `M30 ${-shaft}H${neck}V${-barb}L${tip} 0L${neck} ${barb}V${shaft}H30Z`,
    transform: `${geometry.at(from)} rotate(${degrees})`,
  });
}

/**
 * Just past an arrow's tip, or else back along its shaft, clear of the labels before it.
 * @param {Geometry} geometry
 * @param {string} from
 * @param {string} to
 * @param {import("./geometry.js").Point[]} taken
 */
function labelPoint(geometry, from, to, taken) {
  const [start, end] = [geometry.pointOf(from), geometry.pointOf(to)];
  const length = geometry.distance(from, to);
  const places = [20, -52, -90].map((past) => ({
    x: end.x + ((end.x - start.x) * past) / length,
    y: end.y + ((end.y - start.y) * past) / length,
  }));
  const isClear = (/** @type {typeof end} */ { x, y }) =>
    taken.every((other) => Math.abs(other.x - x) > 60 || Math.abs(other.y - y) > 32);
  return places.find(isClear) ?? places[0];
}

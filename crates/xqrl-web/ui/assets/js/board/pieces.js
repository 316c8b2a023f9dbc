import { svg } from "../dom.js";
import { CELL } from "../games/look.js";

/** @import { Geometry, Point } from "./geometry.js" */

const SHORTEST_SLIDE_MS = 200;
const LONGEST_SLIDE_MS = 320;
const SLIDE_MS_PER_CELL = 20;

/** The pieces on a board. It is told only where they stand, and works out which to slide. */
export class Pieces {
  element = svg("g", { class: "pieces" });
  /** @type {Map<string, SVGGElement>} */
  #nodes = new Map();
  #geometry;

  /** @param {Geometry} geometry */
  constructor(geometry) {
    this.#geometry = geometry;
  }

  /** @param {Map<string, string>} pieces By square. */
  show(pieces) {
    const nodes = [...this.#nodes];
    const lifted = new Map(nodes.filter(([at, node]) => pieces.get(at) !== node.dataset.piece));
    for (const square of lifted.keys()) this.#nodes.delete(square);

    for (const [square, piece] of pieces) {
      if (this.#nodes.has(square)) continue;
      const [from, node] = this.#nearest(lifted, piece, square) ?? [];
      if (from && node) {
        lifted.delete(from);
        this.#slide(node, from, square);
      } else {
        this.#add(piece, square);
      }
    }
    for (const node of lifted.values()) fadeAway(node);
  }

  /**
   * Holds a piece under the pointer.
   * @param {string} square
   * @param {Point} point
   */
  drag(square, point) {
    const node = this.#nodes.get(square);
    if (!node) return;
    if (node !== this.element.lastChild) this.element.append(node);
    node.classList.add("dragged");
    place(node, point);
  }

  /**
   * Lets a dragged piece go back to its square, unless a move sends it elsewhere first.
   * @param {string} square
   */
  release(square) {
    const node = this.#nodes.get(square);
    if (node) this.#put(node, square);
  }

  /** @param {string | undefined} selected */
  select(selected) {
    for (const [square, node] of this.#nodes)
      node.classList.toggle("selected", square === selected);
  }

  /**
   * @param {Map<string, SVGGElement>} lifted
   * @param {string} piece
   * @param {string} to
   * @returns {[string, SVGGElement] | undefined}
   */
  #nearest(lifted, piece, to) {
    const alike = [...lifted].filter(([, node]) => node.dataset.piece === piece);
    const distance = (/** @type {string} */ from) => this.#geometry.distance(from, to);
    return alike.sort(([a], [b]) => distance(a) - distance(b))[0];
  }

  /**
   * @param {string} piece
   * @param {string} square
   */
  #add(piece, square) {
    const { look } = this.#geometry;
    const body = svg("g", { class: "body" }, ...look.drawPiece(piece));
    const node = svg("g", { class: `piece ${look.ownerOf(piece)}`, "data-piece": piece }, body);
    this.#put(node, square);
    this.element.prepend(node);
  }

  /**
   * @param {SVGGElement} node
   * @param {string} from
   * @param {string} to
   */
  #slide(node, from, to) {
    const cells = this.#geometry.distance(from, to) / CELL;
    const duration = Math.min(SHORTEST_SLIDE_MS + SLIDE_MS_PER_CELL * cells, LONGEST_SLIDE_MS);
    node.style.setProperty("--slide", `${Math.round(duration)}ms`);
    if (node !== this.element.lastChild) {
      // It must pass over the others. Moving a node resets its style, and a transition needs a
      // style to start from, so have that worked out again.
      this.element.append(node);
      node.getBoundingClientRect();
    }
    this.#put(node, to);
  }

  /**
   * @param {SVGGElement} node
   * @param {string} square
   */
  #put(node, square) {
    node.classList.remove("dragged");
    node.dataset.on = square;
    place(node, this.#geometry.pointOf(square));
    this.#nodes.set(square, node);
  }
}

/**
 * @param {SVGGElement} node
 * @param {Point} point
 */
function place(node, { x, y }) {
  node.style.transform = `translate(${x}px, ${y}px)`;
}

/** @param {SVGGElement} node */
function fadeAway(node) {
  delete node.dataset.on;
  node.classList.add("taken");
  setTimeout(() => node.remove(), LONGEST_SLIDE_MS);
}

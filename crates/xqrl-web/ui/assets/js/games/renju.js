import { svg } from "../dom.js";
import { CELL, range } from "./look.js";

const SIZE = 15;
const COLUMNS = "ABCDEFGHIJKLMNO";
const SPAN = (SIZE - 1) * CELL;
const STARS = [[7, 7], ...[3, 11].flatMap((row) => [3, 11].map((column) => [column, row]))];

/** The empty board of gomoku without forbidden points. */
export const FREESTYLE_FEN = `${Array(SIZE).fill(SIZE).join("/")} b freestyle`;

/** @param {boolean} isFlipped */
function coordinates(isFlipped) {
  return range(SIZE).flatMap((place) => {
    const index = isFlipped ? SIZE - 1 - place : place;
    return [
      svg("text", { class: "coordinate", x: place * CELL, y: SPAN + 72 }, COLUMNS[index]),
      svg("text", { class: "coordinate", x: -72, y: place * CELL }, String(SIZE - index)),
    ];
  });
}

/** @type {import("./look.js").Look} */
export const renju = {
  sides: ["black", "white"],
  columns: SIZE,
  rows: SIZE,
  margin: 116,
  recordFormats: ["renju", "psq", "sgf", "jsonl"],
  squareAt: (column, row) => `${COLUMNS[column]}${SIZE - row}`,
  squaresOf: (move) => ({ to: move }),
  isSecondToMove: (fen) => fen.split(" ")[1] === "w",
  ownerOf: (stone) => (stone === "x" ? "black" : "white"),

  drawBoard(isFlipped) {
    const lines = range(SIZE).map((line) => `M0 ${line * CELL}h${SPAN}M${line * CELL} 0v${SPAN}`);
    return [
      svg("rect", { class: "frame", width: SPAN, height: SPAN }),
      svg("path", { class: "lines", d: lines.join("") }),
      ...STARS.map(([x, y]) => svg("circle", { class: "star", cx: x * CELL, cy: y * CELL, r: 10 })),
      ...coordinates(isFlipped),
    ];
  },

  drawPiece: () => [
    svg("circle", { class: "shadow", cx: 4, cy: 7, r: 54 }),
    svg("circle", { class: "stone", r: 46 }),
  ],
};

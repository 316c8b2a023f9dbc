import { svg } from "../dom.js";
import { CELL, range } from "./look.js";

const FILES = "abcdefghi";
const WIDTH = 8 * CELL;
const HEIGHT = 9 * CELL;
const RED_NUMERALS = "九八七六五四三二一";
const BLACK_NUMERALS = "123456789";

/** @type {Record<string, string>} */
// prettier-ignore
const GLYPHS = {
  K: "帥", A: "仕", B: "相", N: "傌", R: "俥", C: "炮", P: "兵",
  k: "將", a: "士", b: "象", n: "馬", r: "車", c: "砲", p: "卒",
};

/** Where the cannons and the soldiers start. */
const MARKED_POINTS = [
  ...[2, 7].flatMap((row) => [1, 7].map((column) => [column, row])),
  ...[3, 6].flatMap((row) => [0, 2, 4, 6, 8].map((column) => [column, row])),
];

function lines() {
  const ranks = range(10).map((row) => `M0 ${row * CELL}H${WIDTH}`);
  // The inner files stop at the river.
  const files = range(9).map((column) =>
    column % 8 === 0
      ? `M${column * CELL} 0V${HEIGHT}`
      : `M${column * CELL} 0v${4 * CELL}m0 ${CELL}v${4 * CELL}`,
  );
  const diagonals = `l${2 * CELL} ${2 * CELL}m0 ${-2 * CELL}l${-2 * CELL} ${2 * CELL}`;
  const palaces = [0, 7].map((row) => `M${3 * CELL} ${row * CELL}${diagonals}`);
  return [...ranks, ...files, ...palaces].join("");
}

/** @param {number[]} point Gets a small corner in each of its quarters that is on the board. */
function positionMark([column, row]) {
  const [gap, arm] = [7, 15];
  const directions = [-1, 1].filter((dx) => column + dx >= 0 && column + dx <= 8);
  return directions.flatMap((dx) => {
    const x = column * CELL + dx * (gap + arm);
    return [-1, 1].map((dy) => `M${x} ${row * CELL + dy * gap}h${-dx * arm}v${dy * arm}`);
  });
}

/**
 * Each side counts the files from its own right, as Chinese notation does.
 * @param {boolean} isFlipped
 */
function fileNumbers(isFlipped) {
  const [top, bottom] = isFlipped ? [RED_NUMERALS, BLACK_NUMERALS] : [BLACK_NUMERALS, RED_NUMERALS];
  return range(9).flatMap((column) => {
    const [x, file] = [column * CELL, isFlipped ? 8 - column : column];
    return [
      svg("text", { class: "coordinate", x, y: -65 }, top[file]),
      svg("text", { class: "coordinate", x, y: HEIGHT + 67 }, bottom[file]),
    ];
  });
}

/** @type {import("./look.js").Look} */
export const xiangqi = {
  sides: ["red", "black"],
  columns: 9,
  rows: 10,
  margin: 92,
  recordFormats: ["pgn", "cbf", "jsonl"],
  squareAt: (column, row) => `${FILES[column]}${9 - row}`,
  squaresOf: (move) => ({ from: move.slice(0, 2), to: move.slice(2) }),
  isSecondToMove: (fen) => fen.split(" ")[1] === "b",
  ownerOf: (piece) => (piece === piece.toUpperCase() ? "red" : "black"),

  drawBoard: (isFlipped) => [
    svg("rect", { class: "frame", x: -11, y: -11, width: WIDTH + 22, height: HEIGHT + 22 }),
    svg("path", { class: "lines", d: lines() + MARKED_POINTS.flatMap(positionMark).join("") }),
    svg("text", { class: "river", x: 2 * CELL, y: HEIGHT / 2 }, "楚\u3000河"),
    svg("text", { class: "river", x: 6 * CELL, y: HEIGHT / 2 }, "漢\u3000界"),
    ...fileNumbers(isFlipped),
  ],

  drawPiece: (piece) => [
    svg("circle", { class: "shadow", cx: 2, cy: 8, r: 52 }),
    svg("circle", { class: "edge", cy: 3, r: 44 }),
    svg("circle", { class: "face", cy: -1, r: 44 }),
    svg("circle", { class: "groove", cy: -1, r: 36.5 }),
    svg("text", { class: "glint", y: -1.5 }, GLYPHS[piece]),
    svg("text", { class: "glyph", y: -3 }, GLYPHS[piece]),
  ],
};

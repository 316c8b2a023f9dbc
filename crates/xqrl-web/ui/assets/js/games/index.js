import { renju } from "./renju.js";
import { xiangqi } from "./xiangqi.js";

export const LOOKS = { xiangqi, renju };

/**
 * @param {import("../types.js").GameName} game
 * @param {string} side
 */
export const opponentOf = (game, side) => LOOKS[game].sides.filter((it) => it !== side)[0];

// How a game's players and outcome are put, wherever the game is shown.

import { LOOKS } from "../games/index.js";
import { t } from "../text/language.js";
import { endingOf } from "./game.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Game } from "./game.js"
 * @import { Position, Tag } from "../types.js"
 */

/**
 * @param {Tag[]} tags
 * @param {string} name In lower case.
 */
export function tagOf(tags, name) {
  const value = tags.find(([known]) => known.toLowerCase() === name)?.[1];
  // PGN's word for a blank.
  return value === "?" ? "" : (value ?? "");
}

/**
 * Who has each seat. A record's players are those that it names.
 * @param {Game} game
 * @param {Checkpoints} checkpoints
 */
export function playerNames({ game, players, record }, checkpoints) {
  if (record) return LOOKS[game].sides.map((side) => tagOf(record.tags, side));
  return players.map(({ kind, checkpoint, rung }) => {
    if (kind === "rung") return t("player.level", { rung });
    const name = t(`player.${kind}`);
    const usesNet = kind === "net" || kind === "mcts";
    return usesNet ? `${name} · ${checkpoints.describe(checkpoint)}` : name;
  });
}

/**
 * A record's own result comes before our ruling: it was played under rules of its own.
 * @param {Game} game
 * @param {Position} position Its last.
 */
export function resultOf(game, position) {
  const recorded = game.record?.result ?? "unknown";
  return recorded === "unknown" ? endingOf(game, position)?.result : recorded;
}

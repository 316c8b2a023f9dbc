import { find, html, rebuild, setText } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { describeEnding, describeReason, describeResult, t, term } from "../text/language.js";
import { roundAt } from "./game.js";
import { playerNames, resultOf, tagOf } from "./wording.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Table } from "./table.js"
 * @import { Viewpoint } from "./viewpoint.js"
 * @import { Position, Recorded, Reply } from "../types.js"
 */

/** Says who plays, whose turn it is, and how the game ended. */
export class Status {
  #card = find("#status", HTMLElement);
  #headline = find("#headline", HTMLElement);
  #detail = find("#detail", HTMLElement);
  #seats = find("#seats", HTMLElement);
  #checkpoints;

  /** @param {Checkpoints} checkpoints */
  constructor(checkpoints) {
    this.#checkpoints = checkpoints;
  }

  /**
   * @param {Table} table
   * @param {Viewpoint} viewpoint
   */
  render(table, viewpoint) {
    const { game, position } = table;
    const looked = viewpoint.position;
    const result = resultOf(game, position);
    this.#card.dataset.state = result ? "over" : table.isThinking ? "thinking" : "waiting";
    setText(this.#headline, looked ? ruling(looked) : headline(table));
    this.#showDetail(looked ? whereabouts(table, viewpoint) : detail(table));

    const sideToMove = looked?.side ?? (result ? null : position.side);
    const names = playerNames(game, this.#checkpoints);
    const seats = LOOKS[game.game].sides.map((side, seat) => ({
      side,
      player: names[seat],
      isToMove: side === sideToMove,
    }));
    rebuild(this.#seats, seats, () =>
      seats.map(({ side, player, isToMove }) => {
        const name = [html("i", { class: `token ${side}` }), html("b", {}, term("side", side))];
        return html("li", { "aria-current": String(isToMove) }, ...name, html("span", {}, player));
      }),
    );
  }

  /**
   * @param {string} point
   * @param {string} foul
   */
  explainFoul(point, foul) {
    this.#showDetail(t("status.forbidden", { point, foul: term("foul", foul) }));
  }

  /** @param {string} text May be cut short, so it is the tooltip too. */
  #showDetail(text) {
    setText(this.#detail, text);
    this.#detail.title = text;
  }
}

/** @param {Position} position */
const ruling = ({ result, side }) =>
  result === "ongoing" ? t("status.toMove", { side: term("side", side) }) : describeResult(result);

/** @param {Table} table */
function headline({ game, position, isThinking, engineToMove }) {
  const result = resultOf(game, position);
  if (result) return describeResult(result);
  if (isThinking) return t("status.thinking", { side: term("side", position.side) });
  return engineToMove ? t("status.paused") : ruling(position);
}

/**
 * @param {Table} table
 * @param {Viewpoint} viewpoint
 */
function whereabouts({ game }, { ply, isVariation }) {
  return t(isVariation ? "status.variation" : "status.reviewing", {
    ply,
    plies: game.moves.length,
  });
}

/** @param {Table} table */
function detail(table) {
  const { game, ending, position, reply } = table;
  if (game.record) return describeRecord(table, game.record);
  if (ending) return describeReason(game.game, ending);
  if (table.undoesCut) return t("status.cut");
  if (table.engineToMove && table.isPaused) return t("status.waiting");
  if (position.in_check) return t("status.check");
  if (table.canRedo) return t("status.undone");
  if (reply) return describeReply(reply);
  return t("status.round", { round: roundAt(game, game.moves.length) });
}

/**
 * Our ruling is given beside a record's result, and never in its place.
 * @param {Table} table
 * @param {Recorded} record
 */
function describeRecord({ game, ending }, { result, tags }) {
  const foul = tagOf(tags, "foul");
  const parts = [t(result === "unknown" ? "status.record" : "status.recorded")];
  if (foul) parts.push(t("status.foul", { foul: term("foul", foul) }));
  if (ending?.result === result) parts.push(describeReason(game.game, ending));
  else if (ending) parts.push(t("status.ruling", { ending: describeEnding(game.game, ending) }));
  return parts.join(" · ");
}

/** @param {Reply} reply */
function describeReply({ from_book, time_ms, depth, nodes, score }) {
  if (from_book) return t("reply.book");
  const { points, win_in, loss_in } = score ?? {};
  const parts = [
    t("reply.seconds", { seconds: (time_ms / 1000).toFixed(1) }),
    points !== undefined && t("reply.points", { points }),
    win_in !== undefined && t("reply.win", { count: win_in }),
    loss_in !== undefined && t("reply.loss", { count: loss_in }),
    depth > 1 && t("reply.depth", { depth }),
    nodes > 1 && t("reply.nodes", { nodes: nodes.toLocaleString("en") }),
  ];
  return parts.filter(Boolean).join(" · ");
}

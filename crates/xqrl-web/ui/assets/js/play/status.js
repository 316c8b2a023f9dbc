import { find, html, rebuild, setText } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { describeResult, t, term } from "../text/language.js";
import { roundAt } from "./game.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Player } from "./game.js"
 * @import { Table } from "./table.js"
 * @import { Position, Reply } from "../types.js"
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
   * @param {Position | null} reviewed
   */
  render(table, reviewed) {
    const { game, position, ending } = table;
    this.#card.dataset.state = ending ? "over" : table.isThinking ? "thinking" : "waiting";
    setText(this.#headline, reviewed ? toMove(reviewed) : headline(table));
    this.#showDetail(detail(table, reviewed));

    const sideToMove = reviewed?.side ?? (ending ? null : position.side);
    const seats = LOOKS[game.game].sides.map((side, seat) => ({
      side,
      player: this.#describe(game.players[seat]),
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

  /** @param {Player} player */
  #describe({ kind, checkpoint }) {
    const name = t(`player.${kind}`);
    const usesNet = kind === "net" || kind === "mcts";
    return usesNet ? `${name} · ${this.#checkpoints.describe(checkpoint)}` : name;
  }
}

/** @param {Position} position */
const toMove = ({ side }) => t("status.toMove", { side: term("side", side) });

/** @param {Table} table */
function headline({ ending, position, isThinking, engineToMove }) {
  if (ending) return describeResult(ending.result);
  if (isThinking) return t("status.thinking", { side: term("side", position.side) });
  return engineToMove ? t("status.paused") : toMove(position);
}

/**
 * @param {Table} table
 * @param {Position | null} reviewed
 */
function detail({ game, ending, position, reply }, reviewed) {
  if (reviewed) {
    return t("status.reviewing", { ply: reviewed.moves.length, plies: game.moves.length });
  }
  if (ending) return term("reason", ending.reason);
  if (game.recorded_result !== "unknown") {
    return t("status.recorded", { result: describeResult(game.recorded_result) });
  }
  if (position.in_check) return t("status.check");
  if (reply) return describeReply(reply);
  return t("status.round", { round: roundAt(game, game.moves.length) });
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

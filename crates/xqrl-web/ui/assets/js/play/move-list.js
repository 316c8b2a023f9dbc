import { find, html, rebuild, wireButton } from "../dom.js";
import { preferences } from "../preferences.js";
import { t } from "../text/language.js";
import { roundAt, seatAt } from "./game.js";

/**
 * @import { Game } from "./game.js"
 * @import { Review } from "./review.js"
 * @import { Table } from "./table.js"
 */

/** The moves so far, a round to a row. Clicking one reviews the position after it. */
export class MoveList {
  #list = find("#moves", HTMLElement);
  #notation;
  #backward;
  #forward;

  /**
   * @param {Review} review
   * @param {() => void} onNotationChange
   */
  constructor(review, onNotationChange) {
    this.#notation = wireButton("#notation", () => {
      preferences.iccs.toggle();
      onNotationChange();
    });
    this.#backward = [
      wireButton("#review-first", () => review.goTo(0)),
      wireButton("#review-back", () => review.step(-1)),
    ];
    this.#forward = [
      wireButton("#review-forward", () => review.step(1)),
      wireButton("#review-last", () => review.goTo(Infinity)),
    ];
    this.#list.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) review.goTo(Number(target.value));
    });
  }

  /**
   * @param {Table} table
   * @param {number} shownPly
   */
  render({ game, position }, shownPly) {
    const names = preferences.iccs.isOn ? position.moves : position.notation;
    rebuild(this.#list, [names, game.fen], () => cells(game, names));
    this.#markShown(shownPly);

    this.#notation.hidden = game.game !== "xiangqi";
    this.#notation.setAttribute("aria-pressed", String(preferences.iccs.isOn));
    for (const button of this.#backward) button.disabled = shownPly === 0;
    for (const button of this.#forward) button.disabled = shownPly === names.length;
  }

  /** @param {number} ply */
  #markShown(ply) {
    const list = this.#list;
    const marked = list.querySelector("[aria-current]");
    const shown = list.querySelector(`[value="${ply}"]`);
    if (marked === shown) return;
    marked?.removeAttribute("aria-current");
    shown?.setAttribute("aria-current", "true");
    // `scrollIntoView` would scroll a phone's page away from the board too.
    list.scrollTop = shown instanceof HTMLElement ? shown.offsetTop - list.clientHeight / 2 : 0;
  }
}

/**
 * @param {Game} game
 * @param {string[]} names Of its moves.
 */
function cells(game, names) {
  if (names.length === 0) return [html("p", { class: "empty" }, t("moves.empty"))];
  return names.flatMap((name, index) => {
    const [round, seat] = [roundAt(game, index), seatAt(game, index)];
    const button = html("button", { value: index + 1, "data-seat": seat }, name);
    return seat === 0 || index === 0 ? [html("span", {}, String(round)), button] : [button];
  });
}

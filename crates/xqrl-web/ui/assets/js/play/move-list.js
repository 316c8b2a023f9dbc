import { find, html, rebuild, wireButton } from "../dom.js";
import { preferences } from "../preferences.js";
import { t } from "../text/language.js";
import { roundAt, seatAt } from "./game.js";

/**
 * @import { Game } from "./game.js"
 * @import { Table } from "./table.js"
 * @import { Viewpoint } from "./viewpoint.js"
 * @import { Judgement } from "../types.js"
 */

/** The moves so far, a round to a row. Clicking one shows the position after it. */
export class MoveList {
  #list = find("#moves", HTMLElement);
  #notation;
  #backward;
  #forward;
  #last;
  #viewpoint;

  /**
   * @param {Viewpoint} viewpoint
   * @param {() => void} onNotationChange
   */
  constructor(viewpoint, onNotationChange) {
    this.#viewpoint = viewpoint;
    this.#notation = wireButton("#notation", () => {
      preferences.iccs.toggle();
      onNotationChange();
    });
    this.#backward = [
      wireButton("#step-first", () => viewpoint.goTo(0)),
      wireButton("#step-back", () => viewpoint.step(-1)),
    ];
    this.#forward = wireButton("#step-forward", () => viewpoint.step(1));
    this.#last = wireButton("#step-last", () => viewpoint.stepToEnd());
    this.#list.addEventListener("click", ({ target }) => {
      if (target instanceof HTMLButtonElement) viewpoint.goTo(Number(target.value));
    });
  }

  /**
   * @param {Table} table
   * @param {(Judgement | null | undefined)[]} judgements By move.
   */
  render({ game, position }, judgements) {
    const viewpoint = this.#viewpoint;
    const names = preferences.iccs.isOn ? position.moves : position.notation;
    rebuild(this.#list, [names, game.fen], () => cells(game, names));
    this.#markShown(viewpoint.ply);
    for (const [at, button] of this.#list.querySelectorAll("button").entries()) {
      button.className = judgements[at]?.mark ?? "";
    }

    this.#notation.hidden = game.game !== "xiangqi";
    this.#notation.setAttribute("aria-pressed", String(preferences.iccs.isOn));
    for (const button of this.#backward) button.disabled = viewpoint.shown.moves.length === 0;
    this.#forward.disabled = !viewpoint.canStepOn;
    this.#last.disabled = !viewpoint.position && !viewpoint.canStepOn;
  }

  /** @param {number} ply */
  #markShown(ply) {
    const list = this.#list;
    const marked = list.querySelector("[aria-current]");
    const shown = list.querySelector(`[value="${ply}"]`);
    if (marked === shown) return;
    marked?.removeAttribute("aria-current");
    shown?.setAttribute("aria-current", "true");
    // Only as far as needed, so that a move stays under the finger that chose it. `scrollIntoView`
    // would scroll a phone's page away from the board too.
    const [top, height] =
      shown instanceof HTMLElement ? [shown.offsetTop, shown.offsetHeight] : [0, 0];
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + height - list.clientHeight), top);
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

import { find, setText, wireButton } from "../dom.js";
import { opponentOf } from "../games/index.js";
import { t, term } from "../text/language.js";
import { isPerson } from "./game.js";

/**
 * @import { Table } from "./table.js"
 * @import { Viewpoint } from "./viewpoint.js"
 */

/** The buttons that act on the table. One that does not apply keeps its place, and is disabled. */
export class Actions {
  #resignDialog = find("#resign-dialog", HTMLDialogElement);
  #buttons;
  #table;
  #viewpoint;

  /**
   * @param {Table} table
   * @param {Viewpoint} viewpoint
   */
  constructor(table, viewpoint) {
    this.#table = table;
    this.#viewpoint = viewpoint;
    this.#buttons = {
      undo: wireButton("#undo", () => table.undo()),
      restart: wireButton("#restart", () => table.restart()),
      resign: wireButton("#resign", () => this.#askToResign()),
      pause: wireButton("#pause", () => table.setPaused(!table.isPaused)),
      switch: wireButton("#switch", () => table.previous && table.reopen(table.previous)),
      branch: wireButton("#branch", () => table.playFrom(viewpoint.line)),
    };
  }

  render() {
    const table = this.#table;
    const buttons = this.#buttons;
    const { position, shown } = this.#viewpoint;
    const isWaiting = table.engineToMove !== null && table.isPaused;
    buttons.undo.disabled = !table.canUndo;
    buttons.resign.disabled = !table.resigner;
    buttons.switch.disabled = !table.previous;
    buttons.branch.disabled = !(position || table.game.record) || shown.result !== "ongoing";
    buttons.pause.disabled = !isWaiting && (!table.isThinking || table.game.players.some(isPerson));
    buttons.pause.classList.toggle("primary", isWaiting);
    setText(buttons.pause, t(isWaiting ? "action.continue" : "action.pause"));
  }

  #askToResign() {
    const { resigner, game } = this.#table;
    if (!resigner) return;
    const sides = {
      loser: term("side", resigner),
      winner: term("side", opponentOf(game.game, resigner)),
    };
    const confirm = find("#resign-confirm", HTMLButtonElement);
    setText(find("h2", HTMLElement, this.#resignDialog), t("resign.question", sides));
    setText(confirm, t("resign.confirm", sides));
    confirm.onclick = () => this.#table.resign(resigner);
    this.#resignDialog.showModal();
  }
}

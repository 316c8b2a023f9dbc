import { Latest } from "../async.js";
import { entry, find, html, setText } from "../dom.js";
import { describeResult, formatTime, t } from "../text/language.js";
import { variantOf } from "./game.js";
import { SAVES_KEPT } from "./saves.js";
import { playerNames, resultOf } from "./wording.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Save, Saves } from "./saves.js"
 * @import { Table } from "./table.js"
 */

/** Lists the saved games, and puts the chosen one on the table. */
export class SavesDialog {
  #dialog = find("#saves-dialog", HTMLDialogElement);
  #list = find("#saves", HTMLElement);
  #work = new Latest((error) => this.#say(t("notice.error", { reason: error.message })));
  #table;
  #saves;
  #checkpoints;

  /**
   * @param {Table} table
   * @param {Saves} saves
   * @param {Checkpoints} checkpoints
   */
  constructor(table, saves, checkpoints) {
    this.#table = table;
    this.#saves = saves;
    this.#checkpoints = checkpoints;
  }

  open() {
    setText(find("small", HTMLElement, this.#dialog), t("saves.kept", { count: SAVES_KEPT }));
    this.#list.replaceChildren();
    this.#dialog.showModal();
    this.#work.run(async (signal) => {
      const { sound } = await this.#saves.list(signal);
      if (sound.length === 0) this.#say(t("saves.empty"));
      else this.#list.replaceChildren(...sound.map((save) => this.#entry(save)));
    });
  }

  /** @param {string} text */
  #say(text) {
    this.#list.replaceChildren(html("p", { class: "empty" }, text));
  }

  /** @param {Save} save */
  #entry(save) {
    const { game, position, savedAt } = save;
    const result = resultOf(game, position);
    const names = playerNames(game, this.#checkpoints).filter(Boolean).join(" – ");
    const notes = [
      t(`game.${variantOf(game)}`),
      t("moves.count", { plies: game.moves.length }),
      game.undone ? t("saves.undone", { plies: game.undone.length }) : "",
      result ? describeResult(result) : t("saves.unfinished"),
      formatTime(savedAt),
    ];
    const open = () => {
      this.#dialog.close();
      this.#table.reopen(game);
    };
    return entry(names || t("saves.record"), notes, open, game.id === this.#table.game.id);
  }
}

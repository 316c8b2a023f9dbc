import * as api from "../api.js";
import { Latest } from "../async.js";
import { download, find, setOptions, wireButton } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { t } from "../text/language.js";
import { lineOf } from "./game.js";

/** @import { Game } from "./game.js" */

/** Offers the game as a record, or the position on the board as a FEN. */
export class ExportDialog {
  #dialog = find("#export-dialog", HTMLDialogElement);
  #format = find("#export-format", HTMLSelectElement);
  #text = find("#export-text", HTMLTextAreaElement);
  #problem = find("#export-problem", HTMLElement);
  #copy = wireButton("#export-copy", () => void this.#copyText());
  #download = wireButton("#export-download", () => this.#downloadText());
  #work = new Latest(
    (error) => (this.#problem.textContent = t("notice.error", { reason: error.message })),
  );

  /**
   * @param {Game} game
   * @param {string} fen
   */
  open(game, fen) {
    const formats = [...LOOKS[game.game].recordFormats, "fen"];
    /** @type {[string, string][]} */
    const options = formats.map((format) => [format, format.toUpperCase()]);
    setOptions(this.#format, options, formats[0]);
    this.#format.onchange = () => this.#write(game, fen);
    this.#write(game, fen);
    this.#dialog.showModal();
  }

  /**
   * @param {Game} game
   * @param {string} fen
   */
  #write(game, fen) {
    const format = this.#format.value;
    const whole = { ...lineOf(game), ...game.record, resigned: game.resigned ?? undefined };
    this.#show("");
    this.#work.run(async (signal) => {
      if (format === "fen") this.#show(fen);
      else this.#show(await api.exportRecord(whole, format, signal));
    });
  }

  /** @param {string} text */
  #show(text) {
    this.#text.value = text;
    this.#problem.textContent = "";
    this.#copy.textContent = t("action.copy");
    this.#copy.disabled = this.#download.disabled = text === "";
  }

  async #copyText() {
    this.#text.select();
    try {
      await navigator.clipboard.writeText(this.#text.value);
    } catch {
      // The clipboard is missing over plain HTTP, where the old command still works.
      if (!document.execCommand("copy")) return;
    }
    this.#copy.textContent = t("action.copied");
  }

  #downloadText() {
    const day = new Date().toISOString().slice(0, 10);
    download(`xqrl-${day}.${this.#format.value}`, this.#text.value);
  }
}

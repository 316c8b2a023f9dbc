import * as api from "../api.js";
import { Latest } from "../async.js";
import { entry, find, readNumber, wireButton } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { describeResult, isKey, t } from "../text/language.js";
import { tagOf } from "./wording.js";

/**
 * @import { GameName, Imported, ImportEntry, Info, Line, Recorded } from "../types.js"
 * @typedef {{file: Blob, index?: number, ranks?: string}} Request
 */

const RANKS = /** @type {const} */ (["0-9", "1-10"]);

/**
 * Reads a FEN or a record, pasted or from a file. It stays open to say what is wrong with one, and
 * to ask which of its games is meant, or which way its ranks are numbered.
 */
export class ImportDialog {
  #dialog = find("#import-dialog", HTMLDialogElement);
  #text = find("#import-text", HTMLTextAreaElement);
  #file = find("#import-file", HTMLInputElement);
  #question = find("#import-question", HTMLElement);
  #choices = find("#import-choices", HTMLElement);
  #number = find("#import-number", HTMLInputElement);
  #problem = find("#import-problem", HTMLElement);
  #submit = find("#import-submit", HTMLButtonElement);
  #work = new Latest((error) => (this.#problem.textContent = describeProblem(error)));
  /** @type {GameName} */
  #game = "xiangqi";
  #limits;
  #onImport;

  /**
   * @param {Info["limits"]} limits
   * @param {(line: Line, record: Recorded) => void} onImport
   */
  constructor(limits, onImport) {
    this.#limits = limits;
    this.#onImport = onImport;
    wireButton("#import-back", () => this.#askForSource());
    this.#file.addEventListener("change", () => {
      const [file] = this.#file.files ?? [];
      // Emptied so that the same file, once mended, can be chosen again.
      this.#file.value = "";
      if (file) this.#start({ file });
    });
    this.#dialog.addEventListener("close", () => {
      if (!this.#dialog.open) this.#work.cancel();
    });
  }

  /** @param {GameName} game The one that a record is first tried as. */
  open(game) {
    this.#game = game;
    this.#text.value = "";
    this.#askForSource();
    this.#dialog.showModal();
  }

  /** @param {Request} request */
  #start(request) {
    this.#problem.textContent = "";
    this.#work.run(async (signal) => {
      const { file, ...choices } = request;
      const bytes = this.#limits.body_bytes;
      if (file.size > bytes) {
        this.#problem.textContent = t("import.overLimit", { bytes });
        return;
      }
      try {
        const found = await api.importRecord(file, { likely: this.#game, ...choices }, signal);
        if (found.games > 1 && request.index === undefined) this.#askForGame(request, found);
        else await this.#finish(found, signal);
      } catch (error) {
        if (!(error instanceof api.Refusal && error.details.code === "ambiguous_ranks"))
          throw error;
        this.#askForRanks(request);
      }
    });
  }

  /**
   * @param {Imported} found
   * @param {AbortSignal} signal
   */
  async #finish({ game, fen, moves, result, tags }, signal) {
    const position = await api.position({ game, fen, moves }, signal);
    this.#dialog.close();
    this.#onImport({ game, fen: position.start, moves: position.moves }, { result, tags });
  }

  #askForSource() {
    this.#work.cancel();
    this.#problem.textContent = "";
    this.#ask("source", "", [], () => this.#start({ file: new Blob([this.#text.value]) }));
  }

  /**
   * @param {Request} request
   * @param {Imported} found
   */
  #askForGame(request, { game, games, entries, index: first }) {
    const open = (/** @type {number} */ index) => this.#start({ ...request, index });
    const choices = entries.map((it) =>
      entry(...describeEntry(game, it), () => open(it.index), it.index === first),
    );
    // The number reaches the games of a large file that are not listed.
    this.#number.max = String(games);
    this.#number.value = String(first + 1);
    const openNumbered = () => open(readNumber(this.#number, first + 1) - 1);
    this.#ask("game", t("import.whichGame", { games }), choices, openNumbered);
  }

  /** @param {Request} request */
  #askForRanks(request) {
    const choices = RANKS.map((ranks) =>
      entry(t(`ranks.${ranks}`), [t(`ranks.${ranks}.example`)], () =>
        this.#start({ ...request, ranks }),
      ),
    );
    this.#ask("ranks", t("import.whichRanks"), choices, null);
  }

  /**
   * @param {"source" | "game" | "ranks"} step
   * @param {string} question
   * @param {HTMLElement[]} choices
   * @param {(() => void) | null} onSubmit
   */
  #ask(step, question, choices, onSubmit) {
    this.#dialog.dataset.step = step;
    this.#question.textContent = question;
    this.#choices.replaceChildren(...choices);
    this.#submit.onclick = onSubmit;
    this.#submit.disabled = !onSubmit;
  }
}

/**
 * @param {GameName} game
 * @param {ImportEntry} listed
 * @returns {[title: string, notes: string[]]}
 */
function describeEntry(game, listed) {
  const number = `${listed.index + 1}.`;
  if ("error" in listed) {
    return [number, [t(listed.code === "ambiguous_ranks" ? "import.whichRanks" : "import.unread")]];
  }
  const tag = (/** @type {string} */ name) => tagOf(listed.tags, name);
  const names = LOOKS[game].sides.map(tag).filter(Boolean).join(" – ");
  const length = t("moves.count", { plies: listed.plies });
  const notes = [tag("event"), tag("date"), length, describeResult(listed.result)];
  return [`${number} ${names || tag("title")}`, notes];
}

/** @param {Error} error The server's words are English, and its codes are of no language. */
function describeProblem(error) {
  const { code, ply = "?", move = "?" } = error instanceof api.Refusal ? error.details : {};
  const key = `problem.${code}`;
  return isKey(key) ? t(key, { ply, move }) : t("notice.error", { reason: error.message });
}

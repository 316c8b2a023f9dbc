import { find, readNumber, setOptions, setText } from "../dom.js";
import { t, term } from "../text/language.js";
import { variantOf } from "./game.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Game, Player } from "./game.js"
 * @import { EngineKind, Info, Side } from "../types.js"
 */

/** The settings of one side's engine. */
export class EngineForm {
  element;
  /** @type {Player | undefined} */
  #shown;
  #fields;
  #ladder;
  #checkpoints;

  /**
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   * @param {(player: Player) => void} onChange
   */
  constructor({ limits, ladder }, checkpoints, onChange) {
    const template = find("#engine-form", HTMLTemplateElement);
    this.element = find("fieldset", HTMLElement, document.importNode(template.content, true));
    this.#ladder = ladder;
    this.#checkpoints = checkpoints;
    this.#fields = {
      kind: find("[name=kind]", HTMLSelectElement, this.element),
      rung: find("[name=rung]", HTMLSelectElement, this.element),
      checkpoint: find("[name=checkpoint]", HTMLSelectElement, this.element),
      simulations: find("[name=simulations]", HTMLInputElement, this.element),
      cPuct: find("[name=c_puct]", HTMLInputElement, this.element),
      seconds: find("[name=seconds]", HTMLInputElement, this.element),
    };
    this.#fields.simulations.max = String(limits.simulations);
    this.#fields.seconds.max = String(limits.think_ms / 1000);
    this.element.addEventListener("change", () => {
      if (this.#shown) onChange(this.#read(this.#shown));
    });
  }

  /**
   * @param {Game} game
   * @param {Side} side
   * @param {Player} player
   */
  render(game, side, player) {
    const { kind, rung, checkpoint, simulations, cPuct, seconds } = this.#fields;
    const title = t("setup.engine", { side: term("side", side) });
    setText(find("legend", HTMLElement, this.element), title);
    this.element.hidden = player.kind === "person";
    this.element.dataset.kind = player.kind;
    this.#checkpoints.offer(checkpoint, game.game, player.checkpoint);
    // The ladder was not rated under freestyle rules.
    const wording = variantOf(game) === "freestyle" ? "player.level" : "setup.level";
    /** @type {[string, string][]} */
    const levels = this.#ladder[game.game].map((elo, level) => [
      String(level),
      t(wording, { rung: level, elo: Math.round(elo) }),
    ]);
    setOptions(rung, levels, String(player.rung));

    // Otherwise each move of an engine would wipe out what is being typed.
    if (player === this.#shown) return;
    this.#shown = player;
    kind.value = player.kind;
    const numbers = new Map([
      [simulations, player.simulations],
      [cPuct, player.c_puct],
      [seconds, player.think_ms / 1000],
    ]);
    for (const [input, number] of numbers) {
      if (input !== document.activeElement) input.value = String(number);
    }
  }

  /**
   * @param {Player} before
   * @returns {Player}
   */
  #read(before) {
    const { kind, rung, checkpoint, simulations, cPuct, seconds } = this.#fields;
    return {
      kind: /** @type {EngineKind} */ (kind.value),
      rung: Number(rung.value),
      checkpoint: checkpoint.value,
      simulations: readNumber(simulations, before.simulations),
      c_puct: readNumber(cPuct, before.c_puct),
      think_ms: Math.round(1000 * readNumber(seconds, before.think_ms / 1000)),
    };
  }
}

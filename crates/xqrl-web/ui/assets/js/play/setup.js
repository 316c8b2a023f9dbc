import { find, setText } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { preferences } from "../preferences.js";
import { term } from "../text/language.js";
import { EngineForm } from "./engine-form.js";
import { isPerson, newGame, variantOf, VARIANTS } from "./game.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Engines } from "./engines.js"
 * @import { Table } from "./table.js"
 * @import { Info, Line } from "../types.js"
 */

/**
 * Which seats have a person.
 * @type {Record<string, boolean[]>}
 */
const SEATINGS = {
  first: [true, false],
  second: [false, true],
  both: [true, true],
  neither: [false, false],
};

/** The choice of game and players. Another game starts anew; other players take over this one. */
export class Setup {
  #element = find("#setup", HTMLElement);
  #knowledge = find("#knowledge", HTMLInputElement);
  #forms;
  #table;
  #engines;

  /**
   * @param {Table} table
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   * @param {Engines} engines
   */
  constructor(table, info, checkpoints, engines) {
    this.#table = table;
    this.#engines = engines;
    this.#forms = [0, 1].map(
      (changed) =>
        new EngineForm(info, checkpoints, (engine) => {
          engines.remember(engine);
          const players = table.wanted.players.map((old, seat) =>
            seat === changed ? engine : old,
          );
          table.setUp({ players });
        }),
    );
    find("#engines", HTMLElement).append(...this.#forms.map(({ element }) => element));

    this.#element.addEventListener("change", ({ target }) => {
      if (!(target instanceof HTMLInputElement)) return;
      const { name, value, checked } = target;
      if (name === "variant") table.open(this.gameFrom(VARIANTS[value]));
      if (name === "seating")
        table.setUp({ players: engines.reseat(table.wanted, SEATINGS[value]) });
      if (target === this.#knowledge) {
        preferences.knowledge.set(checked);
        table.setUp({ knowledge: checked });
      }
    });
  }

  /**
   * A new game for the present players, who change nets if it is of the other kind.
   * @param {Line} line
   */
  gameFrom(line) {
    const { game, players, knowledge } = this.#table.wanted;
    const fitted = players.map((it) =>
      line.game === game ? it : this.#engines.fit(it, line.game),
    );
    return newGame(line, { players: fitted, knowledge });
  }

  render() {
    const { game, players, knowledge } = this.#table.wanted;
    this.#knowledge.checked = knowledge;
    this.#check("variant", variantOf(this.#table.wanted));
    for (const [name, people] of Object.entries(SEATINGS)) {
      if (players.every((player, seat) => isPerson(player) === people[seat])) {
        this.#check("seating", name);
      }
    }
    for (const [seat, side] of LOOKS[game].sides.entries()) {
      setText(find(`#seat-name-${seat}`, HTMLElement), term("side", side));
      this.#forms[seat].render(this.#table.wanted, side, players[seat]);
    }
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  #check(name, value) {
    find(`[name=${name}][value=${value}]`, HTMLInputElement, this.#element).checked = true;
  }
}

import { BUNDLED } from "../checkpoints.js";
import { find, setText } from "../dom.js";
import { LOOKS } from "../games/index.js";
import { preferences } from "../preferences.js";
import { term } from "../text/language.js";
import { EngineForm } from "./engine-form.js";
import { isPerson, newGame, variantOf, VARIANTS } from "./game.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Player } from "./game.js"
 * @import { Table } from "./table.js"
 * @import { Info, Line } from "../types.js"
 */

const DEFAULT_THINK_MS = 2000;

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

/**
 * A person who moves first, against an engine with the server's settings.
 * @param {Info} info
 * @param {string} [checkpoint]
 * @returns {Player[]}
 */
export function defaultPlayers({ defaults, limits }, checkpoint = defaults.checkpoint) {
  const { simulations, c_puct } = defaults;
  const think_ms = Math.min(DEFAULT_THINK_MS, limits.think_ms);
  const settings = { checkpoint, simulations, c_puct, think_ms };
  return [{ kind: "person", ...settings }, asEngine({ kind: "person", ...settings })];
}

/**
 * Alpha-beta is the strongest player, but whoever names a net wants to play it.
 * @param {Player} player
 * @returns {Player}
 */
function asEngine(player) {
  return { ...player, kind: player.checkpoint === BUNDLED ? "ab" : "mcts" };
}

/** The choice of game and players. Another game starts anew; other players take over this one. */
export class Setup {
  #element = find("#setup", HTMLElement);
  #knowledge = find("#knowledge", HTMLInputElement);
  #engines;
  #table;
  #info;
  #checkpoints;

  /**
   * @param {Table} table
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   */
  constructor(table, info, checkpoints) {
    this.#table = table;
    this.#info = info;
    this.#checkpoints = checkpoints;
    this.#engines = [0, 1].map(
      (changed) =>
        new EngineForm(info.limits, checkpoints, (player) =>
          table.seat(table.game.players.map((old, seat) => (seat === changed ? player : old))),
        ),
    );
    find("#engines", HTMLElement).append(...this.#engines.map(({ element }) => element));

    this.#knowledge.checked = preferences.knowledge.isOn;
    this.#knowledge.addEventListener("change", () => preferences.knowledge.toggle());
    this.#element.addEventListener("change", ({ target }) => {
      if (!(target instanceof HTMLInputElement)) return;
      if (target.name === "variant") table.open(this.gameFrom(VARIANTS[target.value]));
      if (target.name === "seating") table.seat(reseat(table.game.players, SEATINGS[target.value]));
    });
  }

  /**
   * A new game for the present players, who change nets if it is of the other kind.
   * @param {Line} line
   */
  gameFrom(line) {
    const { game, players } = this.#table.game;
    if (line.game === game) return newGame(line, players);
    const checkpoint = this.#checkpoints.suitable(line.game, this.#info.defaults.checkpoint);
    const withNewNets = players.map((player) => ({ ...player, checkpoint }));
    return newGame(line, withNewNets);
  }

  render() {
    const { game, players } = this.#table.game;
    this.#check("variant", variantOf(this.#table.game));
    for (const [name, people] of Object.entries(SEATINGS)) {
      if (players.every((player, seat) => isPerson(player) === people[seat])) {
        this.#check("seating", name);
      }
    }
    for (const [seat, side] of LOOKS[game].sides.entries()) {
      setText(find(`#seat-name-${seat}`, HTMLElement), term("side", side));
      this.#engines[seat].render(game, side, players[seat]);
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

/**
 * An engine that keeps its seat keeps its settings; a new one copies the opponent's.
 * @param {Player[]} players
 * @param {boolean[]} people
 * @returns {Player[]}
 */
function reseat(players, people) {
  const engine = players.find((player) => !isPerson(player));
  return players.map((player, seat) => {
    if (people[seat]) return { ...player, kind: "person" };
    return isPerson(player) ? (engine ?? asEngine(player)) : player;
  });
}

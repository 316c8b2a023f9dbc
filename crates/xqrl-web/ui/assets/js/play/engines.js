import { BUNDLED } from "../checkpoints.js";
import { preferences } from "../preferences.js";
import { ENGINE_KINDS, isPerson } from "./game.js";

/**
 * @import { Checkpoints } from "../checkpoints.js"
 * @import { Player } from "./game.js"
 * @import { GameName, Info } from "../types.js"
 */

const DEFAULT_THINK_MS = 2000;
/** Plays most of its moves at random, so a beginner can beat it. */
export const DEFAULT_RUNG = 2;

/** The engine that takes an empty seat: the one that the visitor set up last, or the server's. */
export class Engines {
  /** @type {Player} */
  #byDefault;
  #info;
  #checkpoints;

  /**
   * @param {Info} info
   * @param {Checkpoints} checkpoints
   */
  constructor(info, checkpoints) {
    this.#info = info;
    this.#checkpoints = checkpoints;
    this.#byDefault = {
      // Alpha-beta is the strongest player, but whoever names a net wants to play it.
      kind: info.defaults.checkpoint === BUNDLED ? "ab" : "mcts",
      ...info.defaults,
      think_ms: Math.min(DEFAULT_THINK_MS, info.limits.think_ms),
      rung: DEFAULT_RUNG,
    };
  }

  /** @param {Player} engine */
  remember(engine) {
    preferences.engine.write(engine, this.#byDefault);
  }

  /** @param {GameName} game */
  usual(game) {
    const engine = preferences.engine.read(this.#byDefault);
    return this.fit(ENGINE_KINDS.includes(engine.kind) ? engine : this.#byDefault, game);
  }

  /**
   * With a net and a level that `game` has.
   * @param {Player} player
   * @param {GameName} game
   * @returns {Player}
   */
  fit(player, game) {
    const { defaults, ladder } = this.#info;
    const checkpoint = this.#checkpoints.suitable(game, player.checkpoint, defaults.checkpoint);
    return { ...player, checkpoint, rung: Math.min(player.rung, ladder[game].length - 1) };
  }

  /**
   * An engine that keeps its seat keeps its settings; a new one copies the opponent's.
   * @param {import("./game.js").Game} game
   * @param {boolean[]} people Which seats have a person.
   * @returns {Player[]}
   */
  reseat({ game, players }, people) {
    const engine = players.find((player) => !isPerson(player)) ?? this.usual(game);
    return players.map((player, seat) => {
      if (people[seat]) return { ...player, kind: "person" };
      return isPerson(player) ? engine : player;
    });
  }
}

/**
 * A person who moves first, and an engine.
 * @param {Player} engine
 * @returns {Player[]}
 */
export const against = (engine) => [{ ...engine, kind: "person" }, engine];

import * as api from "./api.js";
import { setOptions } from "./dom.js";
import { t } from "./text/language.js";

/** @import { Checkpoint, GameName } from "./types.js" */

export const BUNDLED = "bundled";

/** The nets that the server offers. Training adds to them, so they can be fetched again. */
export class Checkpoints {
  /** @type {Checkpoint[]} */
  #all = [];

  /** @param {AbortSignal} [signal] */
  async refresh(signal) {
    this.#all = await api.checkpoints(signal);
  }

  /**
   * The first of `ids` that is a net for `game`, or else the bundled one.
   * @param {GameName} game
   * @param {string[]} ids
   */
  suitable(game, ...ids) {
    return ids.find((id) => this.#all.some((net) => net.game === game && net.id === id)) ?? BUNDLED;
  }

  /**
   * When a run's net was last written. Other nets have no such time, and never change.
   * @param {string} id
   */
  modified(id) {
    return this.#all.find((net) => net.id === id)?.modified ?? null;
  }

  /**
   * @param {string} run
   * @returns {Checkpoint | undefined}
   */
  newestOf(run) {
    const nets = this.#all.filter((net) => net.run === run);
    nets.sort((a, b) => (b.modified ?? 0) - (a.modified ?? 0));
    return nets.find((net) => net.name === "last") ?? nets[0];
  }

  /** @param {string} id */
  describe(id) {
    const net = this.#all.find((candidate) => candidate.id === id);
    return net ? nameOf(net) : t("checkpoint.missing", { id });
  }

  /**
   * @param {HTMLSelectElement} select
   * @param {GameName} game
   * @param {string} selected It is listed even if it has gone, as a saved game's may have.
   */
  offer(select, game, selected) {
    const nets = this.#all.filter((net) => net.game === game);
    const names = new Map(nets.map((net) => [net.id, nameOf(net)]));
    names.set(selected, this.describe(selected));
    setOptions(select, [...names], selected);
  }
}

/** @param {Checkpoint} net */
function nameOf({ id, run, name }) {
  if (run === null) return t(id === BUNDLED ? "checkpoint.bundled" : "checkpoint.given");
  return run === "." ? name : `${run} / ${name}`;
}

import * as api from "../api.js";
import { Latest } from "../async.js";
import { notifyError } from "../notices.js";

/**
 * @import { History } from "./history.js"
 * @import { Axis, Figures } from "../types.js"
 */

/**
 * What each run's rows say at one place. A run that ended before it has no figures.
 * @typedef {{axis: Axis, x: number, figures: Map<History, Figures>}} Reading
 */

/** Reads every charted run at the same x: the pointer's, or the furthest that all have reached. */
export class Reader {
  /** @type {Reading | null} */
  reading = null;
  /** @type {History[]} */
  #histories = [];
  /** @type {Axis} */
  #axis = "round";
  /** @type {number | null} */
  #pointer = null;
  /** What the last request was made from. */
  #asked = "";
  #isBusy = false;
  #work = new Latest((error, signal) => {
    this.#isBusy = false;
    this.#asked = "";
    notifyError(error, signal);
  });
  #onRead;

  /** @param {() => void} onRead */
  constructor(onRead) {
    this.#onRead = onRead;
  }

  /**
   * @param {History[]} histories
   * @param {Axis} axis
   */
  follow(histories, axis) {
    if (axis !== this.#axis) {
      this.stop();
      this.reading = null;
    }
    this.#histories = histories;
    this.#axis = axis;
    this.#read();
  }

  /** @param {number | null} x */
  pointAt(x) {
    this.#pointer = x === null || this.#axis === "seconds" ? x : Math.round(x);
    this.#read();
  }

  stop() {
    this.#work.cancel();
    this.#isBusy = false;
    this.#pointer = null;
    this.#asked = "";
  }

  /** A request is awaited and not cancelled, or a pointer on the move would never be answered. */
  #read() {
    const axis = this.#axis;
    const begun = this.#histories.filter((history) => history.end(axis) > -Infinity);
    const ends = begun.map((history) => history.end(axis));
    const x = Math.min(this.#pointer ?? Math.min(...ends), Math.max(...ends));
    const request = JSON.stringify([x, begun.map(({ run, metrics }) => [run, metrics.revision])]);
    if (this.#isBusy || begun.length === 0 || request === this.#asked) return;
    this.#asked = request;
    this.#isBusy = true;
    this.#work.run(async (signal) => {
      const reached = begun.filter((_, index) => ends[index] >= x);
      const answers = await Promise.all(
        reached.map(({ run }) => api.reading(run.id, axis, x, signal)),
      );
      this.reading = {
        axis,
        x,
        figures: new Map(reached.map((it, index) => [it, answers[index]])),
      };
      this.#isBusy = false;
      this.#onRead();
      this.#read();
    });
  }
}

import * as api from "../api.js";
import { xOf } from "./series.js";

/** @import { Axis, Run, Series } from "../types.js" */

/** A run's metrics so far, as the server has thinned them. */
export class History {
  /** @type {Series} */
  metrics = { revision: "", stride: 1, series: {} };

  /** @param {Run} run */
  constructor(run) {
    this.run = run;
  }

  /** @param {AbortSignal} signal */
  async catchUp(signal) {
    const answer = await api.series(this.run.id, this.metrics.revision, signal);
    if ("series" in answer) this.metrics = answer;
  }

  /** @param {string} key */
  buckets(key) {
    return this.metrics.series[key] ?? [];
  }

  /**
   * Where its last row is; -Infinity if it has none on this axis.
   * @param {Axis} axis
   */
  end(axis) {
    const lasts = Object.values(this.metrics.series).flatMap((buckets) => buckets.slice(-1));
    return Math.max(...lasts.map((bucket) => xOf(bucket, axis) ?? -Infinity));
  }
}

/**
 * Waits, or rejects as soon as `signal` aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** Runs one job at a time: starting another cancels the last, so no stale answer is ever shown. */
export class Latest {
  #controller = new AbortController();
  #onError;

  /**
   * @param {(error: Error, signal: AbortSignal) => void} onError Hears of every failure but a
   *   cancellation. The signal aborts once the failed job is replaced or given up.
   */
  constructor(onError) {
    this.#onError = onError;
  }

  /** @param {(signal: AbortSignal) => Promise<void>} job */
  run(job) {
    this.cancel();
    const { signal } = this.#controller;
    job(signal).catch((error) => {
      if (!signal.aborted) this.#onError(error, signal);
    });
  }

  cancel() {
    this.#controller.abort();
    this.#controller = new AbortController();
  }
}

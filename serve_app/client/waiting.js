// Waits that an AbortSignal can end. Each then throws the signal's reason.

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function abortable(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/**
 * @param {number} seconds
 * @param {AbortSignal} signal
 */
export async function sleep(seconds, signal) {
  let timer;
  try {
    await abortable(new Promise((wake) => (timer = setTimeout(wake, seconds * 1000))), signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Lets any number of readers wait for a writer's next change. */
export class Condition {
  /** @type {(() => void)[]} */
  #waiters = [];

  /**
   * @param {AbortSignal} signal
   * @returns {Promise<void>}
   */
  wait(signal) {
    return abortable(new Promise((wake) => this.#waiters.push(wake)), signal);
  }

  notify() {
    for (const wake of this.#waiters.splice(0)) wake();
  }
}

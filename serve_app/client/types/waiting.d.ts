/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export declare function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T>;
/**
 * @param {number} seconds
 * @param {AbortSignal} signal
 */
export declare function sleep(seconds: number, signal: AbortSignal): Promise<void>;
/** Lets any number of readers wait for a writer's next change. */
export declare class Condition {
    #private;
    /**
     * @param {AbortSignal} signal
     * @returns {Promise<void>}
     */
    wait(signal: AbortSignal): Promise<void>;
    notify(): void;
}

import { Condition } from "./waiting.js";
export declare class TextBuffer {
    #private;
    text: string;
    /**
     * The index in `text` at which each token ends.
     * @type {number[]}
     */
    tokenEnds: number[];
    isWhole: boolean;
    /**
     * What the source threw. The text ends there.
     * @type {{ error: unknown } | null}
     */
    failure: {
        error: unknown;
    } | null;
    changed: Condition;
    /**
     * @param {string | AsyncIterable<string>} source
     * @param {AbortSignal} signal Stops the reading, and closes the source.
     */
    constructor(source: string | AsyncIterable<string>, signal: AbortSignal);
    /**
     * Returns a function from the server's offsets, which count code points from index `origin`, to
     * string indices. Offsets come nearly in order, so it steps from the last one.
     * @param {number} origin
     * @returns {(offset: number) => number}
     */
    indexer(origin: number): (offset: number) => number;
}

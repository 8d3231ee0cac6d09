import type { SentenceStarted, SpeechEvent } from "./events.js";
export type Message = Record<string, any>;
/** @import { SentenceStarted, SpeechEvent, Word } from "./events.js" */
/** @typedef {Record<string, any>} Message */
export declare class Checker {
    #private;
    /** Where the last complete sentence ends, and so where a retry begins. */
    finishedEnd: number;
    /**
     * The sentence whose audio is arriving.
     * @type {SentenceStarted | null}
     */
    sentence: SentenceStarted | null;
    isDone: boolean;
    /** @param {(offset: number) => number} indexOf Turns the server's offsets into string indices. */
    constructor(indexOf: (offset: number) => number);
    /**
     * @param {Message} message A binary frame is `{ type: "binary", data }`.
     * @returns {SpeechEvent[]}
     */
    read(message: Message): SpeechEvent[];
}

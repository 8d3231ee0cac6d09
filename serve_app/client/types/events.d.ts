import type { OnsetError } from "./errors.js";
export type SentenceStarted = {
    type: "sentence";
    text: string;
    start: number;
    end: number;
    format: string;
    sampleRate: number;
};
export type Word = {
    text: string;
    start: number;
    end: number;
    /**
     * Seconds from the start of the sentence's audio.
     */
    startS: number;
    endS: number;
};
export type Words = {
    type: "words";
    words: Word[];
};
export type AudioChunk = {
    type: "audio";
    data: Uint8Array<ArrayBuffer>;
};
export type SentenceDone = {
    type: "sentenceDone";
};
export type Discard = {
    type: "discard";
};
export type Retry = {
    type: "retry";
    error: OnsetError;
    waitS: number;
};
export type Skipped = {
    type: "skipped";
    text: string;
    start: number;
    end: number;
};
export type SpeechEvent = SentenceStarted | Words | AudioChunk | SentenceDone | Discard | Retry | Skipped;
/** @import { OnsetError } from "./errors.js" */
/**
 * @typedef {object} SentenceStarted
 * @property {"sentence"} type
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {string} format
 * @property {number} sampleRate
 */
/**
 * @typedef {object} Word
 * @property {string} text
 * @property {number} start
 * @property {number} end
 * @property {number} startS Seconds from the start of the sentence's audio.
 * @property {number} endS
 */
/**
 * Word timings, sent if `word_timestamps` is set. They come before these words' audio.
 * @typedef {{ type: "words", words: Word[] }} Words
 */
/**
 * By default, 16-bit little-endian mono PCM.
 * @typedef {{ type: "audio", data: Uint8Array<ArrayBuffer> }} AudioChunk
 */
/**
 * All of the current sentence's audio has arrived.
 * @typedef {{ type: "sentenceDone" }} SentenceDone
 */
/**
 * The sentence was cut short: drop its unplayed audio. It is sent again if possible.
 * @typedef {{ type: "discard" }} Discard
 */
/**
 * An attempt failed, and the next begins in `waitS` seconds.
 * @typedef {{ type: "retry", error: OnsetError, waitS: number }} Retry
 */
/**
 * The voice could not say this part of the text. This rare event comes after all audio.
 * @typedef {{ type: "skipped", text: string, start: number, end: number }} Skipped
 */
/**
 * @typedef {SentenceStarted | Words | AudioChunk | SentenceDone | Discard | Retry | Skipped} SpeechEvent
 */
export {};

import type { SpeechEvent, Word } from "./events.js";
export type Piece = {
    samples: Float32Array<ArrayBuffer>;
    /**
     * Its place in the utterance's audio.
     */
    offsetS: number;
    /**
     * How long from now until it plays.
     */
    dueInS: number;
    /**
     * The silence before it, if it came late and caused an underrun.
     */
    stallS: number;
};
export type Heard = {
    /**
     * How much of the audio has come out of the speaker.
     */
    seconds: number;
    /**
     * `text.slice(0, end)` has been heard in full: to a word if there are word
     * timings, and otherwise to a sentence.
     */
    end: number;
    /**
     * The words that have been heard in full.
     */
    words: Word[];
    /**
     * The word that began last, or without
     * word timings the sentence.
     */
    current: {
        start: number;
        end: number;
    } | null;
};
export type PlayerOptions = {
    /**
     * By default, the context's.
     */
    destination?: AudioNode;
    /**
     * An earlier utterance's player. This one starts where that one ends.
     */
    after?: Player;
    /**
     * The `performance.now()` from which `firstPlaybackS` counts.
     */
    beganMs?: number;
    /**
     * If true, a gap between sentences is not an underrun.
     */
    waitsForText?: boolean;
};
export type Mark = {
    start: number;
    end: number;
    fromS: number;
    toS: number;
    word?: Word;
};
/** Plays one utterance. */
export declare class Player {
    #private;
    /** How often the audio ran out before more came. */
    underruns: number;
    /**
     * @param {BaseAudioContext} context It must run at the audio's own sample rate, by default
     *   24,000, because pieces that are resampled one by one click at the joins.
     * @param {PlayerOptions} [options]
     */
    constructor(context: BaseAudioContext, options?: PlayerOptions);
    /** The length of the audio so far, played or not. */
    get durationS(): number;
    /** Seconds from `beganMs` until the first audible sample was due. It is null until then. */
    get firstPlaybackS(): number | null;
    /**
     * Takes each event of `Client.speak`.
     * @param {SpeechEvent} event
     * @returns {Piece | null} What was scheduled, if the event had audio.
     */
    add(event: SpeechEvent): Piece | null;
    /**
     * Schedules samples at the context's rate, such as those of a decoded file.
     * @param {Float32Array<ArrayBuffer>} samples
     * @returns {Piece | null} Null if there are none, or playback has ended.
     */
    addSamples(samples: Float32Array<ArrayBuffer>): Piece | null;
    /**
     * What has come out of the speaker. Once playback has ended, this no longer changes.
     * @returns {Heard}
     */
    heard(): Heard;
    /**
     * Says that no more audio will come. Resolves once all of it has played, or at `stop`.
     * @returns {Promise<void>}
     */
    finish(): Promise<void>;
    /**
     * Silences the player for good, as at a barge-in.
     * @returns {Heard}
     */
    stop(): Heard;
}

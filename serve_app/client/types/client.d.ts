import type { SocketConstructor } from "./connection.js";
import type { SpeechEvent } from "./events.js";
export type Config = {
    voice?: string;
    language?: string;
    speed?: number;
    instructions?: string;
    sample_rate?: number;
    /**
     * `pcm` by default.
     */
    response_format?: string;
    /**
     * True by default.
     */
    stream_audio?: boolean;
    word_timestamps?: boolean;
    split_granularity?: "clause" | "sentence" | "none";
    flush_after_ms?: number;
    cache?: boolean;
    text_options?: Record<string, unknown>;
    lexicon?: unknown;
};
export type ConnectionState = "open" | "lost" | "offline" | "refused";
export type ClientOptions = {
    apiKey?: string | null;
    config?: Config;
    /**
     * Needed where there is no global one, as in Node 20.
     */
    WebSocket?: SocketConstructor;
    /**
     * Retries end this long after a failure, unless a sentence finishes.
     */
    patienceS?: number;
    /**
     * After this much silence it pings, and after as much again reconnects.
     */
    pingS?: number;
    onState?: (state: ConnectionState, error?: Error) => void;
};
export declare class Client {
    #private;
    /**
     * @param {string | URL} [url] The server's address. In a page it may be relative.
     * @param {ClientOptions} [options]
     */
    constructor(url?: string | URL, options?: ClientOptions);
    /** Opens the socket now, so that `speak` need not. It tries once, and throws why it failed. */
    connect(): Promise<void>;
    /** Opens the socket, and opens it again after any loss, until it is refused or `close` is called. */
    stayConnected(): void;
    /**
     * Yields the events of one utterance. Utterances take turns, in the order in which their loops
     * begin. To interrupt one, leave its loop, or abort `signal`, whose reason the loop then throws.
     * @param {string | AsyncIterable<string>} text
     * @param {{ signal?: AbortSignal, config?: Config }} [options] `config` is laid over the client's.
     * @returns {AsyncGenerator<SpeechEvent, void, undefined>}
     */
    speak(text: string | AsyncIterable<string>, { signal, config }?: {
        signal?: AbortSignal;
        config?: Config;
    }): AsyncGenerator<SpeechEvent, void, undefined>;
    /**
     * Sends an utterance's playback figures to the server's metrics. A `Player` has both fields.
     * @param {{ firstPlaybackS?: number | null, underruns?: number }} figures
     * @returns {boolean} False if the socket has gone, or each utterance on it has had its report.
     */
    report({ firstPlaybackS, underruns }: {
        firstPlaybackS?: number | null;
        underruns?: number;
    }): boolean;
    /**
     * Closes the socket for good.
     * @param {Error} [reason] What each unfinished utterance throws.
     */
    close(reason?: Error): void;
}

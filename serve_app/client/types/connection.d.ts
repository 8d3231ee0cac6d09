import type { Message } from "./checker.js";
export type Socket = {
    binaryType: string;
    addEventListener: (type: "open" | "message" | "error" | "close", listener: (event: any) => void) => void;
    send: (data: string) => void;
    close: (code?: number) => void;
    terminate?: () => void;
};
export type SocketConstructor = new (url: string, protocols: string[]) => Socket;
export type ConnectionOptions = {
    apiKey: string;
    WebSocket: SocketConstructor;
    pingS: number;
    /**
     * Whether an earlier connection to this server opened.
     */
    hasConnected: boolean;
    onOpen: () => void;
    onLoss: (error: Error, wasOpen: boolean) => void;
};
export declare class Connection {
    #private;
    /** The server takes one playback report for each utterance that it has begun on this socket. */
    reportsDue: number;
    /**
     * @param {string} baseUrl
     * @param {ConnectionOptions} options
     */
    constructor(baseUrl: string, options: ConnectionOptions);
    /** Whether so many messages have been sent of late that the next should wait. */
    get isOverRate(): boolean;
    /**
     * Resolves once the socket is open, or throws why it did not open.
     * @param {AbortSignal} signal
     */
    opened(signal: AbortSignal): Promise<void>;
    /**
     * The next message. Those that came before a loss are given first, and then its cause is thrown.
     * @param {AbortSignal} signal
     * @returns {Promise<Message>}
     */
    next(signal: AbortSignal): Promise<Message>;
    /**
     * Does nothing after a loss, which `next` reports.
     * @param {string} type
     * @param {object} [fields]
     */
    send(type: string, fields?: object): void;
    /** Replies come in order, so everything before the pong belongs to the cancelled utterance. */
    cancel(): void;
    /** @param {Error} cause */
    close(cause: Error): void;
}

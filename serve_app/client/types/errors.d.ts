export declare class OnsetError extends Error {
    name: string;
    /** Whether the same request may succeed later. */
    isRetryable: boolean;
}
/** The server refused a request, or failed to complete it. */
export declare class ServerError extends OnsetError {
    status: number;
    /** Such as `voice_not_found`. */
    code: string | null;
    retryAfterS: number | null;
    name: string;
    /**
     * @param {string} message
     * @param {number} status An HTTP status, even if the error came on the socket.
     * @param {{ code?: string | null, retryAfterS?: number | null }} [details]
     */
    constructor(message: string, status: number, { code, retryAfterS }?: {
        code?: string | null;
        retryAfterS?: number | null;
    });
}
/** The server could not be reached, stopped answering, or closed the socket. */
export declare class ConnectionError extends OnsetError {
    code: "socket_not_opened" | null;
    closeCode: number | null;
    name: string;
    /**
     * @param {string} message
     * @param {number | null} [closeCode] The WebSocket close code, if an open socket was closed.
     * @param {"socket_not_opened" | null} [code] Set if HTTP works, as behind a proxy with no sockets.
     */
    constructor(message: string, closeCode?: number | null, code?: "socket_not_opened" | null);
}
/** Messages were malformed or out of order, or bytes were missing. */
export declare class ProtocolError extends OnsetError {
    name: string;
}

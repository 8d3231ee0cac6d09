// What the client throws.

const RETRYABLE_STATUSES = [429, 502, 503, 504];
const MESSAGE_TOO_BIG = 1009;

export class OnsetError extends Error {
  name = "OnsetError";
  /** Whether the same request may succeed later. */
  isRetryable = false;
}

/** The server refused a request, or failed to complete it. */
export class ServerError extends OnsetError {
  name = "ServerError";

  /**
   * @param {string} message
   * @param {number} status An HTTP status, even if the error came on the socket.
   * @param {{ code?: string | null, retryAfterS?: number | null }} [details]
   */
  constructor(message, status, { code = null, retryAfterS = null } = {}) {
    super(message);
    this.status = status;
    /** Such as `voice_not_found`. */
    this.code = code;
    this.retryAfterS = retryAfterS;
    this.isRetryable = RETRYABLE_STATUSES.includes(status);
  }
}

/** The server could not be reached, stopped answering, or closed the socket. */
export class ConnectionError extends OnsetError {
  name = "ConnectionError";

  /**
   * @param {string} message
   * @param {number | null} [closeCode] The WebSocket close code, if an open socket was closed.
   * @param {"socket_not_opened" | null} [code] Set if HTTP works, as behind a proxy with no sockets.
   */
  constructor(message, closeCode = null, code = null) {
    super(message);
    this.code = code;
    this.closeCode = closeCode;
    this.isRetryable = closeCode !== MESSAGE_TOO_BIG;
  }
}

/** Messages were malformed or out of order, or bytes were missing. */
export class ProtocolError extends OnsetError {
  name = "ProtocolError";
}

// The package's entry point. The player is apart, in `player.js`, since it needs Web Audio.

export * from "./client.js";
export * from "./errors.js";
export * from "./events.js";
export { request } from "./http.js";

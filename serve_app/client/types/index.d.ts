export * from "./client.js";
export * from "./errors.js";
export * from "./events.js";
export { request } from "./http.js";

// Audio as bytes: reading what the server sends, and saving it.

import { make } from "./dom.js";

const FULL_SCALE = 32768;

export const u16 = (...numbers) => Uint16Array.from(numbers);
export const u32 = (...numbers) => Uint32Array.from(numbers);

export function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

export function wavOf(pieces, rate, name) {
  const parts = pieces.map((samples) => Int16Array.from(samples, (s) => s * FULL_SCALE));
  const size = parts.reduce((sum, part) => sum + part.byteLength, 0);
  const format = ["fmt ", u32(16), u16(1, 1), u32(rate, rate * 2), u16(2, 16)];
  const header = ["RIFF", u32(36 + size), "WAVE", ...format, "data", u32(size)];
  return new File([...header, ...parts], name, { type: "audio/wav" });
}

export function save(file) {
  const href = URL.createObjectURL(file);
  make("a", { href, download: file.name }).click();
  // Some browsers read the URL only once the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

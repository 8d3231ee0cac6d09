// Audio as bytes: reading what the server sends, and saving it.

import { make } from "./dom.js";

const FULL_SCALE = 32768;

/** The formats that a browser can play back. */
export const formatOptions = () => ["wav", "mp3", "opus", "flac", "aac"].map((f) => new Option(f));

export function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

export function wavOf(pieces, rate) {
  const parts = pieces.map((samples) => Int16Array.from(samples, (s) => s * FULL_SCALE));
  const size = parts.reduce((sum, part) => sum + part.byteLength, 0);
  const [u16, u32] = [(...n) => Uint16Array.from(n), (...n) => Uint32Array.from(n)];
  const format = ["fmt ", u32(16), u16(1, 1), u32(rate, rate * 2), u16(2, 16)];
  const header = ["RIFF", u32(36 + size), "WAVE", ...format, "data", u32(size)];
  return new File([...header, ...parts], "speech.wav", { type: "audio/wav" });
}

export function save(file) {
  const href = URL.createObjectURL(file);
  make("a", { href, download: file.name }).click();
  // Some browsers read the URL only once the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

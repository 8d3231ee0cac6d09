// Puts files into a ZIP archive, with no compression.

import { u16, u32 } from "./files.js";

const MOST_BYTES = 2 ** 32 - 2 ** 20;
const VERSION = 20;
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});

/** The files' names must be ASCII. */
export async function zipOf(files, name) {
  if (new Blob(files).size > MOST_BYTES) {
    throw new Error("The files are over 4 GB together, so download them one by one.");
  }
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const file of files) {
    const crc = crc32(new Uint8Array(await file.arrayBuffer()));
    const time = dosTime(new Date(file.lastModified));
    const header = [u16(VERSION, 0, 0, ...time), u32(crc, file.size, file.size), u16(file.name.length, 0)];
    const entry = new Blob(["PK\x03\x04", ...header, file.name, file]);
    entries.push(entry);
    directory.push("PK\x01\x02", u16(VERSION), ...header, u16(0, 0, 0), u32(0, offset), file.name);
    offset += entry.size;
  }
  const listing = new Blob(directory);
  const end = ["PK\x05\x06", u16(0, 0, files.length, files.length), u32(listing.size, offset), u16(0)];
  return new File([...entries, listing, ...end], name, { type: "application/zip" });
}

function crc32(bytes) {
  let crc = ~0;
  for (let i = 0; i < bytes.length; i++) crc = CRC_TABLE[(crc ^ bytes[i]) & 0xff] ^ (crc >>> 8);
  return ~crc;
}

const dosTime = (date) => [
  (date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1),
  ((date.getFullYear() - 1980) << 9) | ((date.getMonth() + 1) << 5) | date.getDate(),
];

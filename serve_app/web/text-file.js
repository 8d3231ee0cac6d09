// Reads a text file that the user has picked.

import { InputError } from "./errors.js";

const MOST_BYTES = 1_000_000;

export async function readTextFile(file) {
  if (!/\.txt$|^[^.]+$/i.test(file.name)) {
    throw new InputError(`${file.name} is not a .txt file. The command \`onset batch\` reads other kinds.`);
  }
  if (file.size > MOST_BYTES) throw new InputError(`${file.name} is over the limit of 1 MB.`);
  // Unlike `file.text()`, this follows a byte-order mark.
  const reader = new FileReader();
  reader.readAsText(file);
  await new Promise((resolve) => (reader.onloadend = resolve));
  if (reader.error) throw new InputError(`${file.name} could not be read.`);
  if (/[\0\ufffd]/.test(reader.result)) {
    throw new InputError(`${file.name} is not UTF-8 text. Save it as UTF-8, and open it again.`);
  }
  if (!reader.result.trim()) throw new InputError(`${file.name} is empty.`);
  return reader.result;
}

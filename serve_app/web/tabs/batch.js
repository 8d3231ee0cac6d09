// The Batch tab: a file for each line. A line that has been made is not made again.

import { ServerError } from "../../client/index.js";
import { call } from "../api.js";
import { byId, make, write } from "../dom.js";
import { InputError, showError } from "../errors.js";
import { fromBase64, save } from "../files.js";
import { speechFields } from "../options.js";
import { previewButton } from "../preview.js";
import { rove } from "../roving.js";
import { curl, pythonOverHttp } from "../snippets.js";
import { readTextFile } from "../text-file.js";
import { zipOf } from "../zip.js";

const ROUTE = "/v1/audio/speech/batch";
/** A response is read only once it is complete, so requests are small in order to show progress. */
const LINES_A_CALL = 4;
const MOST_LINES = 1000;
const MOST_FAILURES_NAMED = 10;
/** The status of each error that is not the line's own, and so would fail the next lines too. */
const SERVER_TROUBLES = { overloaded: 429, rate_limit_exceeded: 429, unavailable: 503, timeout: 504 };

const [box, list] = [byId("batch-text"), byId("batch-rows")];
const refreshTabStop = rove(list, "li");
/** The `audio`, `durationS` and `isSaved` of each line that has been made, by its text and options. */
const made = new Map();
let rows = [];
let job = null;
/** Text that opening a file may replace without asking. */
let replaceable = box.defaultValue;

export const labels = () => ["Run", "Cancel"];
export const text = () => box.value;
export const stop = () => job?.abort();

const lines = () =>
  text()
    .split("\n")
    .map((line, index) => ({ input: line.trim(), number: index + 1 }))
    .filter((line) => line.input);
const shared = () => ({ ...speechFields(), response_format: byId("batch-format").value });
const bodyFor = (some, fields) => ({ items: some.map(({ input }) => ({ input })), ...fields });

export function snippets() {
  const body = bodyFor(lines(), shared());
  const handling = [
    "response.read()",
    `line_numbers = [${lines().map((line) => line.number).join(", ")}]`,
    'for number, result in zip(line_numbers, response.json()["results"]):',
    '    if result["status"] == "success":',
    `        with open(f"{number:03}.${body.response_format}", "wb") as file:`,
    '            file.write(base64.b64decode(result["audio_data"]))',
    "    else:",
    '        print(number, result["error"])',
  ];
  const python = pythonOverHttp(ROUTE, body, handling, ["base64"]);
  return { curl: curl(ROUTE, body, "batch.json"), python };
}

export async function run() {
  if (lines().length > MOST_LINES) {
    const message = `There are ${lines().length} lines, and the studio takes ${MOST_LINES}.`;
    return showError(new InputError(`${message} The command \`onset batch\` takes more.`));
  }
  stop();
  showError(null);
  const own = (job = new AbortController());
  const fields = shared();
  rows = lines().map((line) => new Row(line, fields));
  list.replaceChildren(...rows.map((row) => row.element));
  byId("batch-results").hidden = false;
  try {
    await makeMissing(fields, own.signal);
    // Until now, an earlier run's audio was kept in case this one did not finish.
    const keys = new Set(rows.map((row) => row.key));
    for (const key of made.keys()) if (!keys.has(key)) made.delete(key);
  } catch (error) {
    if (job !== own) return;
    if (!own.signal.aborted) showError(error);
    for (const row of having("waiting")) row.skip();
  }
  showProgress();
  const [first] = [...having("failed"), ...having("skipped")];
  if (first) list.scrollTop = first.element.offsetTop;
}

async function makeMissing(fields, signal) {
  for (let some; (some = having("waiting").slice(0, LINES_A_CALL)).length; ) {
    showProgress();
    const { results } = await call(ROUTE, { body: bodyFor(some, fields), signal });
    const trouble = results.find(({ code }) => SERVER_TROUBLES[code]);
    some.forEach((row, index) => SERVER_TROUBLES[results[index].code] || row.take(results[index]));
    if (trouble) throw new ServerError(trouble.error, SERVER_TROUBLES[trouble.code], trouble);
  }
}

const having = (status) => rows.filter((row) => row.status === status);

function showProgress() {
  const [done, failed, skipped] = ["done", "failed", "skipped"].map(having);
  Object.assign(byId("batch-progress"), { max: rows.length, value: done.length + failed.length });
  const numbers = failed.slice(0, MOST_FAILURES_NAMED).map((row) => row.number);
  if (failed.length > numbers.length) numbers.push("…");
  const parts = [
    `${done.length} of ${rows.length} done`,
    failed.length && `${failed.length} failed (line${failed.length > 1 ? "s" : ""} ${numbers.join(", ")})`,
    skipped.length && `${skipped.length} not made. Run makes only the missing lines.`,
  ];
  write("batch-count", parts.filter(Boolean).join(", "));
  write("batch-download", done.length < rows.length ? `Download ${done.length} of ${rows.length}` : "Download all");
  byId("batch-download").disabled = !done.length;
  refreshTabStop();
}

class Row {
  status = "waiting";
  #note = make("span", { className: "hint" }, "Waiting");
  #name;
  #body;
  #speech;

  constructor({ input, number }, fields) {
    Object.assign(this, { input, number, key: JSON.stringify([input, fields]) });
    this.#name = `${String(number).padStart(3, "0")}.${fields.response_format}`;
    this.#body = make("div", {}, make("p", { dir: "auto" }, input));
    const place = make("span", { className: "hint" }, String(number));
    this.element = make("li", {}, place, this.#body, this.#note);
    if (made.has(this.key)) this.#showMade();
  }

  get isUnsaved() {
    return this.status === "done" && !this.#speech.isSaved;
  }

  get file() {
    return new File([this.#speech.audio], this.#name, { type: this.#speech.audio.type });
  }

  noteSaved() {
    this.#speech.isSaved = true;
  }

  /** Takes the server's result for this line. */
  take({ status, audio_data: data, media_type: type, duration_s: durationS, error }) {
    if (status === "success") {
      made.set(this.key, { audio: new Blob([fromBase64(data)], { type }), durationS, isSaved: false });
      return this.#showMade();
    }
    this.status = "failed";
    this.#note.remove();
    this.#body.append(make("p", { className: "failure" }, error));
    this.#addButton("Edit", () => selectLine(this.number));
  }

  skip() {
    this.status = "skipped";
    this.#note.textContent = "Not made";
  }

  #showMade() {
    [this.status, this.#speech] = ["done", made.get(this.key)];
    this.#note.textContent = `${this.#speech.durationS.toFixed(1)} s`;
    const play = (playback) => playback.playFile(this.file).catch((error) => playback.fail(error));
    this.element.append(previewButton(`Play line ${this.number}`, play));
    this.#addButton("Download", () => {
      save(this.file);
      this.noteSaved();
    });
  }

  #addButton(label, onclick) {
    const button = make("button", { className: "small", onclick }, label);
    button.setAttribute("aria-label", `${label} line ${this.number}`);
    this.element.append(button);
  }
}

function selectLine(number) {
  const upTo = text().split("\n").slice(0, number);
  const end = upTo.join("\n").length;
  box.setSelectionRange(end - upTo.at(-1).length, end);
  box.focus();
}

async function downloadAll() {
  const done = having("done");
  const name = done.length < rows.length ? "batch-incomplete.zip" : "batch.zip";
  save(await zipOf(done.map((row) => row.file), name));
  for (const row of done) row.noteSaved();
}

async function openFile(file) {
  const contents = await readTextFile(file);
  const isTyped = text().trim() && text() !== replaceable;
  if (isTyped && !confirm(`Replace the lines in the box with ${file.name}?`)) return;
  box.value = contents;
  replaceable = text();
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

byId("batch-download").onclick = () => downloadAll().catch(showError);
byId("batch-open").onclick = () => byId("batch-file").click();
byId("batch-file").onchange = async ({ target }) => {
  if (target.files.length) await openFile(target.files[0]).catch(showError);
  // So that picking the same file again is a change.
  target.value = "";
};
addEventListener("beforeunload", (event) => {
  if (rows.some((row) => row.isUnsaved)) event.preventDefault();
});

// The Batch tab: a file for each line.

import { post } from "../api.js";
import { speechFields } from "../options.js";
import { beginPlayback } from "../playback-panel.js";
import { byId, make, playButton, showError, write } from "../dom.js";
import { formatOptions, fromBase64, save } from "../files.js";
import { curl, pythonOverHttp } from "../snippets.js";

const ROUTE = "/v1/audio/speech/batch";
/** A response is read only once it is complete, so requests are small in order to show progress. */
const LINES_A_CALL = 4;

let job = null;

byId("batch-format").append(...formatOptions());

export const labels = () => ["Run", "Cancel"];
export const text = () => byId("batch-text").value;
export const stop = () => job?.abort();

const lines = () => text().split("\n").map((line) => line.trim()).filter(Boolean);
const shared = () => ({ ...speechFields(), response_format: byId("batch-format").value });
const bodyFor = (inputs, fields) => ({ items: inputs.map((input) => ({ input })), ...fields });

export function snippets() {
  const body = bodyFor(lines(), shared());
  const handling = [
    "response.read()",
    'for result in response.json()["results"]:',
    '    if result["status"] == "success":',
    `        with open(f"{result['index'] + 1:03}.${body.response_format}", "wb") as file:`,
    '            file.write(base64.b64decode(result["audio_data"]))',
    "    else:",
    '        print(result["index"] + 1, result["error"])',
  ];
  const python = pythonOverHttp(ROUTE, body, handling, ["base64"]);
  return { curl: curl(ROUTE, body, "batch.json"), python };
}

export async function run() {
  stop();
  showError(null);
  const own = (job = new AbortController());
  const fields = shared();
  const rows = lines().map((line, index) => new Row(line, index + 1, fields.response_format));
  byId("batch-rows").replaceChildren(...rows.map((row) => row.element));
  byId("batch-results").hidden = false;
  try {
    for (let first = 0; first < rows.length; first += LINES_A_CALL) {
      showProgress(rows);
      const some = rows.slice(first, first + LINES_A_CALL);
      const response = await post(ROUTE, bodyFor(some.map((row) => row.text), fields), own.signal);
      for (const result of (await response.json()).results) some[result.index].show(result);
    }
  } catch (error) {
    if (!own.signal.aborted) showError(error);
    for (const row of rows) if (row.status === "waiting") row.skip();
  }
  if (job === own) showProgress(rows);
}

function showProgress(rows) {
  const count = (status) => rows.filter((row) => row.status === status).length;
  const [done, failed, skipped] = ["success", "error", "skipped"].map(count);
  Object.assign(byId("batch-progress"), { max: rows.length, value: done + failed });
  const others = [failed && `${failed} failed`, skipped && `${skipped} not made`];
  write("batch-count", [`${done} of ${rows.length} done`, ...others.filter(Boolean)].join(", "));
}

class Row {
  status = "waiting";
  #note = make("span", { className: "hint" }, "Waiting");
  #number;
  #format;
  #body;

  constructor(line, number, format) {
    [this.text, this.#number, this.#format] = [line, number, format];
    this.#body = make("div", {}, make("p", { dir: "auto" }, line));
    const place = make("span", { className: "hint" }, String(number));
    this.element = make("li", {}, place, this.#body, this.#note);
  }

  show({ status, audio_data: audio, media_type: type, duration_s: duration, error }) {
    this.status = status;
    if (status !== "success") {
      this.#note.remove();
      this.#body.append(make("p", { className: "failure" }, error));
      return;
    }
    const name = `${String(this.#number).padStart(3, "0")}.${this.#format}`;
    const file = new File([fromBase64(audio)], name, { type });
    const download = make("button", { className: "small", onclick: () => save(file) }, "Download");
    download.setAttribute("aria-label", `Download line ${this.#number}`);
    const play = playButton(`Play line ${this.#number}`, (event) => {
      const playback = beginPlayback(this.text, event, { measured: false });
      playback.playFile(file).catch((failure) => playback.fail(failure));
    });
    this.#note.textContent = `${duration.toFixed(1)} s`;
    this.element.append(play, download);
  }

  skip() {
    this.status = "skipped";
    this.#note.textContent = "Not made";
  }
}

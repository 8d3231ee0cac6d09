// The entry point. A tab exports `labels`, `text`, `run`, `snippets`, and optionally `stop`.

// This comes first, since it restores the controls that other modules read as they load.
import { keep } from "./draft.js";
import { apiKey, setApiKey } from "./api.js";
import { startAudio } from "./audio.js";
import { changes } from "./options.js";
import * as panel from "./playback-panel.js";
import { byId, write } from "./dom.js";
import { InputError, clearInputError, showError } from "./errors.js";
import { lexiconChanges } from "./lexicon.js";
import "./named-blends.js";
import { silence } from "./playback.js";
import { watchReading } from "./reading.js";
import { connection, reconnect } from "./socket.js";
import { setUpTabs } from "./tablist.js";
import * as batch from "./tabs/batch.js";
import * as live from "./tabs/live.js";
import * as single from "./tabs/single.js";
import * as stream from "./tabs/stream.js";
import { loadVoices } from "./voices.js";

const TABS = { single, stream, live, batch };
let tab;

const refreshReading = watchReading(() => tab.text());

function showTab() {
  const [speakLabel, stopLabel] = tab.labels();
  write("speak-label", speakLabel);
  write("stop-label", stopLabel);
  // The Live tab needs a WebSocket, which has no curl equivalent.
  byId("copy-curl").disabled = tab === live;
  onInputChanged();
}

function onInputChanged() {
  byId("snippet").hidden = true;
  write("copied", "");
  clearInputError();
  refreshReading();
}

function speak(event) {
  useKey();
  if (tab.text().trim()) tab.run(event);
  else showError(new InputError("There is no text to speak."));
}

function stop() {
  silence();
  panel.stop();
  tab.stop?.();
}

/** Escape stops any sound first, and only then cancels work. In a form or a search it stays there. */
function escape({ target, repeat }) {
  const isLocal = target.closest("#correction") || (target.type === "search" && target.value);
  if (!repeat && !silence() && !isLocal) stop();
}

function useKey() {
  const key = byId("key").value.trim();
  if (key === apiKey()) return;
  setApiKey(key);
  showError(null);
  reconnect();
  onInputChanged();
}

async function copy(language) {
  const code = tab.snippets()[language];
  write("snippet", code);
  byId("snippet").hidden = false;
  try {
    await navigator.clipboard.writeText(code);
    write("copied", "Copied");
  } catch {
    // A page that came over plain HTTP from another machine has no clipboard.
    getSelection().selectAllChildren(byId("snippet"));
    write("copied", "Selected, for you to copy");
  }
}

byId("key").value = apiKey();
byId("key").onchange = useKey;
byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey();
};
byId("speak").onclick = speak;
byId("stop").onclick = stop;
byId("copy-curl").onclick = () => copy("curl");
byId("copy-python").onclick = () => copy("python");
changes.addEventListener("change", onInputChanged);
lexiconChanges.addEventListener("change", onInputChanged);
// A server that has restarted may have other voices.
connection.addEventListener("open", () => {
  loadVoices().catch(showError);
  refreshReading();
});
document.addEventListener("input", showTab);
// The audio device takes a while to start, so start it on any press, before Speak is pressed.
document.addEventListener("pointerdown", startAudio);
document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") return escape(event);
  startAudio();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!event.repeat) speak(event);
  }
});

let tabName = keep("tab", () => tabName) ?? "stream";
setUpTabs(tabName, (name) => {
  [tab, tabName] = [TABS[name], name];
  showError(null);
  showTab();
});
reconnect();
loadVoices().catch(showError);

// Joins the parts. A tab has `labels`, `text()`, `run(event)`, `snippets()`, and perhaps `stop()`.

import { apiKey, setApiKey } from "./api.js";
import { changes } from "./choice.js";
import * as deck from "./deck.js";
import { byId, showError, write } from "./dom.js";
import { wake } from "./player.js";
import { watchReading } from "./reading.js";
import { reconnect } from "./socket.js";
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
  // curl cannot hold a conversation on a socket.
  byId("copy-curl").disabled = tab === live;
  outdate();
}

function outdate() {
  byId("snippet").hidden = true;
  write("copied", "");
  refreshReading();
}

function speak(event) {
  useKey();
  if (tab.text().trim()) tab.run(event);
  else showError(new Error("There is no text to speak."));
}

function stop() {
  deck.stop();
  tab.stop?.();
}

function useKey() {
  const key = byId("key").value.trim();
  if (key === apiKey()) return;
  setApiKey(key);
  showError(null);
  reconnect();
  outdate();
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
byId("key-form").onsubmit = (event) => event.preventDefault();
byId("speak").onclick = speak;
byId("stop").onclick = stop;
byId("copy-curl").onclick = () => copy("curl");
byId("copy-python").onclick = () => copy("python");
changes.addEventListener("change", outdate);
document.addEventListener("input", showTab);
// The audio device takes a while to start, so any press starts it, ahead of the one that speaks.
document.addEventListener("pointerdown", wake);
document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") return stop();
  wake();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (!event.repeat) speak(event);
  }
});

setUpTabs("stream", (name) => {
  tab = TABS[name];
  showTab();
});
reconnect();
loadVoices().catch(showError);

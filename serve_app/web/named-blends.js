// Names a blend, on the server if the key may, and otherwise in this browser.

import { call } from "./api.js";
import { byId, write } from "./dom.js";
import { InputError, explain } from "./errors.js";
import { addLocalBlend, areBlendsStored, removeLocalBlend } from "./local-blends.js";
import { changes, chosen, firstVoice, voiceName } from "./options.js";
import { focusVoices, hasVoice, loadVoices } from "./voices.js";

const NAME = /^\p{L}[\p{L}\p{M}\p{N}_-]*$/u;

const change = (name, options) =>
  call(`/v1/audio/voices/${encodeURIComponent(name)}`, { ...options, read: (response) => response.text() });

async function saveBlend() {
  const [name, blend] = [byId("blend-name").value.trim().toLowerCase().replace(/\s+/g, "_"), voiceName()];
  if (!NAME.test(name)) {
    throw new InputError("Begin the name with a letter, and use only letters, digits, _ and -.");
  }
  // The server would replace a voice of that name, which someone else may just have added.
  await loadVoices();
  if (hasVoice(name)) throw new InputError(`There is already a voice named ${name}. Choose another name.`);
  try {
    await change(name, { method: "PUT", body: { blend } });
  } catch (error) {
    if (error.code !== "voices_not_allowed") throw error;
    addLocalBlend(name, blend);
  }
  byId("blend-name").value = "";
  await loadVoices(name);
  focusVoices();
}

async function deleteBlend() {
  const { id, isLocal } = firstVoice();
  if (!confirm(`Delete the blend ${id}${isLocal ? "" : " for everyone who uses this server"}?`)) return;
  if (isLocal) removeLocalBlend(id);
  else await change(id, { method: "DELETE" });
  await loadVoices();
  focusVoices();
}

function showBlend() {
  write("blend-error", "");
  const { id, blend, isLocal } = firstVoice();
  byId("named-blend").hidden = chosen.size > 1 || !blend;
  if (!blend) return;
  const lasts = areBlendsStored() ? "only in this browser" : "only until this page is closed";
  const local = `This key may not save voices, so the name is kept ${lasts}. To share it, add this to the server's settings:`;
  write("blend-place", isLocal ? local : "This blend is saved on the server:");
  // The name is quoted, or YAML would read `no` as false.
  write("blend-setting", isLocal ? `aliases: {"${id}": ${blend}}` : blend);
}

const showFailure = (error) => write("blend-error", explain(error));

byId("blend-form").onsubmit = (event) => {
  event.preventDefault();
  saveBlend().catch(showFailure);
};
byId("blend-delete").onclick = () => deleteBlend().catch(showFailure);
changes.addEventListener("change", showBlend);

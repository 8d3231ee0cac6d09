// Plays a voice, a correction or a batch line without replacing the speech in the playback panel.

import { iconButton } from "./dom.js";
import { showError } from "./errors.js";
import { Playback } from "./playback.js";

/** Returns a new playback, for the caller to give audio to. */
export function beginPreview() {
  showError(null);
  const playback = new Playback("", { beganMs: performance.now() });
  playback.signal.addEventListener("abort", () => playback.error && showError(playback.error));
  return playback;
}

/** A button that calls `play` with a new playback, and stops that if it is pressed again. */
export function previewButton(label, play) {
  let playback = null;
  const button = iconButton("play", label, () => {
    if (playback) return playback.stop();
    playback = beginPreview();
    button.setAttribute("aria-pressed", true);
    playback.signal.addEventListener("abort", () => {
      playback = null;
      button.setAttribute("aria-pressed", false);
    });
    play(playback);
  });
  button.setAttribute("aria-pressed", false);
  return button;
}

// The page's audio context, and decoding files with it.

/** The player needs the context to run at the audio's own rate. */
export const RATE = 24_000;

let context;

/** A browser lets audio start only on a click or a key, so this is called from those. */
export function startAudio() {
  context ??= new AudioContext({ sampleRate: RATE, latencyHint: "interactive" });
  if (context.state !== "running") context.resume();
  return context;
}

export async function decode(file) {
  const audio = await context.decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error(`This browser cannot play ${file.name}, but it can be downloaded.`);
  });
  return audio.getChannelData(0);
}

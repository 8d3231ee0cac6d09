// Gapless playback. Each piece starts on the exact frame of the audio clock where the last ends.

/** The context runs at the audio's own rate: pieces resampled one by one would click at the joins. */
export const RATE = 24_000;
/** The audio thread works ahead in blocks, so a piece scheduled any sooner would start late. */
const LEAD_FRAMES = 0.02 * RATE;
const BLOCK_FRAMES = 128;
/** The longer lead after an underrun, since a stream that had one is likely to have more. */
const RECOVERY_FRAMES = 0.1 * RATE;

let context;

/** A browser lets audio start only on a click or a key, so this is called from those. */
export function startAudio() {
  context ??= new AudioContext({ sampleRate: RATE, latencyHint: "interactive" });
  if (context.state !== "running") context.resume();
}

export async function decode(file) {
  const audio = await context.decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error(`This browser cannot play ${file.name}, but it can be downloaded.`);
  });
  return audio.getChannelData(0);
}

/** One stream of samples. Frames count on the audio clock, and offsets within the stream. */
export class Track {
  pieces = [];
  length = 0;
  #sources = new Set();
  #nextFrame = null;
  #onEmpty;

  constructor(onEmpty) {
    this.#onEmpty = onEmpty;
  }

  get isEmpty() {
    return this.#sources.size === 0;
  }

  /** Schedules and returns a piece. If it came late, `gap` is the frames of silence before it. */
  add(samples) {
    const now = Math.ceil(context.currentTime * RATE);
    const due = this.#nextFrame ?? now + LEAD_FRAMES;
    const frame = due < now + BLOCK_FRAMES ? now + RECOVERY_FRAMES : due;
    const buffer = context.createBuffer(1, samples.length, RATE);
    buffer.copyToChannel(samples, 0);
    const source = new AudioBufferSourceNode(context, { buffer });
    source.onended = () => {
      source.disconnect();
      if (this.#sources.delete(source) && this.isEmpty) this.#onEmpty();
    };
    source.connect(context.destination);
    source.start(frame / RATE);
    this.#sources.add(source);

    const piece = { buffer, frame, offset: this.length, gap: frame - due };
    this.pieces.push(piece);
    this.length += samples.length;
    this.#nextFrame = frame + samples.length;
    return piece;
  }

  /** The result is negative once the audio clock has passed `frame`. */
  secondsUntil(frame) {
    return frame / RATE - context.currentTime;
  }

  /** How many seconds of the stream have come out of the speaker. */
  heard() {
    const frame = (context.currentTime - (context.outputLatency || 0)) * RATE;
    const piece = this.pieces.findLast((p) => p.frame <= frame);
    return piece ? (piece.offset + Math.min(frame - piece.frame, piece.buffer.length)) / RATE : 0;
  }

  stop() {
    for (const source of this.#sources) source.stop();
    this.#sources.clear();
  }
}

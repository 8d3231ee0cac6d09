// Runs in a page. It plays events into an OfflineAudioContext, whose clock the test controls.

import { Player } from "/client/player.js";

const RATE = 24_000;

/**
 * `steps` is a list of `[frame, actions]`. An action is `[player, event or "stop" or "heard"]`.
 * An audio event has `samples`, as integers. Returns the output, and what the players reported.
 */
export async function render(length, steps, options = {}) {
  const context = new OfflineAudioContext(1, length, RATE);
  const first = new Player(context, options);
  const [players, heard] = [[first, new Player(context, { after: first })], []];
  for (const [frame, actions] of steps) {
    context.suspend(frame / RATE).then(() => {
      for (const [index, action] of actions) {
        if (typeof action === "string") {
          heard.push(players[index][action]());
        } else {
          const data = new Uint8Array(Int16Array.from(action.samples ?? []).buffer);
          players[index].add({ ...action, data });
        }
      }
      context.resume();
    });
  }
  const output = (await context.startRendering()).getChannelData(0);
  const samples = Array.from(output, (sample) => sample * 32768);
  return { samples, heard, underruns: players.map((player) => player.underruns) };
}

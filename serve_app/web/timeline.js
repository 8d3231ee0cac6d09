// Seconds of audio against time: a step for each chunk that arrives, and a slope as they play.
// The height between the two is the buffer.

const MARGIN = { left: 34, right: 14, top: 8, bottom: 20 };

export function drawTimeline(canvas, playback) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const ctx = canvas.getContext("2d");
  ctx.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(`--${name}`);

  const chunks = playback?.chunks ?? [];
  const last = chunks.at(-1);
  const across = axis(last ? Math.max(last.due + last.length, playback.elapsed) : 4, width / 50);
  const up = axis(last ? playback.duration : 4, 4);
  const x = (s) => MARGIN.left + (s / across.at(-1)) * (width - MARGIN.left - MARGIN.right);
  const y = (s) => MARGIN.top + (1 - s / up.at(-1)) * (height - MARGIN.top - MARGIN.bottom);

  function trace(points) {
    ctx.beginPath();
    for (const [time, audio] of points) ctx.lineTo(x(time), y(audio));
  }

  function line(points, name, lineWidth = 1.5, dashes = []) {
    trace(points);
    Object.assign(ctx, { strokeStyle: colour(name), lineWidth, lineJoin: "round" });
    ctx.setLineDash(dashes);
    ctx.stroke();
  }

  Object.assign(ctx, { font: `11px ${style.fontFamily}`, fillStyle: colour("quiet") });
  ctx.textAlign = "center";
  for (const time of across) ctx.fillText(`${time} s`, x(time), height - 4);
  ctx.textAlign = "right";
  for (const audio of up) {
    if (audio) ctx.fillText(`${audio} s`, MARGIN.left - 6, y(audio) + 4);
    line([[0, audio], [across.at(-1), audio]], "line", 1);
  }
  if (!last) return;

  const now = playback.elapsed;
  const arrived = chunks.flatMap((c) => [[c.arrived, c.offset], [c.arrived, c.offset + c.length]]);
  arrived.push([now, playback.duration]);
  const planned = chunks.flatMap((c) => slope(c, c.length));
  const played = chunks
    .filter((c) => c.due <= now)
    .flatMap((c) => slope(c, Math.min(c.length, now - c.due)));
  played.push([now, played.at(-1)?.[1] ?? 0]);

  trace([...arrived, ...played.toReversed()]);
  ctx.fillStyle = colour("tint");
  ctx.fill();
  if (playback.state === "playing") line(planned, "edge", 1, [3, 4]);
  line(arrived, "accent");
  line(played, "text");
  for (const { arrived: time, due, offset, length, stall } of chunks) {
    ctx.beginPath();
    ctx.arc(x(time), y(offset + length), 2, 0, 2 * Math.PI);
    ctx.fillStyle = colour("accent");
    ctx.fill();
    if (stall) line([[due - stall, offset], [due, offset]], "bad", 4);
  }
}

const slope = ({ due, offset }, length) => [[due, offset], [due + length, offset + length]];

/** About `count` round values, from 0 to at least `most`. */
function axis(most, count) {
  const least = most / Math.max(count, 2);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= least);
  const length = Math.ceil(most / step) + 1;
  return Array.from({ length }, (_, index) => Number((index * step).toPrecision(6)));
}

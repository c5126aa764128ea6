// Play, pause, step, speed and the timeline.
/** @import { App } from "./app.js" */

import { prepare, roundStep } from "./camera.js";
import { find, h, isTyping, onClick, part, patch } from "./dom.js";
import { COLOURS, FONT, eventColour, fade, icon } from "./theme.js";

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16];
const MARGIN = 10;

/** @param {number} seconds @param {number} digits After the point. */
export function clock(seconds, digits = 2) {
  const rounded = Number(seconds.toFixed(digits));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

/** Like events share a lane, so that one kind does not hide all the rest. @param {string} colour */
const laneOf = (colour) =>
  [COLOURS.interest, COLOURS.door].includes(colour) ? 0 : [COLOURS.text, COLOURS.out].includes(colour) ? 2 : 1;

/** @param {App} app */
export function startTransport(app) {
  const [timeline, speed] = [find("timeline", HTMLCanvasElement), find("speed", HTMLSelectElement)];
  /** Where the pointer holds the playhead. @type {number | null} */
  let held = null;
  /** @type {number | null} */
  let wanted = null;
  let isSeeking = false;
  /** The ticks that are marked, by colour. @type {[string, number[]][]} */
  let marks = [];

  /** A drag asks for many ticks, and only the last of them matters. @param {number} tick */
  async function seek(tick) {
    wanted = Math.max(0, Math.round(tick));
    if (isSeeking) return;
    isSeeking = true;
    while (wanted !== null) {
      const sent = app.command({ seek: wanted });
      wanted = null;
      await sent;
    }
    isSeeking = false;
  }

  /** The server counts each move from where the last was going, since keys repeat faster than frames arrive. @param {number} ticks */
  function move(ticks) {
    if (wanted !== null) app.command({ seek: wanted });
    wanted = null;
    app.command({ move: Math.round(ticks) });
  }

  function draw() {
    const {
      tick,
      status: { span, target },
    } = app.frame;
    const [context, { rate }, width, height] = [
      prepare(timeline),
      app.scene.world,
      timeline.clientWidth,
      timeline.clientHeight,
    ];
    const perTick = Math.max(1, width - 2 * MARGIN) / Math.max(1, span.end - span.first);
    const across = (/** @type {number} */ at) => MARGIN + (at - span.first) * perTick;
    const [top, depth, now] = [19, height - 25, across(held ?? target ?? tick)];
    context.clearRect(0, 0, width, height);
    /** @type {[number, string][]} */
    const stretches = [
      [span.end, "#0f131b"],
      [span.head, "#222a3a"],
      [tick, fade(COLOURS.accent, 0.14)],
    ];
    for (const [end, colour] of stretches) {
      context.beginPath();
      context.roundRect(MARGIN, top, Math.max(0, across(end) - MARGIN), depth, 4);
      context.fillStyle = colour;
      context.fill();
    }
    const step = roundStep(70 / perTick / rate);
    [context.font, context.textBaseline, context.fillStyle] = [`10px ${FONT}`, "top", COLOURS.out];
    for (let count = Math.ceil(span.first / rate / step); count * step * rate <= span.end; count++) {
      const x = Math.round(across(count * step * rate));
      context.fillRect(x, 6, 1, 10);
      if (x < width - 40) context.fillText(clock(count * step, step < 0.1 ? 2 : step < 1 ? 1 : 0), x + 4, 5);
    }
    for (const [colour, ticks] of marks) {
      const height = (depth - 5) / 3;
      context.fillStyle = colour;
      for (const at of ticks.filter((it) => it >= span.first && it <= span.head)) {
        context.fillRect(Math.round(across(at)), top + 3 + laneOf(colour) * height, 2, height - 1.5);
      }
    }
    context.beginPath();
    context.roundRect(now - 5, 8, 10, 10, [2, 2, 5, 5]);
    context.rect(now - 1, 16, 2, height - 19);
    context.fillStyle = COLOURS.accent;
    context.fill();
  }

  function show() {
    const { tick, status } = app.frame;
    patch(part("play"), icon(status.is_playing ? "pause" : "play"));
    part("play").setAttribute("aria-label", status.is_playing ? "Pause" : "Play");
    patch(
      part("clock"),
      h("b", {}, clock(tick / app.scene.world.rate)),
      h("span", {}, status.target === null ? `tick ${tick}` : "seeking…"),
    );
    if (document.activeElement !== speed) speed.value = String(status.speed);
    for (const [name, value] of Object.entries({ min: status.span.first, max: status.span.end, now: tick }))
      timeline.setAttribute(`aria-value${name}`, String(value));
    draw();
  }

  /** @param {PointerEvent} event */
  function scrub({ offsetX }) {
    const { first, end } = app.frame.status.span;
    held = first + Math.max(0, Math.min(1, (offsetX - MARGIN) / (timeline.clientWidth - 2 * MARGIN))) * (end - first);
    seek(held);
    draw();
  }

  timeline.addEventListener("pointerdown", (event) => {
    timeline.setPointerCapture(event.pointerId);
    scrub(event);
  });
  timeline.addEventListener("pointermove", (event) => held !== null && scrub(event));
  timeline.addEventListener("lostpointercapture", () => (held = null));
  new ResizeObserver(draw).observe(timeline);

  /** Each button, with its key and what it does. With Shift, a step is of a second. @type {[string, string, (isFar: boolean) => unknown][]} */
  const controls = [
    ["to-start", "Home", () => seek(0)],
    ["step-back", "ArrowLeft", (isFar) => move(isFar ? -app.scene.world.rate : -1)],
    ["play", "Space", () => app.command({ play: !app.frame.status.is_playing })],
    ["step", "ArrowRight", (isFar) => move(isFar ? app.scene.world.rate : 1)],
    ["to-head", "End", () => seek(app.frame.status.span.head)],
  ];
  controls.forEach(([id, , act]) => part(id).addEventListener("click", (event) => act(event.shiftKey)));
  document.addEventListener("keydown", (event) => {
    const control = controls.find(([, code]) => code === event.code);
    // Space presses a button that the keyboard has moved to.
    const isPress =
      event.code === "Space" && event.target instanceof Element && event.target.matches("button, summary");
    if (
      !control ||
      isPress ||
      isTyping(event) ||
      event.defaultPrevented ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey
    )
      return;
    event.preventDefault();
    control[2](event.shiftKey);
  });
  // A button that was clicked gives the keys back, so that Space still plays and pauses.
  document.addEventListener(
    "click",
    ({ detail }) => detail > 0 && document.activeElement instanceof HTMLButtonElement && document.activeElement.blur(),
  );
  speed.append(...SPEEDS.map((value) => h("option", { value }, `${value}×`)));
  speed.addEventListener("change", async () => {
    await app.command({ speed: Number(speed.value) });
    speed.blur();
  });
  onClick("seek", (tick) => seek(Number(tick)));
  app.on("frame", show);
  app.on("panels", () => {
    const { first, end } = app.frame.status.span;
    const ticksToAMark = (3 * (end - first + 1)) / timeline.width;
    const byColour = Map.groupBy(app.panels?.events.marks ?? [], ([, kind]) => eventColour(kind));
    const spaced = (/** @type {[number, string][]} */ all) => [
      ...new Map(all.map(([at]) => [Math.floor(at / ticksToAMark), at])).values(),
    ];
    marks = [...byColour].map(([colour, all]) => [colour, spaced(all)]);
    draw();
  });
}

// Plays the run that a shared page holds, in place of a server. `src/share` writes it.
/** @import { Fact, Frame, Link, Row, Scene, Sound, SoundField, View } from "./types.js" */

import { locate, readFrame } from "./frame.js";
import { listing, matcher, matches } from "./recorded-events.js";

/**
 * @typedef {object} Index
 * @property {Scene} scene
 * @property {Row[]} events
 * @property {number} dropped
 * @property {Record<number, [string, string | null]>[]} names Of the agents, and of the instances.
 * @property {[Sound, SoundField][]} sound_fields
 * @property {[number, number][]} frames The tick and the length of each.
 * @property {[number, number, number[][]][]} stills The same, with the agents and the instances that each has panels for.
 */
/** @typedef {{ facts: Fact[], agent: Record<number, any>, interest: Record<number, any> }} Still */

/** Further than this between two frames, in metres a second, is a jump and not a walk. */
const FASTEST_WALK = 12;

/** @param {ArrayBuffer} bytes */
const readJson = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {string} base64 @returns {Promise<Link>} */
export async function openRecording(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const run = await new Response(
    new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).arrayBuffer();
  let offset = 4;
  const take = (/** @type {number} */ length) => run.slice(offset, (offset += length));
  /** @type {Index} */
  const index = readJson(take(new DataView(run).getUint32(0, true)));
  const frames = index.frames.map(([tick, length]) => ({ tick, bytes: take(length) }));
  const stills = index.stills.map(([tick, length, subjects]) => ({ tick, subjects, bytes: take(length) }));
  const known = [
    ...index.names.flatMap((all) => Object.values(all).flat()),
    ...index.scene.world.interests.map((it) => it.name),
  ];
  const names = new Set(known.flatMap((name) => name?.toLowerCase() ?? []));
  const [first, end, rate] = [frames[0].tick, frames[frames.length - 1].tick, index.scene.world.rate];

  let [now, isPlaying, speed, version, lastTime] = [first, false, 1, 0, 0];
  /** @type {View} */
  let view = {
    selection: null,
    filter: { kinds: [], text: "", agent: null, interest: null, subject: null },
    is_of_selection: false,
    breaks: [],
  };
  /** @type {Row | null} */
  let brokeOn = null;
  let wake = () => {};
  const latest = (/** @type {{ tick: number }[]} */ all) => all.findLastIndex((it) => it.tick <= now);

  /** Plays on to a tick, or to the first break before it. @param {number} to */
  function playTo(to) {
    const [from, matchers] = [Math.floor(now), view.breaks.map(({ filter }) => matcher(filter, names))];
    const isBreak = (/** @type {Row} */ row) =>
      row.tick >= from && row.tick < Math.floor(to) && matchers.some((takes) => takes(row));
    brokeOn = index.events.find(isBreak) ?? null;
    now = brokeOn ? brokeOn.tick + 1 : Math.min(end, to);
  }

  function advance() {
    const time = performance.now();
    playTo(now + ((time - lastTime) / 1000) * rate * speed);
    [isPlaying, lastTime] = [!brokeOn && now < end, time];
    version += 1;
  }

  /** @param {any} change As `ViewChange` in `src/controller/view.rs`. */
  function changeView(change) {
    const target = change.add_break ? { filter: change.add_break, scenario: null } : change.remove_break;
    const others = view.breaks.filter((it) => JSON.stringify(it) !== JSON.stringify(target));
    const [filter, isOfSelection] = change.filter ?? [view.filter, view.is_of_selection];
    const selection = "select" in change ? change.select : view.selection;
    view = {
      selection,
      filter,
      is_of_selection: isOfSelection,
      breaks: change.add_break ? [...others, target] : others,
    };
  }

  /** Moves the agents of a frame part of the way to the next. @param {Frame} frame @param {Frame} next */
  function blend({ agents, tick }, next) {
    const [share, furthest] = [(now - tick) / (next.tick - tick), (FASTEST_WALK * (next.tick - tick)) / rate];
    for (let at = 0; at < agents.count; at++) {
      const [across, down] = [next.agents.x[at] - agents.x[at], next.agents.z[at] - agents.z[at]];
      if (next.agents.id[at] !== agents.id[at] || Math.hypot(across, down) > furthest) continue;
      agents.x[at] += across * share;
      agents.z[at] += down * share;
    }
  }

  return {
    scene: async () => index.scene,
    async frame({ seen }) {
      if (!isPlaying && seen === version) await new Promise((resolve) => (wake = () => resolve(null)));
      if (isPlaying) advance();
      const at = latest(frames);
      const frame = readFrame(frames[at].bytes.slice(0));
      if (at + 1 < frames.length) blend(frame, readFrame(frames[at + 1].bytes));
      const fixed = {
        scene: 0,
        loads: 0,
        span: { first, head: end, end },
        target: null,
        is_outdated: false,
        is_pack_broken: false,
        refusal: null,
        view,
        player: null,
      };
      return {
        ...frame,
        tick: Math.floor(now),
        status: { ...fixed, version, is_playing: isPlaying, speed, broke_on: brokeOn },
      };
    },
    async panels({ agent, interest, filter, events_from: from, find }) {
      const [tick, frame] = [Math.floor(now), readFrame(frames[latest(frames)].bytes)];
      const [kind, id] =
        agent === undefined
          ? /** @type {const} */ (["interest", interest ?? -1])
          : /** @type {const} */ (["agent", agent]);
      const own = stills.findLast((it) => it.tick <= now && it.subjects[kind === "agent" ? 0 : 1].includes(id));
      /** @type {Still[]} */
      const [newest, still] = [stills[latest(stills)], own].map((it) => it && readJson(it.bytes));
      const [panel, isPresent] = [still?.[kind][id] ?? null, locate(frame, { kind, id }) !== null];
      return {
        tick,
        as_of: own?.tick,
        agent: kind === "agent" && isPresent ? panel : null,
        interest: kind === "interest" && isPresent ? panel : null,
        gone: panel && !panel.sheet ? panel : null,
        facts: newest.facts,
        found: find
          ? [matches(frame.agents, index.names[0], find), matches(frame.interests, index.names[1], find)]
          : null,
        events: listing(index.events.filter(matcher(filter, names)), tick, from, index.dropped),
        problems: [],
      };
    },
    soundField: async (sound) =>
      index.sound_fields.find(([it]) => it.tick === sound.tick && `${it.at}` === `${sound.at}`)?.[1] ?? null,
    async command(request) {
      const asked = typeof request === "string" ? {} : request;
      if (typeof asked.move === "number") {
        isPlaying = false;
        playTo(Math.max(first, Math.floor(now) + asked.move));
      }
      if (typeof asked.seek === "number")
        [now, isPlaying, brokeOn] = [Math.max(first, Math.min(end, asked.seek)), false, null];
      if (typeof asked.play === "boolean")
        [now, isPlaying, lastTime] = [asked.play && now >= end ? first : now, asked.play, performance.now()];
      if (typeof asked.speed === "number") speed = asked.speed;
      if (asked.view) changeView(asked.view);
      version += 1;
      wake();
      return version;
    },
  };
}

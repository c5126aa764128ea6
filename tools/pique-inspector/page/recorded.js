// Plays the run that a shared page holds, in place of a server. `src/share.rs` writes it.
/** @import { AgentPanel, Fact, Filter, Frame, InterestPanel, Link, Row, Scene, Sound, SoundField } from "./types.js" */

import { readFrame } from "./frame.js";

/** @typedef {{ scene: Scene, events: Row[], sound_fields: [Sound, SoundField][], stills: [number, number, number][] }} Index */
/** @typedef {{ facts: Fact[], agents: Record<number, AgentPanel>, interests: Record<number, InterestPanel> }} Sheets */

const LISTED_BEFORE = 150,
  LISTED_AFTER = 30,
  MOST_MARKS = 4000;
/** Further than this between two frames, in metres a second, is a jump and not a walk. */
const FASTEST_WALK = 12;

/** @param {ArrayBuffer} bytes */
const readJson = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** @param {Filter} filter */
function matcher({ kinds, text, agent, interest }) {
  const words = text.toLowerCase().split(/\s+/);
  return (/** @type {Row} */ row) =>
    (kinds.length === 0 || kinds.includes(row.kind)) &&
    (agent === undefined || row.agent === agent) &&
    (interest === undefined || row.interest === interest) &&
    words.every((word) => row.text.toLowerCase().includes(word));
}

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
  const frames = index.stills.map(([tick, length]) => ({ tick, bytes: take(length) }));
  const sheets = index.stills
    .map(([tick, , length]) => ({ tick, bytes: take(length) }))
    .filter((it) => it.bytes.byteLength > 0);
  const [first, end, rate] = [frames[0].tick, frames[frames.length - 1].tick, index.scene.world.rate];

  let [now, isPlaying, speed, version, lastTime] = [first, false, 1, 0, 0];
  /** @type {Filter[]} */
  let breaks = [];
  /** @type {Row | null} */
  let brokeOn = null;
  let wake = () => {};
  const latest = (/** @type {{ tick: number }[]} */ stills) => stills.findLastIndex((still) => still.tick <= now);

  function advance() {
    const time = performance.now();
    const to = Math.min(end, now + ((time - lastTime) / 1000) * rate * speed);
    const [from, matchers] = [Math.floor(now), breaks.map(matcher)];
    brokeOn =
      index.events.find(
        (row) => row.tick >= from && row.tick < Math.floor(to) && matchers.some((takes) => takes(row)),
      ) ?? null;
    [now, isPlaying, lastTime] = [brokeOn ? brokeOn.tick + 1 : to, !brokeOn && to < end, time];
    version += 1;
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
        player: null,
      };
      return {
        ...frame,
        tick: Math.floor(now),
        status: { ...fixed, version, is_playing: isPlaying, speed, broke_on: brokeOn },
      };
    },
    async panels({ agent = -1, interest = -1, filter }) {
      const tick = Math.floor(now);
      /** @type {Sheets} */
      const { facts, agents, interests } = readJson(sheets[latest(sheets)].bytes);
      const rows = index.events.filter(matcher(filter));
      const present = rows.findLastIndex((row) => row.tick < tick) + 1;
      const marked = rows.filter((_, at) => at % Math.ceil(rows.length / MOST_MARKS) === 0);
      const events = {
        total: rows.length,
        rows: rows.slice(Math.max(0, present - LISTED_BEFORE), present + LISTED_AFTER),
        marks: marked.map((row) => /** @type {[number, string]} */ ([row.tick, row.kind])),
      };
      return { tick, agent: agents[agent] ?? null, interest: interests[interest] ?? null, facts, events, problems: [] };
    },
    soundField: async (sound) =>
      index.sound_fields.find(([it]) => it.tick === sound.tick && `${it.at}` === `${sound.at}`)?.[1] ?? null,
    async command(request) {
      const asked = typeof request === "string" ? { seek: Math.floor(now) + 1 } : request;
      if (typeof asked.seek === "number")
        [now, isPlaying, brokeOn] = [Math.max(first, Math.min(end, asked.seek)), false, null];
      if (typeof asked.play === "boolean")
        [now, isPlaying, lastTime] = [asked.play && now >= end ? first : now, asked.play, performance.now()];
      if (typeof asked.speed === "number") speed = asked.speed;
      if (Array.isArray(asked.breaks)) breaks = asked.breaks;
      version += 1;
      wake();
    },
  };
}

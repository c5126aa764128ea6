// The colours of the map, and the icons.

export const COLOURS = {
  void: "#0b0e14",
  dark: "#141a27",
  lit: "#252e40",
  grid: "rgba(160, 185, 255, 0.05)",
  wall: "#566380",
  cover: "#3d3a3c",
  coverEdge: "#6b625c",
  window: "#79c4e8",
  water: "#14344f",
  door: "#d9a066",
  locked: "#ff5d6c",
  lamp: "#ffd08a",
  player: "#5eead4",
  interest: "#b79cff",
  active: "#f0abfc",
  sound: "#7dd3fc",
  out: "#78829a",
  text: "#e8ecf4",
  muted: "#97a2b8",
  accent: "#ffb443",
};

const CALM = ["#6aa9ff", "#a3d977", "#e8b4a0", "#8fd3e8"];
const ALERT = ["#ffd84d", "#ff9640", "#ff5d6c"];
export const FONT = 'Inter, "Segoe UI", system-ui, sans-serif';

/** @param {import("./types.js").WorldScene} world @param {number} level */
export function alertColour(world, level) {
  const share = (level - 1) / Math.max(1, world.alerts.length - 2);
  return level <= 0 ? CALM[0] : ALERT[Math.min(2, Math.round(share * 2))];
}

/** At rest, each faction has a colour, starting with that of the one with the most kinds of agent. @param {import("./types.js").WorldScene} world */
export function calmColours(world) {
  const size = (/** @type {number} */ faction) => world.archetypes.filter((it) => it.faction === faction).length;
  const factions = [...new Set(world.archetypes.map((it) => it.faction))].sort((a, b) => size(b) - size(a) || b - a);
  return world.archetypes.map((it) => CALM[factions.indexOf(it.faction) % CALM.length]);
}

/** @param {string} colour In hex. @param {number} alpha */
export const fade = (colour, alpha) =>
  colour +
  Math.round(Math.max(0, Math.min(1, alpha)) * 255)
    .toString(16)
    .padStart(2, "0");

/** Red, green and blue. @param {string} colour In hex. */
export const channels = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));

/** @param {string} from In hex. @param {string} to @param {number} share */
export const mix = (from, to, share) =>
  `rgb(${channels(from).map((own, at) => own * (1 - share) + channels(to)[at] * share)})`;

/** @param {string} kind Of an event. */
export function eventColour(kind) {
  if (["saw", "knocked_out", "cancelled", "refused"].includes(kind)) return ALERT[2];
  if (["alert", "lost"].includes(kind)) return ALERT[0];
  if (["said", "offered"].includes(kind)) return COLOURS.text;
  if (["joined", "interacted", "left"].includes(kind)) return CALM[0];
  if (["spawned", "merged", "activated", "completed", "retargeted", "removed"].includes(kind)) return COLOURS.interest;
  if (["door", "light", "signal"].includes(kind)) return COLOURS.door;
  return kind === "perceived" ? COLOURS.player : COLOURS.out;
}

/** Strokes on a square of 16. @type {Record<string, string>} */
const ICONS = {
  play: "M5 3v10l8-5z",
  pause: "M4.5 3.5v9h1.5v-9zM10 3.5v9h1.5v-9z",
  step: "m6 3.5 4.5 4.5L6 12.5",
  back: "M10 3.5 5.5 8l4.5 4.5",
  start: "M4 3.5v9M12 3.5 7.5 8l4.5 4.5",
  end: "M12 3.5v9M4 3.5 8.5 8 4 12.5",
  restart: "M3 8a5 5 0 1 0 1.6-3.7M4 1.8v3h3",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  follow: "M8 1.5v3M8 11.5v3M1.5 8h3M11.5 8h3M8 3.5a4.5 4.5 0 1 0 .01 0",
  pad: "M5 4.5h6a3.5 3.5 0 1 1-2 6.4H7a3.5 3.5 0 1 1-2-6.4M3.8 8h2.4M5 6.8v2.4M11 8h.01",
  break: "M5.8 2.5h4.4l3.3 3.3v4.4l-3.3 3.3H5.8l-3.3-3.3V5.8z",
  edit: "m2.5 13.5.7-3.2 7.5-7.5 2.5 2.5-7.5 7.5z",
  close: "m4.5 4.5 7 7M11.5 4.5l-7 7",
  up: "m4.5 10 3.5-4 3.5 4",
  down: "m4.5 6 3.5 4 3.5-4",
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3 3-3 3M13 6H6.5a3.5 3.5 0 0 0 0 7H9",
  open: "M2 4h4l1.5 1.5H14V13H2z",
  yes: "m3.5 8.5 3 3 6-7",
};

/** @param {string} name */
export function icon(name) {
  const make = (/** @type {string} */ tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon ${name}`);
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

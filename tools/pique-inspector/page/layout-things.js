// What a scenario's draft places, as shapes with handles, and the edits that add, move, turn and remove them.
/** @import { EditSession } from "./edit-session.js" */
/** @import { Draft, Path, Point, Syntax } from "./types.js" */

import { draftOf, fieldOf, value } from "./ron.js";

/** The lists of a scenario whose entries stand on the map. Later ones are drawn on top, and are picked first. */
const LISTS = ["regions", "obstacles", "doors", "links", "lights", "interests", "agents"];
const WALL_METRES = 0.2;
const LIGHT_HEIGHT = 2;

/**
 * @typedef {object} Thing
 * @property {[string, number]} path
 * @property {string} name
 * @property {Syntax} entry
 * @property {Handle[]} ends Its one point, or its two.
 * @property {Handle[]} stops The points of an agent's patrol or routine.
 * @property {number | null} facing In degrees, if it can be turned.
 */
/** @typedef {{ path: Path, at: Point }} Handle */

/** @param {number} amount */
const number = (amount) => value("word", String(Number(amount.toFixed(3))));
/** @param {Point} at */
const point = (at) => value("group", "", at.map(number));
/** @param {Record<string, Draft>} fields */
const group = (fields, form = "") =>
  value(
    "group",
    form,
    Object.entries(fields).map(([key, field]) => ({ ...field, key })),
  );

/** A list of the scenario, whether it is written or inherited. @param {EditSession} session @param {string} key @returns {Syntax | undefined} */
const listOf = (session, key) =>
  fieldOf(session.draft, key) ?? session.inheritance.inherited.find((it) => it.value.key === key)?.value;

/** The same, for changing. An inherited list is copied in, since a written one replaces it whole. @param {EditSession} session @param {string} key */
export function ownList({ draft, inheritance }, key) {
  const base = inheritance.inherited.find((it) => it.value.key === key);
  const list = fieldOf(draft, key) ?? (base ? { ...draftOf(base.value), seed: base.ron } : { ...value("list"), key });
  if (!draft.children.includes(list)) draft.children.push(list);
  return list;
}

/** @param {EditSession} session @param {Path} path */
const ownValue = (session, [list, ...steps]) =>
  steps.reduce(
    (/** @type {Draft | undefined} */ owner, step) =>
      typeof step === "number" ? owner?.children[step] : fieldOf(owner, step),
    ownList(session, String(list)),
  );

/** Returns a field of a group, which is added if it is not written. @param {Draft} owner @param {string} key @param {Draft} start */
function ownField(owner, key, start) {
  const field = fieldOf(owner, key) ?? { ...start, key };
  if (!owner.children.includes(field)) owner.children.push(field);
  return field;
}

/** @param {Syntax | undefined} written @param {Path} path @returns {Handle[]} */
function handle(written, path) {
  const at = written?.children.map(({ text }) => Number(text.replaceAll("_", ""))) ?? [];
  return at.length === 3 && at.every(Number.isFinite) ? [{ path, at: /** @type {Point} */ (at) }] : [];
}

/** @param {EditSession} session @returns {Thing[]} */
export const thingsOf = (session) =>
  LISTS.flatMap((list) =>
    (listOf(session, list)?.children ?? []).flatMap((entry, index) => {
      /** @type {[string, number]} */
      const path = [list, index];
      const ends = ["at", "from", "to"].flatMap((key) => handle(fieldOf(entry, key), [...path, key]));
      const stops = [
        ...(fieldOf(entry, "patrol")?.children ?? []).flatMap((stop, at) => handle(stop, [...path, "patrol", at])),
        ...(fieldOf(entry, "routine")?.children ?? []).flatMap((stop, at) =>
          handle(fieldOf(stop, "at"), [...path, "routine", at, "at"]),
        ),
      ];
      const turned = fieldOf(list === "interests" ? fieldOf(entry, "with") : entry, "facing");
      const facing = ["agents", "interests"].includes(list) ? Number(turned?.text ?? 0) || 0 : null;
      const name = ["name", "label", "interest"].map((key) => fieldOf(entry, key)?.text).find(Boolean) ?? "";
      return ends.length > 0 ? [{ path, name, entry, ends, stops, facing }] : [];
    }),
  );

/** Moves a point over the floor. A number that stays the same keeps the way in which it is written. @param {EditSession} session @param {Path} path @param {number} x @param {number} z */
export function move(session, path, x, z) {
  const parts = ownValue(session, path)?.children ?? [];
  for (const [part, amount] of /** @type {const} */ ([
    [parts[0], x],
    [parts[2], z],
  ])) {
    if (part && Number(part.text) !== amount) part.text = number(amount).text;
  }
}

/** @param {EditSession} session @param {Thing} thing @param {number} degrees */
export function turn(session, { path }, degrees) {
  const entry = ownValue(session, path);
  if (entry)
    ownField(path[0] === "interests" ? ownField(entry, "with", value("group")) : entry, "facing", number(0)).text =
      String(degrees);
}

/** Removes a thing, or a stop of an agent's route. @param {EditSession} session @param {Path} path */
export function remove(session, path) {
  const entry = path.slice(0, path.findLastIndex((step) => typeof step === "number") + 1);
  ownValue(session, entry.slice(0, -1))?.children.splice(Number(entry.at(-1)), 1);
}

/** Whether an agent's routine has more in it than the Routine tool writes, so that a patrol could not replace it. @param {Thing} agent */
export const hasDetailedRoutine = ({ entry }) =>
  (fieldOf(entry, "routine")?.children ?? []).some(
    (stop) => !fieldOf(stop, "at") || stop.children.some(({ key }) => key !== "at" && key !== "wait"),
  );

/** Adds a stop to an agent's patrol or routine. @param {EditSession} session @param {Thing} agent @param {"patrol" | "routine"} kind @param {Point} at */
export function addStop(session, agent, kind, at) {
  const entry = ownValue(session, agent.path);
  if (!entry) return;
  // An agent has one or the other, so a route of the other kind is turned into this one.
  const stopAt = (/** @type {Point} */ place) =>
    kind === "patrol" ? point(place) : group({ at: point(place), wait: number(2) });
  const earlier = fieldOf(entry, kind) ? [] : agent.stops.map((stop) => stopAt(stop.at));
  entry.children = entry.children.filter(({ key }) => key !== (kind === "patrol" ? "routine" : "patrol"));
  ownField(entry, kind, value("list")).children.push(...earlier, stopAt(at));
}

/**
 * Adds a thing, and returns its path. `kind` is its archetype, its interest, or its form of obstacle.
 * @param {EditSession} session @param {string} list @param {string} kind @param {Point} from @param {Point} to @returns {[string, number]}
 */
export function add(session, list, kind, from, to) {
  const { children } = ownList(session, list);
  const stem = list === "agents" ? kind : list[0].toUpperCase() + list.slice(1, -1);
  let count = 1;
  while (children.some((it) => fieldOf(it, "name")?.text === `${stem} ${count}`)) count += 1;
  const [name, ends] = [value("text", `${stem} ${count}`), { from: point(from), to: point(to) }];
  /** A wall that is drawn as a line gets some thickness. @param {Point} corner @param {number} way @returns {Draft} */
  const thick = (corner, way) =>
    point(
      /** @type {Point} */ (
        corner.map((it, axis) => (axis !== 1 && from[axis] === to[axis] ? it + (way * WALL_METRES) / 2 : it))
      ),
    );
  /** @type {Record<string, () => Draft>} */
  const makers = {
    agents: () => group({ name, archetype: value("text", kind), at: point(from) }),
    interests: () => group({ interest: value("text", kind), at: point(from) }),
    lights: () => group({ name, at: point([from[0], from[1] + LIGHT_HEIGHT, from[2]]), range: number(8) }),
    obstacles: () => group({ from: thick(from, -1), to: thick(to, 1) }, kind),
  };
  return [list, children.push(makers[list]?.() ?? group({ name, ...ends })) - 1];
}

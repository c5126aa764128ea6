// The fields of an interest, and the actions, as the form lays them out. Only the loader judges what is typed.
/** @import { Field, Schema } from "./types.js" */

/** @param {string} [usual] @param {string} [unit] @returns {Schema} */
const number = (usual, unit) => ({ type: "number", usual, unit });
/** @param {string} [names] @returns {Schema} */
const text = (names) => ({ type: "text", names });
/** @param {boolean} usual @returns {Schema} */
const truth = (usual) => ({ type: "truth", usual: String(usual) });
/** @param {Schema} item @param {string} noun @returns {Schema} */
const list = (item, noun) => ({ type: "list", item, noun });
/** @param {Record<string, Field>} fields @returns {Schema} */
const record = (fields) => ({ type: "record", fields });
/** @param {Record<string, Field>} fields In order. @returns {Schema} */
const tuple = (fields) => ({ type: "tuple", fields });
/** @param {Record<string, Schema | null>} variants @param {string} [usual] @returns {Schema} */
const variant = (variants, usual) => ({ type: "variant", variants, usual });
/** @param {string[]} words The first is the usual one. */
const choice = (...words) => variant(Object.fromEntries(words.map((word) => [word, null])), words[0]);
/** @param {Schema} schema @returns {Field} */
const required = (schema) => ({ ...schema, isRequired: true });
/** @param {Schema} schema @returns {Field} */
const shown = (schema) => ({ ...schema, isShown: true });
/** @param {Field} field @param {string} help @returns {Field} */
const told = (field, help) => ({ ...field, help });

/** RON, as it is written. @type {Schema} */
export const RAW = { type: "raw", usual: "0" };
/** @type {Schema} */
const FACTS = { type: "table", item: RAW, noun: "fact" };
const [SECONDS, METRES, DEGREES] = [number(undefined, "s"), number(undefined, "m"), number(undefined, "°")];
const EXPRESSION = { ...text(), unit: "ƒ" };
const POINT = tuple({ x: number("0"), y: number("0"), z: number("0") });
const TAGS = list(text("tag"), "tag");

/** Actions hold actions, so its variants are filled in below. */
export const ACTION = variant({}, "Say");
const ACTIONS = list(ACTION, "action");
/** @param {string} name @param {string} [names] */
const named = (name, names) => tuple({ [name]: text(names) });

ACTION.variants = {
  AddTag: named("tag", "tag"),
  RemoveTag: named("tag", "tag"),
  Set: tuple({ fact: text(), to: RAW }),
  SetAlert: named("level", "alert"),
  RaiseAlert: named("level", "alert"),
  Say: named("text"),
  Line: record({
    text: required(text()),
    audience: list(choice("Speaker", "Allies", "Enemies", "Spectators"), "audience"),
    priority: number("0"),
    seconds: SECONDS,
    no_chorus: METRES,
  }),
  Animate: named("animation"),
  KnockOut: null,
  WakeUp: null,
  Despawn: null,
  Teleport: record({ to: required(POINT) }),
  MoveTo: record({ to: required(POINT), run: truth(false) }),
  Use: named("label"),
  UseAs: tuple({ label: text(), role: text() }),
  Leave: null,
  Notify: named("label"),
  Tell: tuple({ metres: RAW }),
  SetStance: tuple({ stance: choice("Standing", "Crouching", "Prone") }),
  SetAcuity: tuple({ factor: RAW }),
  Send: named("event"),
  Spawn: record({
    interest: required(text("interest")),
    label: text(),
    at: choice("Here", "Agent", "Target"),
    attach: truth(false),
    bound: truth(false),
    inherit_history: truth(true),
    with: record({ priority: number(), range: METRES, lifespan: SECONDS, facing: DEGREES, facts: FACTS }),
  }),
  RemoveInterest: named("label"),
  OpenDoor: named("door"),
  CloseDoor: named("door"),
  LockDoor: named("door"),
  UnlockDoor: named("door"),
  LightOn: named("light"),
  LightOff: named("light"),
  Signal: named("name"),
  Cue: named("name"),
  Call: tuple({ name: text(), parameters: RAW }),
  Run: named("action", "action"),
  All: tuple({ actions: ACTIONS }),
  Random: tuple({ choices: list(tuple({ weight: number("1"), action: ACTION }), "choice") }),
  If: tuple({ when: EXPRESSION, then: ACTION }),
  IfElse: tuple({ when: EXPRESSION, then: ACTION, else: ACTION }),
  Later: tuple({ action: ACTION }),
  After: tuple({ seconds: RAW, action: ACTION }),
  AfterInRole: tuple({ seconds: RAW, action: ACTION }),
  OnTarget: tuple({ action: ACTION }),
  InRadius: tuple({ metres: RAW, action: ACTION }),
  OnInterests: tuple({ interest: text("interest"), metres: RAW, action: ACTION }),
  Choose: tuple({ choice: number("0") }),
  Situation: named("situation"),
  Raise: record({ situation: required(text()), facts: FACTS }),
  Ping: named("name"),
  Duet: tuple({ own: text(), partner: text() }),
};

const ELIGIBLE = record({
  requires: TAGS,
  forbids: TAGS,
  factions: list(text("faction"), "faction"),
  min_alert: text("alert"),
  max_alert: text("alert"),
  when: EXPRESSION,
});
const PROTECT = told(
  record({ seconds: required(SECONDS), up_to: required(number()) }),
  "Holds off interrupts up to a priority, for a time",
);
const STINT = record({ seconds: shown(SECONDS), until: EXPRESSION, animation: text(), protect: PROTECT });

export const ROLE = record({
  name: required(text()),
  min: told(number("1"), "Seats needed to start"),
  max: told(number(), "Seats in all"),
  min_to_continue: told(number(), "Seats needed to go on"),
  drives: told(truth(true), "Whether completion waits for it"),
  eligible: told(ELIGIBLE, "In addition to the interest's"),
  interrupts: told(truth(true), "If not, it takes only free agents"),
  overlay: told(truth(false), "It takes no body, and runs beside the agent's other role"),
  prefer: told(
    variant({ Nearest: null, Highest: tuple({ expression: EXPRESSION }) }, "Nearest"),
    "Who is picked first",
  ),
  tags: told(TAGS, "Held while in the role"),
  seats: told(list(record({ at: required(POINT), facing: DEGREES }), "seat"), "Where each member stands"),
  react: told(STINT, "Turning toward the interest"),
  wait_for: told(record({ cue: required(text()), seconds: number("30", "s") }), "Waiting for a cue"),
  approach: told(
    record({ within: shown(number("1", "m")), run: truth(false), or_nearest: truth(false), protect: PROTECT }),
    "Going to it",
  ),
  interact: told(STINT, "Using it"),
  conclude: told(STINT, "Winding up"),
  tree: told(text("tree"), "A tree to run in place of the phases"),
  timeout: told(number("600", "s"), "The longest that an until or a tree may last"),
  on_join: ACTIONS,
  on_interact: ACTIONS,
  on_complete: ACTIONS,
  on_leave: told(ACTIONS, "On every way out"),
});

const SENSE = variant(
  {
    Sight: record({ range: required(METRES), visibility: number("1"), height: number("0.2", "m") }),
    Sound: record({ range: required(METRES), every: SECONDS }),
    Nearby: record({ range: required(METRES) }),
    Touch: record({ range: required(METRES) }),
  },
  "Sight",
);

export const INTEREST = record({
  extends: told(text("interest"), "Each field that is not written comes from this one"),
  priority: told(shown(number("0")), "A strictly higher one interrupts"),
  tangible: told(shown(truth(true)), "An intangible one gives way to a newer instance"),
  lifespan: told(shown(SECONDS), "How long it may lie dormant"),
  gather: told(number("0", "s"), "The wait between the first perception and the cast"),
  alert: told(text("alert"), "Sensing it raises an agent to this level, and holds him there"),
  users: choice("Npcs", "Players", "Anyone"),
  reuse: told(
    variant({ Never: null, OncePerAgent: null, After: tuple({ seconds: SECONDS }) }, "Never"),
    "What becomes of it on completion",
  ),
  retry: told(number("5", "s"), "The wait before it is offered again to one who left it unfinished"),
  conversation: text("conversation"),
  earshot: told(METRES, "How far the conversation carries"),
  no_chorus: told(METRES, "A line waits while anyone this near has just begun it"),
  senses: shown(list(SENSE, "sense")),
  eligible: told(shown(ELIGIBLE), "Who may notice it"),
  trail: told(record({ gap: required(METRES) }), "Makes its instances the marks of a trail"),
  merge: told(record({ within: required(METRES) }), "A spawn this near to a like instance adds to that one"),
  facts: FACTS,
  roles: shown(list(ROLE, "role")),
  behaviour: told(tuple({ name: text(), parameters: RAW }), "The game's own code"),
  data: told(RAW, "The game's own data"),
  on_spawn: ACTIONS,
  on_activate: ACTIONS,
  on_complete: ACTIONS,
  on_cancel: ACTIONS,
  after_use: told(ACTIONS, "When an activation ends either way, if anyone had begun to interact"),
});

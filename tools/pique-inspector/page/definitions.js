// The kinds of definition that the editor opens, with the fields of archetypes, rules and scenarios.
/** @import { Kind, Schema } from "./types.js" */

import {
  DEGREES,
  EXPRESSION,
  FACTS,
  METRES,
  POINT,
  RAW,
  SECONDS,
  TAGS,
  card,
  choice,
  list,
  number,
  record,
  required,
  shown,
  text,
  withHelp,
  bool,
  tuple,
  variant,
} from "./fields.js";
import { ACTIONS, INTEREST, OVERRIDES, ROUTINE } from "./schema.js";

const NAME = required(text());

const CONE = record({
  range: shown(METRES),
  angle: shown(DEGREES),
  vertical: number("180", "°"),
  rate: withHelp(number("3"), "Awareness gained in a second, close by and in full light"),
  needs_light: bool(true),
});

const ARCHETYPE = record({
  extends: withHelp(text("archetype"), "Each field that is not written comes from this one"),
  faction: withHelp(shown(text("faction")), "Its side. The default is its own name"),
  tags: shown(TAGS),
  facts: withHelp(FACTS, "Other starting values for declared facts"),
  player: shown(bool(false)),
  speed: shown(number("1.4", "m/s")),
  run_speed: number("4", "m/s"),
  turn_rate: withHelp(number(undefined, "°/s"), "The default is to turn at once"),
  radius: number("0.3", "m"),
  height: number("1.75", "m"),
  reach: withHelp(number("2", "m"), "How far a player can use things"),
  sight: shown(
    record({
      range: number("15", "m"),
      angle: number("120", "°"),
      cones: withHelp(list(CONE, "cone"), "The first that holds a target counts"),
      lose_factor: withHelp(number("1.1"), "Cones reach this much further for a target already seen"),
      min_light: number("0.15"),
      movement: withHelp(number("2"), "Multiplies awareness of a target that moves at 4 m/s"),
      drain: withHelp(number("0.25"), "Awareness lost in a second"),
      samples: withHelp(list(number("0.5"), "sample"), "Where rays aim, as shares of the target's height"),
    }),
  ),
  hearing: withHelp(shown(number("1")), "Multiplies the range of sounds"),
  memory: number("30", "s"),
  ignores_knocked_out: bool(false),
  rules: withHelp(list(text("rules"), "set"), "Its rules, in the order that they are tried"),
  tree: text("tree"),
});

const SCOPE = variant({ Agent: null, Faction: null, Area: tuple({ metres: METRES }), World: null }, "Agent");
const LIMITS = {
  limit: number(),
  cooldown: SECONDS,
  scope: withHelp(SCOPE, "Who counts together for the limit and the cooldown"),
};
const BY_NAME = tuple({ name: text() });

const RULE = record({
  name: text(),
  when: shown(EXPRESSION),
  weight: number("1"),
  ...LIMITS,
  swap: withHelp(text(), "The animation to play in place of the one that raised the situation"),
  even_if_speaking: bool(false),
  run: shown(ACTIONS),
});

const SITUATION = card({
  name: NAME,
  on: withHelp(
    variant(
      { Saw: null, Lost: null, AlertChanged: null, Joined: null, Animation: BY_NAME, Reply: BY_NAME, Signal: BY_NAME },
      "Saw",
    ),
    "What raises it, besides its name",
  ),
  pick: choice("First", "Random", "MostSpecific"),
  near: number("10", "m"),
  ...LIMITS,
  rules: shown(list(RULE, "rule")),
  lines: record({
    say: required(list(text(), "line")),
    when: EXPRESSION,
    cooldown: number("60", "s"),
    scope: SCOPE,
    no_chorus: number("20", "m"),
    priority: number("0"),
    interpolate: bool(false),
  }),
});

const ENDS = { from: required(POINT), to: required(POINT) };
/** Things that are placed are many, so each starts folded. @param {Parameters<typeof card>[0]} fields @param {string} noun */
const placed = (fields, noun) => list(card(fields, true), noun);
const PATTERN = record({
  event: shown(text()),
  agent: text(),
  target: text(),
  interest: text("interest"),
  ...Object.fromEntries(
    [
      "observer",
      "label",
      "role",
      "reason",
      "sense",
      "tag",
      "level",
      "text",
      "line",
      "animation",
      "name",
      "state",
      "entity",
    ].map((name) => [name, text()]),
  ),
  ...Object.fromEntries(["id", "parent", "from", "tick", "times"].map((name) => [name, number()])),
  at: POINT,
  apparent: POINT,
  audience: RAW,
  time: SECONDS,
  after: SECONDS,
  before: SECONDS,
});

const SCENARIO = record({
  extends: withHelp(text("scenario"), "Each field that is not written comes from this one"),
  seconds: shown(SECONDS),
  seed: number("0"),
  rate: number("30", "Hz"),
  avoidance: bool(true),
  ray_budget: number(),
  path_budget: number("200000"),
  detail: record({ reduced: required(METRES), low: required(METRES) }),
  level: shown(
    variant(
      {
        Open: record({ size: required(tuple({ x: number("20", "m"), z: number("12", "m") })) }),
        Grid: record({ rows: required(list({ ...text(), isCode: true }, "row")), cell: number("1", "m") }),
        File: record({ path: required(text()), scale: number("1") }),
      },
      "Open",
    ),
  ),
  ambient: number("1"),
  wall_loss: METRES,
  agents: shown(
    placed(
      {
        name: NAME,
        archetype: required(text("archetype")),
        at: required(POINT),
        facing: number("0", "°"),
        tags: TAGS,
        facts: FACTS,
        patrol: list(POINT, "point"),
        routine: ROUTINE,
      },
      "agent",
    ),
  ),
  interests: shown(
    placed(
      {
        interest: required(text("interest")),
        at: POINT,
        count: number(),
        region: text(),
        label: text(),
        with: OVERRIDES,
      },
      "interest",
    ),
  ),
  doors: placed(
    {
      name: NAME,
      ...ENDS,
      open: bool(false),
      locked: shown(bool(false)),
      loss: number("8", "m"),
      key: text("tag"),
      on_open: ACTIONS,
      on_close: ACTIONS,
    },
    "door",
  ),
  links: placed(
    { name: NAME, ...ENDS, seconds: number("1", "s"), animation: text(), requires: TAGS, one_way: bool(false) },
    "link",
  ),
  obstacles: list(
    {
      ...variant(
        { Wall: record(ENDS), Cover: record({ ...ENDS, height: number("1.1", "m") }), Window: record(ENDS) },
        "Wall",
      ),
      card: "folded",
    },
    "obstacle",
  ),
  lights: placed(
    { name: NAME, at: required(POINT), range: required(METRES), brightness: number("1"), on: bool(true) },
    "light",
  ),
  noise: list(record({ at: required(POINT), radius: required(METRES), masking: required(METRES) }), "zone"),
  regions: placed({ name: NAME, ...ENDS }, "region"),
  crowds: placed(
    { archetype: required(text("archetype")), count: required(number()), wander: number("0", "m"), region: text() },
    "crowd",
  ),
  observers: placed({ name: NAME, faction: text("faction"), agent: text(), spectator: bool(false) }, "observer"),
  dependents: placed(
    {
      name: NAME,
      owner: required(text()),
      orbit: number("0", "m"),
      period: number("0", "s"),
      phase: number("0", "°"),
      height: number("1.2", "m"),
    },
    "dependent",
  ),
  script: placed(
    {
      time: shown(number("0", "s")),
      every: SECONDS,
      until: SECONDS,
      agent: text(),
      crowd: text("archetype"),
      target: text(),
      at: POINT,
      anywhere: number(),
      run: required(ACTIONS),
    },
    "cue",
  ),
  expect: list(
    {
      ...variant(
        { Happens: PATTERN, Never: PATTERN, InOrder: tuple({ patterns: list(PATTERN, "pattern") }) },
        "Happens",
      ),
      card: "folded",
    },
    "expectation",
  ),
  mission: record({
    objectives: list(
      record({ name: NAME, text: required(text()), done: required(EXPRESSION), optional: bool(false) }),
      "objective",
    ),
    ...messages("lost", "ratings", "figures"),
  }),
  hud: record({
    ...messages("status", "warnings", "suspicions"),
    keys: list(
      record({
        key: required(text()),
        text: required(text()),
        when: EXPRESSION,
        action: required(text("action")),
        aim: bool(false),
      }),
      "key",
    ),
  }),
});

/** @param {string[]} names */
function messages(...names) {
  return Object.fromEntries(
    names.map((name) => [name, list(record({ text: required(text()), when: EXPRESSION }), "message")]),
  );
}

/** @type {Record<Kind, { noun: string, schema: Schema }>} */
export const KINDS = {
  Interest: { noun: "interest", schema: INTEREST },
  Archetype: { noun: "archetype", schema: ARCHETYPE },
  Rules: { noun: "set of rules", schema: record({ situations: shown(list(SITUATION, "situation")) }) },
  Action: { noun: "action", schema: record({ run: shown(ACTIONS) }) },
  Scenario: { noun: "scenario", schema: SCENARIO },
};

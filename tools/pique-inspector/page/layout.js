// Laying out a scenario on the map. It edits the scenario's draft, so checking, saving and undo are the editor's.
/** @import { App } from "./app.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Handle, Thing } from "./layout-things.js" */
/** @import { MapView } from "./map.js" */
/** @import { Paint, Path, Point } from "./types.js" */

import { line, ring } from "./crowd.js";
import { h, isTyping, onClick, part, patch, showTab } from "./dom.js";
import { add, addStop, move, remove, thingsOf, turn } from "./layout-things.js";
import { fieldOf } from "./ron.js";
import { floorOf } from "./shadows.js";
import { COLOURS, FONT, fade } from "./theme.js";

const PICK_PIXELS = 10,
  TURN_PIXELS = 30;
/** Points snap to this many metres, and turns to this many degrees. With Alt held, the steps are the finer ones. */
const SNAP = { metres: [0.5, 0.05], degrees: [15, 1] };

/** Each tool, with the list that it adds to, and how it is used. @type {Record<string, [string, string]>} */
const TOOLS = {
  Select: [
    "",
    "Drag a thing or a handle to move it, or the ring to turn it. Delete removes it. Alt snaps more finely.",
  ],
  Agent: ["agents", "Click to place an agent."],
  Interest: ["interests", "Click to place an interest."],
  Wall: ["obstacles", "Drag a line or a box."],
  Door: ["doors", "Drag across a doorway."],
  Light: ["lights", "Click to hang a light."],
  Region: ["regions", "Drag a box."],
  Link: ["links", "Drag from one end to the other."],
  Patrol: ["", "Click an agent, and then each point of the patrol."],
  Routine: ["", "Click an agent, and then each stop of the routine."],
};
/** @type {Record<string, string>} */
const TINTS = {
  regions: COLOURS.player,
  obstacles: COLOURS.muted,
  doors: COLOURS.door,
  links: COLOURS.accent,
  lights: COLOURS.lamp,
  interests: COLOURS.interest,
  agents: COLOURS.window,
};
const BOXES = ["regions", "obstacles"];
const TWO_ENDED = [...BOXES, "doors", "links"];

/** @param {number} amount @param {number[]} steps @param {MouseEvent} event */
const snap = (amount, steps, { altKey }) =>
  Number((Math.round(amount / steps[Number(altKey)]) * steps[Number(altKey)]).toFixed(2));
/** @param {Point} at @param {MouseEvent} event @returns {Point} */
const snapped = ([x, y, z], event) => [snap(x, SNAP.metres, event), y, snap(z, SNAP.metres, event)];
/** @param {Point} first @param {Point} second */
const gap = (first, second) => Math.hypot(first[0] - second[0], first[2] - second[2]);

/** The line that a thing with two ends is drawn and picked by. @param {string} list @param {Point[]} ends */
function outline(list, [[x, , z], [toX, , toZ]]) {
  return BOXES.includes(list)
    ? [
        [x, z],
        [toX, z],
        [toX, toZ],
        [x, toZ],
        [x, z],
      ]
    : [
        [x, z],
        [toX, toZ],
      ];
}

/** @param {number[][]} corners @param {Point} at */
function gapToOutline(corners, [x, , z]) {
  const gaps = corners.slice(1).map(([toX, toZ], side) => {
    const [fromX, fromZ] = corners[side];
    const along =
      ((x - fromX) * (toX - fromX) + (z - fromZ) * (toZ - fromZ)) / ((toX - fromX) ** 2 + (toZ - fromZ) ** 2 || 1);
    const share = Math.max(0, Math.min(1, along));
    return Math.hypot(fromX + (toX - fromX) * share - x, fromZ + (toZ - fromZ) * share - z);
  });
  return Math.min(...gaps);
}

/** @param {Thing} thing @param {number} scale In pixels to a metre. @returns {Point} */
function turnHandle({ ends: [{ at }], facing }, scale) {
  const [angle, metres] = [((facing ?? 0) * Math.PI) / 180, TURN_PIXELS / scale];
  return [at[0] + Math.cos(angle) * metres, at[1], at[2] + Math.sin(angle) * metres];
}

/** @param {Paint} paint @param {Thing} thing @param {boolean} isChosen */
function drawThing(paint, thing, isChosen) {
  const [
    { context, camera },
    {
      path: [list],
      ends,
      stops,
      name,
      entry,
    },
  ] = [paint, thing];
  const [colour, [x, , z]] = [isChosen ? "#ffffff" : TINTS[list], ends[0].at];
  if (ends.length === 2)
    line(
      paint,
      outline(
        list,
        ends.map((it) => it.at),
      ),
      colour,
      list === "doors" ? 4 : 1.5,
      ["regions", "links"].includes(list) ? [6, 4] : [],
    );
  if (stops.length > 0)
    line(
      paint,
      [ends[0], ...stops, stops[0]].map(({ at }) => [at[0], at[2]]),
      fade(colour, 0.7),
      1.5,
      [2, 4],
    );
  for (const { at } of ends.length === 1 || isChosen ? ends : [])
    ring(paint, at[0], at[2], ends.length === 1 ? 7 : 4, colour, 2);
  for (const { at } of stops) ring(paint, at[0], at[2], 4, colour, 1.5);
  if (list === "lights" && isChosen)
    ring(paint, x, z, (Number(fieldOf(entry, "range")?.text) || 0) * camera.scale, colour, 1, [5, 5]);
  if (thing.facing !== null && (isChosen || list === "agents")) {
    const [toX, , toZ] = turnHandle(thing, camera.scale * (isChosen ? 1 : 2));
    line(
      paint,
      [
        [x, z],
        [toX, toZ],
      ],
      colour,
      2,
    );
    if (isChosen) ring(paint, toX, toZ, 5, COLOURS.accent, 2);
  }
  [context.font, context.fillStyle, context.textAlign, context.textBaseline] = [
    `600 11px ${FONT}`,
    colour,
    "left",
    "top",
  ];
  if (isChosen || camera.scale > 8)
    context.fillText(name.slice(0, 30), camera.across(x) + 9, camera.down(z) + (list === "lights" ? -18 : 7));
}

/** @param {App} app @param {MapView} map @param {Editor} editor */
export function startLayout(app, map, editor) {
  const [button, bar, kind] = [
    part("layout-mode"),
    part("layout-tools"),
    h("select", { "aria-label": "What to place" }),
  ];
  const [buttons, hint] = [h("div", { class: "float" }), h("p")];
  bar.append(h("div", { class: "controls" }, buttons, kind), hint);
  let [isOn, tool] = [false, "Select"];
  /** The path of the chosen thing, or of one of its handles. @type {Path} */
  let chosen = [];
  /** The thing that is being dragged out. @type {[Point, Point] | null} */
  let sketch = null;

  function sitting() {
    const { current } = editor;
    return isOn && current?.form.kind === "Scenario" && current.form.name === app.scene.title ? current : undefined;
  }

  function things() {
    const [own, { world }] = [sitting(), app.scene];
    const height = (/** @type {Thing} */ { path, ends }) =>
      ends.map(({ at }) => at[1] - (path[0] === "lights" ? 1.5 : 0));
    return own ? thingsOf(own).filter((thing) => height(thing).some((y) => floorOf(world, y) === map.floor())) : [];
  }

  const isChosen = (/** @type {Thing} */ { path }) => path[0] === chosen[0] && path[1] === chosen[1];

  /** @param {Path} path */
  function choose(path) {
    chosen = path;
    if (path.length > 0) editor.reveal(path.slice(0, 2));
    map.redraw();
  }

  /** The thing at a point, and the handles that a drag from there moves. @param {Point} at @returns {[Thing, Handle[]] | undefined} */
  function pick(at) {
    const [all, reach] = [
      things()
        .reverse()
        .sort((first, second) => Number(isChosen(second)) - Number(isChosen(first))),
      PICK_PIXELS / map.scale(),
    ];
    for (const thing of all) {
      const held = [...thing.ends, ...thing.stops].find((it) => gap(it.at, at) <= reach);
      if (held) return [thing, [held]];
    }
    const body = all.find(
      ({ path, ends }) =>
        ends.length === 2 &&
        gapToOutline(
          outline(
            path[0],
            ends.map((it) => it.at),
          ),
          at,
        ) <= reach,
    );
    return body && [body, body.ends];
  }

  /** @type {import("./map.js").MapTool["press"]} */
  function press(start, event) {
    const [own, [list], from] = [sitting(), TOOLS[tool], snapped(start, event)];
    if (!own || editor.busy > 0 || own.form.locked) return null;
    const [current, picked] = [things().find(isChosen), pick(start)];
    /** @param {() => Path} edit */
    const finish = (edit) => {
      const path = edit();
      editor.changed([]);
      choose(path);
    };
    if (list) {
      const hasTwoEnds = TWO_ENDED.includes(list);
      return {
        move: (at, moved) => (sketch = hasTwoEnds ? [from, snapped(at, moved)] : null),
        release() {
          const to = sketch?.[1] ?? from;
          sketch = null;
          if (!hasTwoEnds || gap(from, to) > 0) finish(() => add(own, list, kind.value, from, to));
        },
      };
    }
    if (tool !== "Select") {
      const isOtherAgent = picked?.[0].path[0] === "agents" && !isChosen(picked[0]);
      if (picked && isOtherAgent) choose(picked[0].path);
      else if (current?.path[0] !== "agents") app.toast("Click an agent first.");
      else finish(() => (addStop(own, current, tool === "Patrol" ? "patrol" : "routine", from), current.path));
      return { move() {}, release() {} };
    }
    const isTurning =
      current && current.facing !== null && gap(turnHandle(current, map.scale()), start) <= PICK_PIXELS / map.scale();
    const [thing, handles] = isTurning ? [current, []] : (picked ?? []);
    choose(handles?.length === 1 ? handles[0].path : (thing?.path ?? []));
    if (!thing || !handles) return null;
    let hasMoved = false;
    return {
      move(at, moved) {
        hasMoved ||= gap(at, start) > PICK_PIXELS / 2 / map.scale();
        if (!hasMoved) return;
        const [x, , z] = thing.ends[0].at;
        if (isTurning)
          turn(own, thing, (snap((Math.atan2(at[2] - z, at[0] - x) * 180) / Math.PI, SNAP.degrees, moved) + 360) % 360);
        const [across, down] = [0, 2].map((axis) => snap(at[axis] - start[axis], SNAP.metres, moved));
        for (const { path, at: was } of handles) move(own, path, was[0] + across, was[2] + down);
      },
      release: () => hasMoved && finish(() => chosen),
    };
  }

  /** @param {Paint} paint */
  function draw(paint) {
    for (const thing of things()) drawThing(paint, thing, isChosen(thing));
    if (sketch) line(paint, outline(TOOLS[tool][0], sketch), "#ffffff", 2);
  }

  function show() {
    const isActive = Boolean(sitting());
    [button.hidden, bar.hidden] = [!app.scene.can_edit || app.scene.mode !== "scenario", !isActive];
    button.setAttribute("aria-pressed", String(isActive));
    map.setTool(isActive ? { press, draw } : null);
    if (!isActive) return;
    patch(
      buttons,
      Object.keys(TOOLS).map((name) => h("button", { "data-tool": name, "aria-pressed": String(name === tool) }, name)),
    );
    /** @type {Record<string, string[]>} */
    const kinds = {
      Agent: editor.namesOf("Archetype"),
      Interest: editor.namesOf("Interest"),
      Wall: ["Wall", "Cover", "Window"],
    };
    const [names, was] = [kinds[tool] ?? [], kind.value];
    patch(
      kind,
      names.map((name) => h("option", { value: name }, name)),
    );
    [kind.value, kind.hidden] = [names.includes(was) ? was : names[0], names.length === 0];
    patch(hint, TOOLS[tool][1], sitting()?.isChanged && " Save (Ctrl+S) to run it.");
  }

  button.addEventListener("click", async () => {
    isOn = !sitting();
    show();
    if (!isOn) return;
    showTab("editor");
    await app.command({ seek: 0 });
    await editor.open("Scenario", app.scene.title);
  });
  onClick("tool", (name) => {
    tool = name;
    show();
  });
  document.addEventListener("keydown", (event) => {
    const own = sitting();
    if (!own || isTyping(event) || editor.busy > 0) return;
    if (event.key === "Escape") tool = "Select";
    if (["Delete", "Backspace"].includes(event.key) && things().some(isChosen)) {
      remove(own, chosen);
      chosen = [];
      editor.changed([]);
    }
    show();
  });
  editor.addEventListener("change", show);
  app.on("scene", show);
  app.on("frame", () => {
    if (!isOn || !(app.frame.status.is_playing || app.frame.status.player)) return;
    isOn = false;
    show();
  });
}

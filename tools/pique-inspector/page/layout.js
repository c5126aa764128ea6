// Laying out a scenario on the map. It edits the scenario's draft, so checking, saving and undo are the editor's.
/** @import { App } from "./app.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Handle, Thing } from "./layout-things.js" */
/** @import { MapView } from "./map.js" */
/** @import { Paint, Path, Point } from "./types.js" */

import { line } from "./strokes.js";
import { h, isTyping, onClick, part, patch, showTab } from "./dom.js";
import { BOXES, drawThing, gapToOutline, outline, turnHandle } from "./layout-drawing.js";
import { add, addStop, hasDetailedRoutine, move, remove, thingsOf, turn } from "./layout-things.js";
import { LIGHT_HEIGHT, floorOf } from "./shadows.js";

const PICK_PIXELS = 10;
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
const TWO_ENDED = [...BOXES, "doors", "links"];

/** @param {number} amount @param {number[]} steps @param {MouseEvent} event */
const snap = (amount, steps, { altKey }) =>
  Number((Math.round(amount / steps[Number(altKey)]) * steps[Number(altKey)]).toFixed(2));
/** @param {Point} at @param {MouseEvent} event @returns {Point} */
const snapped = ([x, y, z], event) => [snap(x, SNAP.metres, event), y, snap(z, SNAP.metres, event)];
/** @param {Point} first @param {Point} second */
const gap = (first, second) => Math.hypot(first[0] - second[0], first[2] - second[2]);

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

  function session() {
    const { current } = editor;
    return isOn && current?.form.kind === "Scenario" && current.form.name === app.scene.title ? current : undefined;
  }

  function things() {
    const [own, { world }] = [session(), app.scene];
    const height = (/** @type {Thing} */ { path, ends }) =>
      ends.map(({ at }) => at[1] - (path[0] === "lights" ? LIGHT_HEIGHT : 0));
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
    const [own, [list], from] = [session(), TOOLS[tool], snapped(start, event)];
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
      else if (tool === "Patrol" && hasDetailedRoutine(current))
        app.toast(`${current.name} has a routine that a patrol would replace. Use the Routine tool to add a stop.`);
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
    const isActive = Boolean(session());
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
    patch(hint, TOOLS[tool][1], session()?.isChanged && " Save (Ctrl+S) to run it.");
  }

  button.addEventListener("click", async () => {
    isOn = !session();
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
    const own = session();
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

// The map: what is drawn in which order, and panning, zooming, picking and dropping.
/** @import { App } from "./app.js" */
/** @import { Box, Paint, Point, Selection } from "./types.js" */

import { Camera, prepare } from "./camera.js";
import {
  drawAgents,
  drawCones,
  drawGroundAndDots,
  drawInterests,
  drawTies,
  inView,
  nearestWatchers,
  radiusOf,
} from "./crowd.js";
import { line, ring } from "./strokes.js";
import { find, h, isTyping, onClick, part, patch } from "./dom.js";
import { Dots } from "./dots.js";
import { ACTIVE, locate } from "./frame.js";
import { Gliding } from "./gliding.js";
import { drawGround, drawWalls, shapesOf } from "./ground.js";
import { drawLabels, drawScale } from "./labels.js";
import { drawObstaclesAndLights, drawPlaces } from "./places.js";
import { Shadows, floorOf } from "./shadows.js";
import { Sounds } from "./sounds.js";
import { COLOURS, alertColour, fade } from "./theme.js";

const PICK_PIXELS = 14,
  DRAG_PIXELS = 4;
/** The kind of data that a drag from the library carries. */
export const DRAGGED_INTEREST = "application/x-pique-interest";

/** @typedef {ReturnType<typeof startMap>} MapView */
/**
 * What the pointer does in place of selecting. A press that it does not take pans the map.
 * @typedef {{ press(at: Point, event: PointerEvent): Gesture | null, draw(paint: Paint): void }} MapTool
 */
/** @typedef {{ move(at: Point, event: PointerEvent): void, release(): void }} Gesture */

/** @param {App} app */
export function startMap(app) {
  const [canvas, floorChoice, groundCanvas] = [
    find("map", HTMLCanvasElement),
    find("floor", HTMLSelectElement),
    document.createElement("canvas"),
  ];
  const [camera, sounds, dots, gliding] = [new Camera(), new Sounds(app.link, redraw), new Dots(), new Gliding()];
  /** @type {Record<string, boolean>} */
  const layers = {
    Light: true,
    Sight: true,
    Sound: true,
    Paths: true,
    Places: true,
    Interests: true,
    Speech: true,
    Names: true,
  };
  let [floor, isFollowing, isFitted, isDrawDue, groundKey, sceneKey] = [0, false, true, false, "", ""];
  let [shapes, shadows] = [shapesOf(app.scene.world.floors[0]), new Shadows(app.scene.world, 0)];
  /** In the canvas's pixels. @type {[number, number] | null} */
  let pointer = null;
  /** @type {{ from: [number, number], hasMoved: boolean } | null} */
  let drag = null;
  /** @type {MapTool | null} */
  let tool = null;
  /** @type {Gesture | null} */
  let gesture = null;
  /** Draws a heat map or a plan. @type {((paint: Paint) => void) | null} */
  let overlay = null;

  function redraw() {
    if (!isDrawDue) requestAnimationFrame(draw);
    isDrawDue = true;
  }

  /** @param {number} index */
  function showFloor(index) {
    const { world } = app.scene;
    floor = Math.min(index, world.floors.length - 1);
    [shapes, shadows, groundKey, floorChoice.value] = [
      shapesOf(world.floors[floor]),
      new Shadows(world, floor),
      "",
      String(floor),
    ];
    redraw();
  }

  /** The level, or with none whatever is in the world. @returns {Box} */
  function extent() {
    const { agents, interests } = app.frame;
    /** @param {"x" | "z"} axis @param {(a: number, b: number) => number} pick */
    const edge = (axis, pick) =>
      [...agents[axis], ...interests[axis]].reduce((a, b) => pick(a, b), agents[axis][0] ?? 0);
    return (
      app.scene.world.bounds ?? [
        edge("x", Math.min) - 8,
        edge("z", Math.min) - 8,
        edge("x", Math.max) + 8,
        edge("z", Math.max) + 8,
      ]
    );
  }

  /** @returns {Selection | null} */
  const followed = () =>
    app.frame.status.player ? { kind: "agent", id: app.frame.status.player.id } : isFollowing ? app.selection : null;

  function aim() {
    const isResized = camera.width !== canvas.clientWidth || camera.height !== canvas.clientHeight;
    [camera.width, camera.height] = [canvas.clientWidth, canvas.clientHeight];
    if (isFitted && (isResized || !app.view)) camera.fit(extent());
    const target = locate(app.frame, followed());
    if (target) {
      [camera.x, camera.z] = [target.x, target.z];
      if (app.frame.status.player && app.scene.world.bounds) camera.keepWithin(app.scene.world.bounds);
      if (floorOf(app.scene.world, target.y) !== floor) showFloor(floorOf(app.scene.world, target.y));
    }
    const view = camera.box();
    if (`${view}` === `${app.view}`) return;
    app.view = view;
    app.refreshFrame();
  }

  /** @param {CanvasRenderingContext2D} context @returns {Paint} */
  function paintOn(context) {
    const [{ world }, [left, top, right, bottom]] = [app.scene, camera.box()];
    /** @type {Paint["shows"]} */
    const shows = (x, y, z, margin) =>
      x >= left - margin &&
      x <= right + margin &&
      z >= top - margin &&
      z <= bottom + margin &&
      (world.floors.length === 1 || floorOf(world, y) === floor);
    return { context, camera, world, frame: app.frame, shadows, shows };
  }

  function draw() {
    aim();
    isDrawDue = false;
    // A view that follows someone draws the ground afresh each time, which is too slow to do between ticks.
    const paint = {
      ...paintOn(prepare(canvas, camera.width, camera.height)),
      frame: gliding.frameNow(app.frame, !followed()),
    };
    const { context, frame, world } = paint;
    if (frame !== app.frame) redraw();
    const key = [camera.box(), devicePixelRatio, layers.Light, frame.doors, frame.lights].join();
    if (key !== groundKey) {
      const shut = world.doors.filter(
        (door, at) => frame.doors[at] !== "open" && floorOf(world, door.from[1]) === floor,
      );
      shadows.doors = shut.map(({ from, to }) => [from[0], from[2], to[0], to[2]]);
      drawGround(paintOn(prepare(groundCanvas, camera.width, camera.height)), shapes, layers.Light);
      groundKey = key;
      dots.forgetGround();
    }

    // A player is shown what she can use and who could see her first, and not the workings of the whole crowd.
    const player = frame.status.player && locate(frame, followed());
    const isWanted = (/** @type {number} */ at) => !player || world.interests[frame.interests.kind[at]]?.is_for_players;
    const agents = inView(paint, frame.agents);
    const interests = layers.Interests ? inView(paint, frame.interests).filter(isWanted) : [];
    const [wholeAgents, wholeInterests] = drawGroundAndDots(paint, dots, groundCanvas, agents, tool ? [] : interests);
    overlay?.(paint);
    if (tool) {
      // A scenario that is being laid out is drawn from its draft. The world's own agents are shown faintly behind it.
      context.globalAlpha = 0.3;
      drawAgents(paint, wholeAgents);
      context.globalAlpha = 1;
      tool.draw(paint);
      canvas.style.cursor = "crosshair";
      return drawScale(paint);
    }
    const hovered = pointer && !drag && !app.held ? pick(...pointer) : null;
    /** @param {Selection["kind"]} kind @param {(Selection | null)[]} choices */
    const indexOf = (kind, ...choices) => locate(frame, choices.find((it) => it?.kind === kind) ?? null)?.index ?? -1;
    drawObstaclesAndLights(paint, layers.Light);
    if (layers.Places) drawPlaces(paint);
    if (layers.Sight)
      drawCones(paint, player ? nearestWatchers(paint, agents, player) : agents, indexOf("agent", app.selection));
    if (layers.Sound && sounds.draw(paint, wholeAgents === agents)) drawWalls(paint, shapes);
    if (!player) drawTies(paint, layers, indexOf("agent", app.selection));
    drawInterests(paint, wholeInterests);
    drawAgents(paint, wholeAgents);
    drawSelection(paint);
    drawPointer(paint);
    drawLabels(paint, layers, interests, {
      agent: indexOf("agent", hovered, app.selection),
      interest: indexOf("interest", hovered, app.selection),
    });
    drawScale(paint);
    canvas.style.cursor = drag?.hasMoved
      ? "grabbing"
      : app.held || frame.status.player
        ? "crosshair"
        : hovered
          ? "pointer"
          : "grab";
  }

  /** @param {Paint} paint @param {number} x @param {number} z @param {import("./types.js").Definition | undefined} definition */
  function drawRanges(paint, x, z, definition) {
    for (const [sense, range] of definition?.senses ?? []) {
      ring(
        paint,
        x,
        z,
        range * camera.scale,
        fade(sense === "sound" ? COLOURS.sound : COLOURS.interest, 0.6),
        1,
        [5, 5],
      );
    }
  }

  /** @param {Paint} paint */
  function drawSelection(paint) {
    const target = locate(paint.frame, app.selection);
    if (!target || !paint.shows(target.x, target.y, target.z, 100)) return;
    const isAgent = app.selection?.kind === "agent";
    ring(paint, target.x, target.z, (isAgent ? radiusOf(paint, target.index) : 4) + 10, "#ffffff", 1.5);
    if (isAgent) return;
    drawRanges(paint, target.x, target.z, paint.world.interests[app.frame.interests.kind[target.index]]);
    for (const seat of app.panels?.interest?.sheet.roles.flatMap((role) => role.seats) ?? [])
      ring(paint, ...seat, 9, COLOURS.active, 1, [2, 3]);
  }

  /** @param {Paint} paint */
  function drawPointer(paint) {
    if (!pointer) return;
    const [[x, z], { player }] = [camera.point(...pointer), app.frame.status];
    const thrower = locate(app.frame, player && { kind: "agent", id: player.id });
    if (app.held) {
      ring(paint, x, z, 6, COLOURS.active, 2);
      drawRanges(
        paint,
        x,
        z,
        paint.world.interests.find((it) => it.name === app.held),
      );
    } else if (thrower && player?.throw_range) {
      const share = Math.min(1, player.throw_range / Math.hypot(x - thrower.x, z - thrower.z));
      const end = [thrower.x + (x - thrower.x) * share, thrower.z + (z - thrower.z) * share];
      line(paint, [[thrower.x, thrower.z], end], fade(COLOURS.player, 0.35), 1, [2, 6]);
      ring(paint, end[0], end[1], 7, fade(COLOURS.player, 0.8), 1.5);
    }
  }

  /** What is nearest to a pixel. @param {number} across @param {number} down @returns {Selection | null} */
  function pick(across, down) {
    const [[x, z], { world }] = [camera.point(across, down), app.scene];
    /** @type {Selection | null} */
    let found = null;
    let nearest = Math.max(PICK_PIXELS / camera.scale, 0.35) ** 2;
    for (const kind of /** @type {Selection["kind"][]} */ (layers.Interests ? ["agent", "interest"] : ["agent"])) {
      const columns = kind === "agent" ? app.frame.agents : app.frame.interests;
      for (let at = 0; at < columns.count; at++) {
        const gap = (columns.x[at] - x) ** 2 + (columns.z[at] - z) ** 2;
        const isOnTop = gap === nearest && found?.kind === "interest" && columns.flags[at] & ACTIVE;
        if ((gap < nearest || isOnTop) && floorOf(world, columns.y[at]) === floor)
          [found, nearest] = [{ kind, id: columns.id[at] }, gap];
      }
    }
    return found;
  }

  /** @param {[number, number]} pixel @returns {Point} */
  function pointAt(pixel) {
    // A point may end up in a pack's file, where centimetres are enough.
    const [x, z] = camera.point(...pixel).map((metres) => Math.round(metres * 100) / 100);
    return [x, app.scene.world.floors[floor].height, z];
  }

  /** @param {boolean} follows */
  function follow(follows) {
    [isFollowing, isFitted] = [follows, false];
    part("follow").setAttribute("aria-pressed", String(follows));
    redraw();
  }

  /** @param {number} factor @param {number[]} about */
  function zoom(factor, ...about) {
    camera.zoom(factor, ...about);
    follow(isFollowing);
  }

  function fit() {
    follow(false);
    [isFitted, app.view] = [true, undefined];
  }

  /** @param {MouseEvent} event */
  function click(event) {
    const at = pointAt([event.offsetX, event.offsetY]);
    if (app.held) {
      app.command({ drop: { interest: app.held, at } });
      if (!event.shiftKey) hold(null);
    } else if (app.frame.status.player?.throw_range) {
      app.command({ order: { throw: at } });
    } else {
      app.select(pick(event.offsetX, event.offsetY));
    }
  }

  /** @param {string | null} name */
  function hold(name) {
    app.held = name;
    app.refreshPanels();
    redraw();
  }

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointer = [event.offsetX, event.offsetY];
    gesture = (event.button === 0 && tool?.press(pointAt(pointer), event)) || null;
    drag = gesture ? null : { from: pointer, hasMoved: false };
  });
  canvas.addEventListener("pointermove", (event) => {
    const { offsetX, offsetY } = event;
    pointer = [offsetX, offsetY];
    gesture?.move(pointAt(pointer), event);
    if (
      drag &&
      !app.frame.status.player &&
      (drag.hasMoved || Math.hypot(offsetX - drag.from[0], offsetY - drag.from[1]) > DRAG_PIXELS)
    ) {
      camera.x -= (offsetX - drag.from[0]) / camera.scale;
      camera.z -= (offsetY - drag.from[1]) / camera.scale;
      drag = { from: pointer, hasMoved: true };
      follow(false);
    }
    redraw();
  });
  canvas.addEventListener("pointerup", (event) => {
    if (drag && !drag.hasMoved && event.button === 0 && !tool) click(event);
    gesture?.release();
    drag = gesture = null;
    redraw();
  });
  for (const type of ["pointerleave", "pointercancel", "dragleave"]) {
    canvas.addEventListener(type, () => {
      gesture?.release();
      pointer = drag = gesture = null;
      redraw();
    });
  }
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom(
        Math.exp(-event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 0.0015 : 0.05)),
        event.offsetX,
        event.offsetY,
      );
    },
    { passive: false },
  );
  canvas.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes(DRAGGED_INTEREST)) return;
    event.preventDefault();
    pointer = [event.offsetX, event.offsetY];
    redraw();
  });
  canvas.addEventListener("drop", (event) => {
    event.preventDefault();
    app.command({
      drop: { interest: event.dataTransfer?.getData(DRAGGED_INTEREST), at: pointAt([event.offsetX, event.offsetY]) },
    });
  });
  document.addEventListener("dragend", () => hold(null));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || isTyping(event) || event.defaultPrevented) return;
    if (app.held) hold(null);
    else app.select(null);
  });
  onClick("hold", (name) => hold(app.held === name ? null : name));
  floorChoice.addEventListener("change", () => {
    follow(false);
    showFloor(Number(floorChoice.value));
  });
  part("follow").addEventListener("click", () => follow(!isFollowing));
  part("zoom-in").addEventListener("click", () => zoom(1.5));
  part("zoom-out").addEventListener("click", () => zoom(1 / 1.5));
  part("fit").addEventListener("click", fit);
  for (const name of Object.keys(layers)) {
    const button = part("layers").appendChild(h("button", { "aria-pressed": "true" }, name));
    button.addEventListener("click", () => {
      button.setAttribute("aria-pressed", String((layers[name] = !layers[name])));
      redraw();
    });
  }
  new ResizeObserver(redraw).observe(canvas);

  app.on("scene", () => {
    const { world, title } = app.scene;
    patch(
      floorChoice,
      world.floors.map(({ height }, index) => h("option", { value: index }, `Floor ${index + 1} · ${height} m`)),
    );
    floorChoice.hidden = world.floors.length === 1;
    const key = (/** @type {string} */ name, /** @type {string} */ colour) =>
      h("span", {}, h("i", { class: "dot", style: `background: ${colour}` }), name);
    patch(
      part("legend"),
      world.alerts.slice(1, 7).map((name, level) => key(name, alertColour(world, level + 1))),
      key("Player", COLOURS.player),
      h("span", {}, h("i", { class: "gem" }), "Interest"),
    );
    if (sceneKey !== (sceneKey = `${title} ${world.bounds}`)) fit();
    sounds.forget();
    showFloor(floor);
  });
  app.on("selection", () => {
    const target = locate(app.frame, app.selection);
    if (target && floorOf(app.scene.world, target.y) !== floor) showFloor(floorOf(app.scene.world, target.y));
    if (target && !paintOn(prepare(canvas)).shows(target.x, target.y, target.z, 0))
      [camera.x, camera.z] = [target.x, target.z];
    redraw();
  });
  app.on("picture", redraw);
  app.on("panels", () => app.frame.status.is_playing || redraw());

  return {
    fit,
    redraw,
    floor: () => floor,
    scale: () => camera.scale,
    /** @param {MapTool | null} next */
    setTool(next) {
      tool = next;
      part("layers").hidden = tool !== null;
      redraw();
    },
    /** @param {((paint: Paint) => void) | null} next */
    setOverlay(next) {
      overlay = next;
      redraw();
    },
    /** @param {number} scale In pixels to a metre. */
    closeIn: (scale) => zoom(Math.max(1, scale / camera.scale)),
    pointedAt: () => pointer && pointAt(pointer),
  };
}

// Agents and interests, with their cones, paths and links to their roles.
/** @import { Agents, Paint, WorldScene } from "./types.js" */

import { ACTIVE, IN_ROLE, KNOCKED_OUT, LOW, PLAYER } from "./frame.js";
import { line, ring } from "./strokes.js";
import { COLOURS, alertColour, calmColours, fade } from "./theme.js";

const TURN = Math.PI * 2;
/** With more than this in view, each is a dot. */
const MOST_DRAWN_WHOLE = 600;
/** With more agents than this in view, each is a stamp, which faces one of so many ways. */
const MOST_DRAWN_EXACTLY = 150,
  STAMP_FACINGS = 24;
/** With more than this in view, only the selected agent has a cone. */
const MOST_CONES = 40;
/** In play mode, this many NPCs have cones. */
const CONES_IN_PLAY = 6;
/** Outlines, of cones and of agents, are slow to draw and clutter a crowd. */
const MOST_OUTLINED = 12,
  MOST_EDGED = 100;

/** @param {WorldScene} world @param {Agents} agents @returns {(index: number) => string} */
export function colourer(world, { flags, alert, kind }) {
  const calm = calmColours(world);
  const alerts = world.alerts.map((_, level) => alertColour(world, level));
  return (at) =>
    flags[at] & KNOCKED_OUT
      ? COLOURS.out
      : flags[at] & PLAYER
        ? COLOURS.player
        : alert[at] > 0
          ? alerts[alert[at]]
          : calm[kind[at]];
}

/** The places in the columns of those that are in view. @param {Paint} paint @param {import("./types.js").Columns} columns */
export function inView({ shows }, { count, x, y, z }) {
  const found = [];
  for (let at = 0; at < count; at++) if (shows(x[at], y[at], z[at], 1)) found.push(at);
  return found;
}

/** In pixels. @param {Paint} paint @param {number} at */
export const radiusOf = ({ world, frame, camera }, at) =>
  Math.max(
    Math.min(6.5, 2 + camera.scale / 3),
    (world.archetypes[frame.agents.kind[at]]?.radius ?? 0.3) * camera.scale,
  );

/** @param {Paint} paint @param {number[]} shown @param {number} selected */
export function drawCones({ context, camera, world, frame: { agents }, shadows }, shown, selected) {
  const colourOf = colourer(world, agents);
  camera.inMetres(context, () => {
    for (const at of shown.length <= MOST_CONES ? shown : shown.filter((it) => it === selected)) {
      if (agents.flags[at] & (KNOCKED_OUT | PLAYER)) continue;
      const [x, z, facing, colour] = [
        agents.x[at],
        agents.z[at],
        Math.atan2(agents.facingZ[at], agents.facingX[at]),
        colourOf(at),
      ];
      const strength = at === selected ? 0.22 : 0.1;
      for (const [range, angle] of world.archetypes[agents.kind[at]]?.cones ?? []) {
        const outline = shadows.view(x, z, range, facing, (angle / 360) * TURN);
        const fill = context.createRadialGradient(x, z, 0, x, z, range);
        fill.addColorStop(0, fade(colour, strength));
        fill.addColorStop(1, fade(colour, strength * 0.2));
        [context.fillStyle, context.strokeStyle, context.lineWidth] = [
          fill,
          fade(colour, at === selected ? 0.4 : 0.13),
          1 / camera.scale,
        ];
        context.fill(outline);
        if (at === selected || shown.length <= MOST_OUTLINED) context.stroke(outline);
      }
    }
  });
}

/** @param {Paint} paint @param {Record<string, boolean>} layers @param {number} selected */
export function drawTies(paint, layers, selected) {
  const { agents } = paint.frame;
  const colourOf = colourer(paint.world, agents);
  for (const [at, { route, roles, enemies }] of paint.frame.close_ups) {
    if (at !== selected && !paint.shows(agents.x[at], agents.y[at], agents.z[at], 2)) continue;
    const [here, strength] = [[agents.x[at], agents.z[at]], at === selected ? 1 : 0.55];
    if (layers.Paths && route.length > 0 && !(agents.flags[at] & PLAYER && paint.frame.status.player)) {
      line(paint, [here, ...route], fade(colourOf(at), strength), 1.5, [2, 5]);
      ring(paint, ...route[route.length - 1], 3, fade(colourOf(at), strength), 1.5);
    }
    for (const role of layers.Interests ? roles : [])
      line(paint, [here, [role.at[0], role.at[2]]], fade(COLOURS.active, strength), 1.5);
    for (const [place, awareness, isSeen] of layers.Sight && !(agents.flags[at] & PLAYER) ? enemies : []) {
      if (awareness > 0)
        line(
          paint,
          [here, place],
          fade(isSeen ? COLOURS.locked : COLOURS.accent, 0.25 + 0.6 * awareness),
          1.25,
          isSeen ? [] : [6, 4],
        );
      if (!isSeen) ring(paint, ...place, 7, fade(COLOURS.locked, 0.7), 1.25, [3, 3]);
    }
  }
}

/** @param {import("./types.js").Columns} interests @param {number} at */
const interestColour = ({ flags }, at) => (flags[at] & ACTIVE ? COLOURS.active : COLOURS.interest);

/**
 * Draws the ground, with dots on it for the agents or the interests if there are too many to draw whole. It returns the
 * agents and the interests that are left to draw.
 * @param {Paint} paint @param {import("./dots.js").Dots} dots @param {HTMLCanvasElement} ground @param {number[]} agents @param {number[]} interests
 */
export function drawGroundAndDots(paint, dots, ground, agents, interests) {
  const [{ context, camera, world, frame }, [manyAgents, manyInterests]] = [
    paint,
    [agents, interests].map((it) => it.length > MOST_DRAWN_WHOLE),
  ];
  const areStamped = agents.length > MOST_DRAWN_EXACTLY;
  if (areStamped || manyInterests) {
    dots.begin(ground);
    if (manyInterests) dots.add(paint, frame.interests, interests, (at) => interestColour(frame.interests, at), 2);
    if (manyAgents)
      dots.add(
        paint,
        frame.agents,
        agents,
        colourer(world, frame.agents),
        Math.min(8, Math.max(2, camera.scale * 0.6)),
      );
    else if (areStamped) stampAgents(paint, dots, agents);
    dots.show(paint);
  } else {
    context.drawImage(ground, 0, 0, camera.width, camera.height);
  }
  return [areStamped ? [] : agents, manyInterests ? [] : interests];
}

/** @param {Paint} paint @param {number[]} shown */
export function drawInterests(paint, shown) {
  const {
    context,
    camera,
    world,
    frame: { interests },
  } = paint;

  const size = camera.scale > 8 ? 6 : 3.5;
  // Active ones go on top, since what an interest spawns often lies in the same place.
  for (const at of shown.toSorted((a, b) => (interests.flags[a] & ACTIVE) - (interests.flags[b] & ACTIVE))) {
    const [x, z, isActive] = [
      camera.across(interests.x[at]),
      camera.down(interests.z[at]),
      interests.flags[at] & ACTIVE,
    ];
    context.beginPath();
    if (world.interests[interests.kind[at]]?.tangible === false) context.arc(x, z, size * 0.8, 0, TURN);
    else
      [
        [0, -size],
        [size, 0],
        [0, size],
        [-size, 0],
      ].forEach(([across, down]) => context.lineTo(x + across, z + down));
    context.closePath();
    [context.fillStyle, context.strokeStyle, context.lineWidth] = [
      isActive ? COLOURS.active : "#241f3d",
      interestColour(interests, at),
      1.5,
    ];
    context.fill();
    context.stroke();
    if (isActive) ring(paint, interests.x[at], interests.z[at], size + 4, fade(COLOURS.active, 0.3), 3);
  }
}

/**
 * An agent is a teardrop that points the way that it faces. A crouching agent is hollow.
 * @param {CanvasRenderingContext2D} context @param {number} x @param {number} z
 * @param {{ radius: number, facing: number, flags: number, awareness: number, colour: string, hasEdge: boolean }} look
 */
function drawAgent(context, x, z, { radius, facing, flags, awareness, colour, hasEdge }) {
  const [tip, isHollow] = [radius * (flags & KNOCKED_OUT ? 1 : 1.6), flags & (LOW | KNOCKED_OUT)];
  context.beginPath();
  context.arc(x, z, radius, facing + 0.85, facing - 0.85);
  context.lineTo(x + Math.cos(facing) * tip, z + Math.sin(facing) * tip);
  context.closePath();
  [context.fillStyle, context.strokeStyle] = isHollow ? [COLOURS.void, colour] : [colour, COLOURS.void];
  context.lineWidth = isHollow ? 2 : 1.5;
  context.fill();
  if (isHollow || hasEdge) context.stroke();
  /** @param {number} pixels @param {number} share Of a whole turn. @param {string} stroke @param {number} width */
  const arc = (pixels, share, stroke, width) => {
    context.beginPath();
    context.arc(x, z, pixels, -TURN / 4, TURN * (share - 0.25));
    [context.strokeStyle, context.lineWidth] = [stroke, width];
    context.stroke();
  };
  if (flags & IN_ROLE && radius > 5) arc(1.25, 1, isHollow ? colour : COLOURS.void, 2.5);
  if (awareness > 0 && !(flags & PLAYER)) {
    arc(radius + 6, 1, "#00000080", 3);
    arc(radius + 6, awareness, awareness < 1 ? COLOURS.accent : COLOURS.locked, 3);
  }
}

/** @param {Paint} paint @param {number} at @param {string} colour @param {boolean} hasEdge */
function lookOf(paint, at, colour, hasEdge) {
  const { flags, facingX, facingZ, awareness } = paint.frame.agents;
  return {
    radius: radiusOf(paint, at),
    facing: Math.atan2(facingZ[at], facingX[at]),
    flags: flags[at],
    awareness: awareness[at] / 255,
    colour,
    hasEdge,
  };
}

/** Each look is rounded, so that a few stamps serve the whole crowd. @param {Paint} paint @param {import("./dots.js").Dots} dots @param {number[]} shown */
function stampAgents(paint, dots, shown) {
  const {
    camera,
    world,
    frame: { agents },
  } = paint;
  const colourOf = colourer(world, agents);
  for (const at of shown) {
    const look = lookOf(paint, at, colourOf(at), false);
    const [radius, way, eighths] = [
      Math.round(look.radius * 2) / 2,
      Math.round((look.facing / TURN) * STAMP_FACINGS),
      look.awareness < 1 ? Math.min(7, Math.ceil(look.awareness * 8)) : 8,
    ];
    const key = `${look.colour} ${look.flags} ${radius} ${way} ${eighths} ${devicePixelRatio}`;
    dots.stamp(
      camera.across(agents.x[at]),
      camera.down(agents.z[at]),
      key,
      Math.max(radius * 1.6, radius + 6) + 2,
      (context) =>
        drawAgent(context, 0, 0, { ...look, radius, facing: (way / STAMP_FACINGS) * TURN, awareness: eighths / 8 }),
    );
  }
}

/** @param {Paint} paint @param {number[]} shown */
export function drawAgents(paint, shown) {
  const {
    context,
    camera,
    world,
    frame: { agents, dependents },
  } = paint;
  const colourOf = colourer(world, agents);
  for (const [, [x, y, z]] of dependents) if (paint.shows(x, y, z, 1)) ring(paint, x, z, 3, COLOURS.text, 2);
  for (const at of shown)
    drawAgent(
      context,
      camera.across(agents.x[at]),
      camera.down(agents.z[at]),
      lookOf(paint, at, colourOf(at), shown.length <= MOST_EDGED),
    );
}

/**
 * The NPCs who have a player furthest within the range of their sight.
 * @param {Paint} paint @param {number[]} shown @param {{ x: number, z: number, index: number }} player
 */
export function nearestWatchers({ world, frame: { agents } }, shown, player) {
  const margin = (/** @type {number} */ at) =>
    Math.max(0, ...(world.archetypes[agents.kind[at]]?.cones ?? []).map(([range]) => range)) -
    Math.hypot(agents.x[at] - player.x, agents.z[at] - player.z);
  const others = shown.filter((at) => at !== player.index && !(agents.flags[at] & (KNOCKED_OUT | PLAYER)));
  return others.sort((first, second) => margin(second) - margin(first)).slice(0, CONES_IN_PLAY);
}

// The words on the map: names, roles and speech. One that would cover a more important one is moved or left out.
/** @import { Box, Paint } from "./types.js" */

import { roundStep } from "./camera.js";
import { radiusOf } from "./crowd.js";
import { ACTIVE, KNOCKED_OUT } from "./frame.js";
import { COLOURS, FONT } from "./theme.js";

const MOST_NAMED_INTERESTS = 60,
  MOST_NAMED_AGENTS = 60;
const BUBBLE_WIDTH = 190,
  BUBBLE_LINES = 3,
  LINE_HEIGHT = 15;

/** @param {string} text @param {number} most */
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** @param {CanvasRenderingContext2D} context @param {string} text */
function wrap(context, text) {
  const lines = [""];
  for (const word of clipped(text, 200)
    .split(/\s+/)
    .map((it) => clipped(it, 28))) {
    const longer = `${lines[lines.length - 1]} ${word}`.trim();
    if (context.measureText(longer).width <= BUBBLE_WIDTH || longer === word) lines[lines.length - 1] = longer;
    else lines.push(word);
  }
  return lines.length > BUBBLE_LINES ? [...lines.slice(0, BUBBLE_LINES - 1), `${lines[BUBBLE_LINES - 1]}…`] : lines;
}

/**
 * @param {Paint} paint @param {Record<string, boolean>} layers @param {number[]} interestsShown
 * @param {{ agent: number, interest: number }} chosen The places in the columns of what is selected or pointed at.
 */
export function drawLabels(paint, layers, interestsShown, chosen) {
  const {
    context,
    camera,
    world,
    frame: { agents, interests, close_ups: closeUps },
  } = paint;
  /** @type {Box[]} */
  const taken = [];
  const claim = (/** @type {Box} */ box) =>
    !taken.some((it) => it[0] < box[2] && box[0] < it[2] && it[1] < box[3] && box[1] < it[3]) && taken.push(box) > 0;
  /** @param {[string, string, string][]} lines Each with its colour and weight. @param {number} x @param {number} z @param {number} gap */
  const label = (lines, x, z, gap) => {
    context.font = `600 11px ${FONT}`;
    const [half, height] = [
      Math.max(...lines.map(([text]) => context.measureText(text).width)) / 2 + 1,
      lines.length * 13,
    ];
    const places = [
      [x, z + gap],
      [x, z - gap - height],
      [x + gap + half, z - height / 2],
      [x - gap - half, z - height / 2],
    ];
    const place = places.find(([middle, top]) => claim([middle - half, top, middle + half, top + height]));
    if (!place) return;
    lines.forEach(([text, colour, weight], row) => {
      [context.font, context.fillStyle, context.strokeStyle, context.lineWidth] = [
        `${weight} 11px ${FONT}`,
        colour,
        "#0b0e14cc",
        3,
      ];
      context.strokeText(text, place[0], place[1] + row * 13 + 7);
      context.fillText(text, place[0], place[1] + row * 13 + 7);
    });
  };
  [context.textAlign, context.textBaseline, context.lineJoin] = ["center", "middle", "round"];

  const close = closeUps.filter(([at]) => paint.shows(agents.x[at], agents.y[at], agents.z[at], 1));
  close.sort((a, b) => Number(b[0] === chosen.agent) - Number(a[0] === chosen.agent));
  const screen = (/** @type {number} */ at) => [
    camera.across(agents.x[at]),
    camera.down(agents.z[at]),
    radiusOf(paint, at),
  ];
  for (const [at, , speech] of layers.Speech ? close : []) {
    const [x, z, radius] = screen(at);
    if (speech) drawBubble(paint, speech, x, z - radius - 5, claim);
  }
  for (const [x, z, radius] of close.map(([at]) => screen(at)))
    taken.push([x - radius, z - radius, x + radius, z + radius]);
  for (const at of interestsShown.length <= MOST_NAMED_INTERESTS ? interestsShown : []) {
    const [x, z] = [camera.across(interests.x[at]), camera.down(interests.z[at])];
    taken.push([x - 6, z - 6, x + 6, z + 6]);
  }
  const hasRoom = layers.Names && camera.scale > 8;
  for (const [at, { name, roles }] of close) {
    const isWanted = at === chosen.agent || (hasRoom && (close.length <= MOST_NAMED_AGENTS || roles.length > 0));
    if (!isWanted) continue;
    const [x, z, radius] = screen(at);
    const doing = agents.flags[at] & KNOCKED_OUT ? ["knocked out"] : roles.map(({ role }) => clipped(role, 24));
    label(
      [
        [clipped(name, 24), COLOURS.text, "600"],
        ...doing.map((text) => /** @type {[string, string, string]} */ ([text, COLOURS.active, "400"])),
      ],
      x,
      z,
      radius + (at === chosen.agent ? 12 : 5),
    );
  }
  const rank = (/** @type {number} */ at) => (at === chosen.interest ? 2 : interests.flags[at] & ACTIVE);
  const named = interestsShown.filter(
    (at) => at === chosen.interest || (hasRoom && interestsShown.length <= MOST_NAMED_INTERESTS),
  );
  for (const at of named.sort((a, b) => rank(b) - rank(a))) {
    const name = clipped(world.interests[interests.kind[at]]?.name ?? "", 24);
    label(
      [[name, rank(at) ? COLOURS.active : "#a596d6", rank(at) ? "600" : "400"]],
      camera.across(interests.x[at]),
      camera.down(interests.z[at]),
      9,
    );
  }
}

/** @param {Paint} paint @param {string} speech @param {number} x @param {number} tip @param {(box: Box) => boolean} claim */
function drawBubble({ context, camera }, speech, x, tip, claim) {
  context.font = `500 12px ${FONT}`;
  const lines = wrap(context, speech);
  const [width, height] = [
    Math.max(...lines.map((text) => context.measureText(text).width)) + 18,
    lines.length * LINE_HEIGHT + 10,
  ];
  const left = Math.max(4, Math.min(camera.width - width - 4, x - width / 2));
  const top = [0, 1, 2]
    .map((row) => tip - 7 - height - row * (height + 4))
    .find((it) => claim([left, it, left + width, it + height + 3]));
  if (top === undefined) return;
  context.beginPath();
  context.roundRect(left, top, width, height, 7);
  context.moveTo(x - 5, top + height - 1);
  context.lineTo(x + 5, top + height - 1);
  context.lineTo(x, tip);
  context.fillStyle = "#f4f1e8";
  context.fill();
  context.fillStyle = "#1a1e28";
  lines.forEach((text, row) => context.fillText(text, left + width / 2, top + 5.5 + (row + 0.5) * LINE_HEIGHT));
}

/** @param {Paint} paint */
export function drawScale({ context, camera }) {
  const metres = roundStep(48 / camera.scale);
  const [right, bottom, length] = [camera.width - 16, camera.height - 14, metres * camera.scale];
  context.beginPath();
  context.roundRect(right - length - 52, bottom - 12, length + 60, 21, 6);
  context.fillStyle = "#0b0e14dd";
  context.fill();
  [context.fillStyle, context.font, context.textAlign, context.textBaseline] = [
    COLOURS.muted,
    `11px ${FONT}`,
    "right",
    "middle",
  ];
  context.fillRect(right - length, bottom, length, 1);
  [right - length, right - 1].forEach((x) => context.fillRect(x, bottom - 4, 1, 4));
  context.fillText(`${Number(metres.toPrecision(2))} m`, right - length - 8, bottom - 2);
}

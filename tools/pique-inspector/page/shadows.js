// What can be seen from a point of one floor, for drawing cones and light. The simulation casts its own rays, in three
// dimensions; these take no account of low cover.
/** @import { Box, WorldScene } from "./types.js" */

const TURN = Math.PI * 2;
/** Between rays, where no corner calls for one. */
const ARC_STEP = TURN / 90;
/** With more walls than this near, no rays are aimed at their corners. */
const MOST_AIMED = 160;
const CELLS = 64;

/** A light belongs to the floor that is about this many metres below it. */
export const LIGHT_HEIGHT = 1.5;

/** The floor that a height is on. @param {WorldScene} world @param {number} y */
export const floorOf = ({ floors }, y) =>
  Math.max(
    0,
    floors.findLastIndex((floor) => floor.height <= y + 1),
  );

export class Shadows {
  /** @type {Map<number, Box[]>} */
  #cells = new Map();
  #cell;
  /** The doors that are shut. @type {Box[]} */
  doors = [];

  /** @param {WorldScene} world @param {number} floor */
  constructor(world, floor) {
    const { cuts, blocks } = world.floors[floor];
    const [left, top, right, bottom] = (this.bounds = world.bounds ?? [0, 0, 1, 1]);
    this.#cell = Math.max(4, (right - left) / CELLS, (bottom - top) / CELLS);
    const edge = world.bounds && cuts.length === 0 ? [[left, top, right, top, right, bottom, left, bottom]] : [];
    for (const outline of [...blocks.filter((block) => block.kind === "wall").map((block) => block.outline), ...edge]) {
      for (let at = 0; at < outline.length; at += 2) {
        const next = (at + 2) % outline.length;
        this.#add([outline[at], outline[at + 1], outline[next], outline[next + 1]]);
      }
    }
    cuts.forEach((cut) => this.#add(cut));
  }

  /** @param {Box} box Its corners may be in any order. @param {(key: number) => void} visit */
  #eachCell([x0, z0, x1, z1], visit) {
    const cell = (/** @type {number} */ metres) => Math.max(0, Math.min(CELLS, Math.floor(metres / this.#cell)));
    const [columns, rows] = [
      [x0, x1].map((x) => cell(x - this.bounds[0])),
      [z0, z1].map((z) => cell(z - this.bounds[1])),
    ];
    for (let row = Math.min(...rows); row <= Math.max(...rows); row++) {
      for (let column = Math.min(...columns); column <= Math.max(...columns); column++)
        visit(row * (CELLS + 1) + column);
    }
  }

  /** @param {Box} wall */
  #add(wall) {
    this.#eachCell(wall, (key) => this.#cells.get(key)?.push(wall) ?? this.#cells.set(key, [wall]));
  }

  /**
   * The outline, in metres, of what is in view within a range and an angle. Angles are in radians.
   * @param {number} x @param {number} z @param {number} range
   */
  view(x, z, range, facing = 0, angle = TURN) {
    const near = new Set(this.doors.filter((door) => Math.hypot(door[0] - x, door[1] - z) < range + 4));
    this.#eachCell([x - range, z - range, x + range, z + range], (key) =>
      this.#cells.get(key)?.forEach((wall) => near.add(wall)),
    );
    const [walls, start, steps] = [[...near], facing - angle / 2, Math.max(1, Math.ceil(angle / ARC_STEP))];
    const turns = Array.from({ length: steps + 1 }, (_, step) => (angle * step) / steps);
    for (const wall of walls.length <= MOST_AIMED ? walls : []) {
      for (const end of [0, 2]) {
        const turn = (((Math.atan2(wall[end + 1] - z, wall[end] - x) - start) % TURN) + TURN) % TURN;
        if (turn < angle && Math.hypot(wall[end] - x, wall[end + 1] - z) < range) turns.push(turn - 1e-3, turn + 1e-3);
      }
    }
    const outline = new Path2D();
    if (angle < TURN - 1e-3) outline.moveTo(x, z);
    for (const turn of Float64Array.from(turns).sort()) {
      const across = Math.cos(start + turn),
        down = Math.sin(start + turn);
      let reach = range;
      for (const wall of walls) {
        const toX = wall[0] - x,
          toZ = wall[1] - z,
          alongX = wall[2] - wall[0],
          alongZ = wall[3] - wall[1];
        const cross = across * alongZ - down * alongX;
        const distance = (toX * alongZ - toZ * alongX) / cross,
          share = (toX * down - toZ * across) / cross;
        if (distance > 0 && distance < reach && share >= 0 && share <= 1) reach = distance;
      }
      outline.lineTo(x + across * reach, z + down * reach);
    }
    outline.closePath();
    return outline;
  }
}

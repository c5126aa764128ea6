// Draws a table from `pique heatmap --csv` or from `pique solve --csv` over the level.
/** @import { App } from "./app.js" */
/** @import { MapView } from "./map.js" */
/** @import { Paint } from "./types.js" */

import { line, ring } from "./strokes.js";
import { find, h, onClick, part, patch } from "./dom.js";
import { COLOURS, FONT, mix } from "./theme.js";
import { clock } from "./transport.js";

const MOST_BYTES = 64 << 20;
/** The colours of a heat map, from its lowest value to its highest, and the number of shades between them. */
const HEAT = ["#ffe08a", "#f0263c"];
const SHADES = 24;

/** @typedef {{ draw: (paint: Paint) => void, legend: import("./dom.js").Child[] }} Overlay */

/** Splits CSV into rows of cells. A cell in quotes may hold commas, line breaks and doubled quotes. @param {string} text */
function readCsv(text) {
  /** @type {string[][]} */
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(/(?:"((?:[^"]|"")*)"|([^,\r\n]*))(,|\r\n?|\n|$)/gy)) {
    rows[rows.length - 1].push(quoted?.replaceAll('""', '"') ?? plain);
    if (end !== ",") rows.push([]);
  }
  return rows;
}

/** Returns the named columns of each row as numbers, and its step. @param {string[][]} table @param {string[]} names */
function readNumbers([header, ...rows], names) {
  return rows.flatMap((row, index) => {
    if (row.every((cell) => cell.trim() === "")) return [];
    const numbers = names.map((name) => {
      const cell = row[header.indexOf(name)]?.trim() ?? "";
      if (cell === "" || !Number.isFinite(Number(cell)))
        throw new Error(`in row ${index + 2}, ${name} is not a number`);
      return Number(cell);
    });
    return [{ numbers, step: row[header.indexOf("step")] ?? "" }];
  });
}

/** @param {string[][]} table @returns {Overlay} */
function heatMap(table) {
  const cells = readNumbers(table, ["x", "y", "z", "size", "value"]).map((row) => row.numbers);
  const highest = cells.reduce((most, cell) => Math.max(most, cell[4]), 0);
  const byShade = Map.groupBy(cells, (cell) => Math.round((Math.max(0, cell[4]) / (highest || 1)) * SHADES));
  return {
    legend: [
      h(
        "p",
        {},
        "0 ",
        h("i", { class: "ramp", style: `background: linear-gradient(to right, ${HEAT})` }),
        ` ${Number(highest.toPrecision(3))}`,
      ),
    ],
    draw: ({ context, camera, shows }) =>
      camera.inMetres(context, () => {
        for (const [shade, members] of byShade) {
          [context.fillStyle, context.globalAlpha] = [
            mix(HEAT[0], HEAT[1], shade / SHADES),
            0.25 + (0.4 * shade) / SHADES,
          ];
          context.beginPath();
          for (const [x, y, z, size] of members)
            if (shows(x, y, z, size)) context.rect(x - size / 2, z - size / 2, size, size);
          context.fill();
        }
      }),
  };
}

/** @param {string[][]} table @returns {Overlay} */
function plan(table) {
  const points = readNumbers(table, ["x", "y", "z", "time"]);
  const steps = points.filter((it) => it.step !== "");
  return {
    legend: [
      h(
        "ol",
        {},
        steps.map(({ numbers, step }) => h("li", {}, h("time", {}, clock(numbers[3], 1)), ` ${step}`)),
      ),
    ],
    draw(paint) {
      const [{ context, camera }, isShown] = [
        paint,
        (/** @type {number[]} */ [x, y, z]) => paint.shows(x, y, z, Infinity),
      ];
      points.slice(1).forEach(({ numbers: to }, at) => {
        const from = points[at].numbers;
        if (isShown(to))
          line(
            paint,
            [
              [from[0], from[2]],
              [to[0], to[2]],
            ],
            COLOURS.player,
            2.5,
          );
      });
      [context.font, context.fillStyle, context.textAlign, context.textBaseline] = [
        `600 11px ${FONT}`,
        COLOURS.text,
        "left",
        "bottom",
      ];
      // Steps that start in one place share a label.
      for (const here of Map.groupBy(steps, ({ numbers }) => `${numbers.slice(0, 3).map(Math.round)}`).values()) {
        const [x, , z] = here[0].numbers;
        if (!isShown(here[0].numbers)) continue;
        ring(paint, x, z, 4, COLOURS.player, 3);
        context.fillText(
          here.map((step) => steps.indexOf(step) + 1).join(", "),
          camera.across(x) + 7,
          camera.down(z) - 4,
        );
      }
    },
  };
}

/** @param {File} file @returns {Promise<Overlay>} */
async function read(file) {
  if (file.size > MOST_BYTES) throw new Error("it is over the limit of 64 MiB");
  const table = readCsv(await file.text());
  const has = (/** @type {string[]} */ ...names) => names.every((name) => table[0].includes(name));
  if (has("x", "y", "z", "size", "value")) return heatMap(table);
  if (has("time", "x", "y", "z", "step")) return plan(table);
  throw new Error(
    "it must be the table that `pique heatmap --csv` or `pique solve --csv` writes, in UTF-8 with commas. `pique inspect FILE` opens a replay",
  );
}

/** @param {App} app @param {MapView} map */
export function startOverlay(app, map) {
  const [input, legend] = [find("overlay-file", HTMLInputElement), part("overlay")];
  /** @param {Overlay | null} overlay */
  function show(overlay, name = "") {
    map.setOverlay(overlay?.draw ?? null);
    legend.hidden = !overlay;
    patch(
      legend,
      h("header", {}, h("b", {}, name), h("button", { "data-close-overlay": "" }, "Close")),
      ...(overlay?.legend ?? []),
    );
  }
  part("open-overlay").addEventListener("click", () => input.click());
  input.addEventListener("change", async () => {
    const [file] = input.files ?? [];
    if (!file) return;
    await read(file).then(
      (overlay) => show(overlay, file.name),
      (error) => app.toast(`Cannot show ${file.name}: ${error.message}.`),
    );
    input.value = "";
  });
  onClick("close-overlay", () => show(null));
}

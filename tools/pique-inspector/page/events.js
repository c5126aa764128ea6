// The list of events with its filter and its breaks, and the list of problems.
/** @import { App } from "./app.js" */
/** @import { Filter, Problem, Row } from "./types.js" */

import { find, h, nothing, onClick, part, patch, prose } from "./dom.js";
import { eventColour, icon } from "./theme.js";
import { clock } from "./transport.js";

/** While the list rushes by, only what is in sight is laid out. */
const ROWS_IN_PLAY = 12;

/** @param {Problem} problem */
export const problemRow = ({ is_error: isError, message, help, place }) =>
  h(
    "div",
    { class: `problem ${isError ? "bad" : "warn"}` },
    h("b", {}, isError ? "Error" : "Warning"),
    h("div", {}, prose(message), help && h("em", {}, prose(help)), place && h("code", {}, place)),
  );

/** @param {App} app */
export function startEvents(app) {
  const [list, text, kind, ofSelection] = [
    part("events"),
    find("event-text", HTMLInputElement),
    find("event-kind", HTMLSelectElement),
    part("event-selection"),
  ];
  /** @type {{ filter: Filter, name: string }[]} */
  let breaks = [];
  let [lastTick, wasRushing] = [-1, false];
  const selection = () => (ofSelection.getAttribute("aria-pressed") === "true" ? app.selection : null);

  app.filter = () => {
    const chosen = selection();
    return { kinds: kind.value ? [kind.value] : [], text: text.value, ...(chosen && { [chosen.kind]: chosen.id }) };
  };

  /** @param {typeof breaks} wanted */
  async function setBreaks(wanted) {
    if (!(await app.command({ breaks: wanted.map((it) => it.filter) }))) return;
    breaks = wanted;
    patch(
      part("breaks"),
      breaks.map(({ name }, index) =>
        h(
          "button",
          { class: "chip break", "data-unbreak": index, title: "Remove this break" },
          h("span", {}, name),
          icon("close"),
        ),
      ),
    );
  }

  /** @param {Row} row @param {number} now */
  const eventRow = (row, now) =>
    h(
      "button",
      {
        class: `event ${row.tick >= now ? "future" : row.tick === now - 1 ? "now" : ""}`,
        // A tick's events are there once it has run.
        "data-seek": row.tick + 1,
        "data-agent": row.agent,
        "data-interest": row.agent === null && row.interest,
      },
      h("time", {}, clock(row.tick / app.scene.world.rate)),
      h("span", { style: `color: ${eventColour(row.kind)}` }, row.kind),
      h("span", {}, row.text),
    );

  function show() {
    if (!app.panels) return;
    const { events, problems, tick } = app.panels;
    const isRushing = app.frame.status.is_playing && !list.matches(":hover");
    const present = events.rows.findLastIndex((row) => row.tick < tick) + 1;
    const rows = isRushing ? events.rows.slice(Math.max(0, present - ROWS_IN_PLAY), present + 4) : events.rows;
    patch(part("event-count"), events.total.toLocaleString("en"));
    patch(
      list,
      rows.length > 0
        ? rows.map((row) => eventRow(row, tick))
        : nothing(tick === 0 ? "Nothing has happened yet. Press Space to play." : "No event matches."),
    );
    // The list scrolls to the current tick, except while the pointer is over it.
    if (wasRushing !== isRushing || (tick !== lastTick && !list.matches(":hover"))) {
      const next = list.querySelector(".future");
      list.scrollTop = next instanceof HTMLElement ? next.offsetTop - list.clientHeight * 0.7 : list.scrollHeight;
    }
    [lastTick, wasRushing] = [tick, isRushing];
    patch(part("problem-count"), problems.length > 0 && problems.length);
    part("problem-count").className = `count ${problems.some((it) => it.is_error) ? "bad" : "warn"}`;
    patch(part("problems"), problems.length > 0 ? problems.map(problemRow) : nothing("No problems."));
  }

  function refilter() {
    lastTick = -1;
    app.refreshPanels();
  }

  text.addEventListener("input", refilter);
  kind.addEventListener("change", refilter);
  ofSelection.addEventListener("click", () => {
    ofSelection.setAttribute("aria-pressed", String(ofSelection.getAttribute("aria-pressed") !== "true"));
    refilter();
  });
  part("add-break").addEventListener("click", () => {
    const subject = selection() && (app.panels?.agent ?? app.panels?.interest)?.sheet.name;
    const name = [subject, kind.value, text.value.trim()].filter(Boolean).join(" · ") || "any event";
    setBreaks([...breaks.filter((it) => it.name !== name), { filter: app.filter(), name }]);
  });
  onClick("unbreak", (index) => setBreaks(breaks.toSpliced(Number(index), 1)));
  kind.append(
    h("option", { value: "" }, "All kinds"),
    ...app.scene.event_kinds.toSorted().map((name) => h("option", {}, name)),
  );
  // The world may still have the breaks of an earlier page, or have lost this one's.
  setBreaks([]);
  app.on("link", () => app.isConnected && setBreaks(breaks));
  app.on("panels", show);
}

// The list of events with its filter and its breaks, and the list of problems.
/** @import { App } from "./app.js" */
/** @import { Break, Listing, Problem, Row } from "./types.js" */

import { find, h, isSecondClick, nothing, onClick, part, patch, prose } from "./dom.js";
import { eventColour, icon } from "./theme.js";
import { clock } from "./transport.js";

/** While the list rushes by, only what is in sight is laid out. */
const ROWS_IN_PLAY = 12;
/** The rows in a page of the list, which `src/event_log.rs` decides. */
const PAGE_ROWS = 180;

/** @param {Problem} problem */
export const problemRow = ({ is_error: isError, message, help, place }) =>
  h(
    "div",
    { class: `problem ${isError ? "bad" : "warn"}` },
    h("b", {}, isError ? "Error" : "Warning"),
    h("div", {}, prose(message), help && h("em", {}, prose(help)), place && h("code", {}, place)),
  );

/** @param {Row} row */
const pickKey = ({ tick, place, text }) => `${tick} ${place} ${text}`;

/** @param {Break} own @param {Break[]} all @param {string} title Of the scenario that is running. */
function breakChip(own, all, title) {
  const {
    filter: { agent, interest, subject, kinds, text },
    scenario,
  } = own;
  const [id, isElsewhere] = [agent ?? interest, scenario !== null && scenario !== title];
  const hasNamesake = all.some(({ filter }) => filter.subject === subject && filter.agent !== agent);
  const who =
    id !== null && [subject, (interest !== null || hasNamesake || !subject) && `#${id}`].filter(Boolean).join(" ");
  const name = [who, ...kinds, text.trim(), isElsewhere && `in ${scenario}`].filter(Boolean).join(" · ") || "any event";
  return h(
    "button",
    {
      class: isElsewhere ? "chip" : "chip break",
      "data-unbreak": JSON.stringify(own),
      title: `Remove the break on ${name}`,
    },
    h("span", {}, name),
    icon("close"),
  );
}

/** The buttons and the notes before and after a page of events. @param {Listing} listing @param {boolean} isPaged */
function paging({ total, first, dropped, rows }, isPaged) {
  const [later, count] = [total - first - rows.length, (/** @type {number} */ number) => number.toLocaleString("en")];
  const button = (/** @type {number | string} */ from, /** @type {string} */ text) =>
    h("button", { class: "link", "data-events-from": from }, text);
  const present = isPaged && button("", "Back to the present");
  return [
    h(
      "p",
      { class: "paging" },
      first > 0 && [button(0, "Oldest"), button(Math.max(0, first - PAGE_ROWS), `Earlier (${count(first)} more)`)],
      present,
      dropped > 0 &&
        h(
          "span",
          {},
          `The list is at its limit, so the oldest ${count(dropped)} events of the run are no longer in it.`,
        ),
    ),
    h(
      "p",
      { class: "paging" },
      later > 0 && [
        button(first + rows.length, `Later (${count(later)} more)`),
        button(Math.max(0, total - PAGE_ROWS), "Newest"),
      ],
    ),
  ];
}

/** @param {App} app */
export function startEvents(app) {
  const [list, text, kind, ofSelection] = [
    part("events"),
    find("event-text", HTMLInputElement),
    find("event-kind", HTMLSelectElement),
    part("event-selection"),
  ];
  let [lastTick, wasRushing, shownBreaks, run] = [-1, false, "", app.scene.run];
  const canMakeTest = () => app.scene.can_edit && app.scene.mode === "scenario";

  /** @param {Row} row */
  const pickBox = (row) =>
    h(
      "button",
      {
        class: "quiet pick",
        "data-pick": pickKey(row),
        "aria-pressed": String(app.picks.has(pickKey(row))),
        title: "Expect this event in a test",
      },
      icon("yes"),
    );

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
    const isPaged = app.eventsFrom !== undefined;
    const [before, after] = paging(events, isPaged);
    const isRushing = app.frame.status.is_playing && !isPaged && !list.matches(":hover");
    const present = events.rows.findLastIndex((row) => row.tick < tick) + 1;
    const rows = isRushing ? events.rows.slice(Math.max(0, present - ROWS_IN_PLAY), present + 4) : events.rows;
    patch(part("event-count"), events.total.toLocaleString("en"));
    patch(
      list,
      before,
      rows.length > 0
        ? rows.map((row) => h("div", { class: "event-row" }, eventRow(row, tick), canMakeTest() && pickBox(row)))
        : nothing(tick === 0 ? "Nothing has happened yet. Press Space to play." : "No event matches."),
      after,
    );
    // The list scrolls to the current tick, except while the pointer is over it.
    if (!isPaged && (wasRushing !== isRushing || lastTick < 0 || (tick !== lastTick && !list.matches(":hover")))) {
      const next = list.querySelector(".future");
      list.scrollTop = next instanceof HTMLElement ? next.offsetTop - list.clientHeight * 0.7 : list.scrollHeight;
    }
    [lastTick, wasRushing] = [tick, isRushing];
    patch(part("make-test"), app.picks.size > 0 ? `Make test (${app.picks.size})` : "Make test");
    part("make-test").hidden = !canMakeTest();
    nameSubject();
    patch(part("problem-count"), problems.length > 0 && problems.length);
    part("problem-count").className = `count ${problems.some((it) => it.is_error) ? "bad" : "warn"}`;
    patch(part("problems"), problems.length > 0 ? problems.map(problemRow) : nothing("No problems."));
  }

  /** The name of the filter's subject comes with its panel. */
  function nameSubject() {
    const { agent, interest, gone } = app.panels ?? {};
    const named = app.filter.agent !== null ? agent?.sheet : (interest?.sheet ?? gone);
    if (app.filter.subject === null && named && named.id === (app.filter.agent ?? app.filter.interest))
      app.setFilter({ subject: named.name });
  }

  function showFilter() {
    const { filter, isFilterOfSelection } = app;
    if (text.value !== filter.text) text.value = filter.text;
    [kind.value, lastTick] = [filter.kinds[0] ?? "", -1];
    ofSelection.setAttribute("aria-pressed", String(isFilterOfSelection));
    patch(ofSelection, h("span", {}, filter.subject === null ? "Selection" : `Selection: ${filter.subject}`));
  }

  function showBreaks() {
    const [{ breaks }, { title }] = [app.frame.status.view, app.scene];
    if (shownBreaks !== (shownBreaks = JSON.stringify([breaks, title])))
      patch(
        part("breaks"),
        breaks.map((own) => breakChip(own, breaks, title)),
      );
  }

  text.addEventListener("input", () => app.setFilter({ text: text.value }));
  kind.addEventListener("change", () => app.setFilter({ kinds: kind.value ? [kind.value] : [] }));
  ofSelection.addEventListener("click", () => {
    app.setFilter({}, !app.isFilterOfSelection);
    nameSubject();
  });
  part("add-break").addEventListener("click", () => app.changeView({ add_break: app.filter }));
  onClick("unbreak", (own, _, click) => !isSecondClick(click) && app.changeView({ remove_break: JSON.parse(own) }));
  onClick("events-from", (from) => {
    const isEarlier = Number(from) > 0 && Number(from) < (app.panels?.events.first ?? 0);
    [app.eventsFrom, lastTick, list.scrollTop] = [
      from === "" ? undefined : Number(from),
      -1,
      isEarlier ? list.scrollHeight : 0,
    ];
    app.refreshPanels();
  });
  onClick("pick", (key) => {
    const row = app.panels?.events.rows.find((it) => pickKey(it) === key);
    if (!app.picks.delete(key) && row?.pattern) app.picks.set(key, { ...row, pattern: row.pattern });
    show();
  });
  kind.append(
    h("option", { value: "" }, "All kinds"),
    ...app.scene.event_kinds.toSorted().map((name) => h("option", {}, name)),
  );
  app.on("scene", () => run !== (run = app.scene.run) && app.picks.clear());
  app.on("filter", showFilter);
  app.on("frame", showBreaks);
  app.on("panels", show);
}

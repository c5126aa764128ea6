// The panel of a selected interest.
/** @import { App } from "./app.js" */
/** @import { ChainLink, InterestPanel, InterestSheet, Named } from "./types.js" */

import { agentLink, factList, h, interestLink, nothing, pairs, place, seconds, section } from "./dom.js";
import { icon } from "./theme.js";
import { whyList } from "./why.js";

const MOST_SEATS_DRAWN = 12;

/** @param {Named[]} agents */
const agentList = (agents) => h("span", { class: "links" }, agents.map(agentLink));

/** @param {InterestSheet["roles"][number]} role */
function seats({ name, min, max, filled, members, queue }) {
  const pips = Array.from({ length: Math.min(max, MOST_SEATS_DRAWN) }, (_, seat) =>
    h("i", { class: seat < filled ? "taken" : seat < min && "needed" }),
  );
  return h(
    "div",
    { class: "card" },
    h(
      "header",
      {},
      h("b", {}, name),
      h("span", { class: "seats" }, pips),
      h("small", {}, `${filled} of ${max}`, min > 0 && `, needs ${min}`),
    ),
    members.map(([agent, phase]) => h("div", { class: "member" }, agentLink(agent), h("small", {}, phase))),
    queue.map((agent, ahead) =>
      h("div", { class: "member" }, agentLink(agent), h("small", {}, `in line, place ${ahead + 1}`)),
    ),
  );
}

/** @param {App} app @param {InterestSheet} sheet */
function chain(app, { name, spawned_by: parents, spawns }) {
  if (parents.length + spawns.length === 0) return nothing("No interest spawns it, and it spawns none.");
  const top = parents.length > 0 ? 1 : 0;
  /** @param {ChainLink} link @param {number} depth */
  const row = (link, depth) =>
    h(
      "div",
      { class: depth > 0 && "child", style: `margin-left: ${depth * 14}px` },
      h("button", { class: "link thing", "data-edit": app.scene.can_edit && link.name }, link.name),
      h("code", {}, link.hook),
      link.is_bound && h("span", { class: "chip" }, "bound"),
    );
  return h(
    "div",
    { class: "chain" },
    parents.map((link) => row(link, 0)),
    h("div", { class: top > 0 && "child", style: `margin-left: ${top * 14}px` }, h("b", {}, name)),
    spawns.map((link) => row(link, top + link.depth)),
  );
}

/** The panel of an instance that has been removed. @param {import("./types.js").GonePanel} panel */
export const gonePanel = ({ id, name, time, nearby }) => [
  h(
    "header",
    { class: "heading" },
    h(
      "div",
      {},
      h("h2", {}, name, h("small", {}, ` #${id}`)),
      h("p", {}, `It appeared at ${time.toFixed(2)} s, and no longer exists.`),
    ),
    h("span", { class: "chip" }, "Gone"),
  ),
  section("Why not?", "the nearest agents", whyList(nearby, "agent")),
];

/** @param {App} app @param {InterestPanel} panel */
export function interestPanel(app, { sheet, nearby }) {
  const state = sheet.is_active
    ? "Active"
    : sheet.ready_in === null
      ? "Dormant"
      : `Ready in ${seconds(sheet.ready_in)}`;
  const relatives = sheet.family.map((it) =>
    h(
      "div",
      { class: "member" },
      interestLink(it),
      h("small", {}, [it.is_root && "root", it.is_active && "active"].filter(Boolean).join(", ")),
    ),
  );
  return [
    h(
      "header",
      { class: "heading" },
      h(
        "div",
        {},
        h("h2", {}, sheet.name, h("small", {}, ` #${sheet.id}`)),
        h("p", {}, [sheet.label, `priority ${sheet.priority}`, sheet.source?.join(":")].filter(Boolean).join(" · ")),
      ),
      h("span", { class: sheet.is_active ? "chip alert thing" : "chip" }, state),
    ),
    h(
      "div",
      { class: "tags" },
      app.scene.can_edit && h("button", { "data-edit": sheet.name }, icon("edit"), "Edit"),
      app.canChange && h("button", { "data-remove": sheet.id }, icon("close"), "Remove"),
    ),
    section("Seats", sheet.is_outdated && "as before the pack changed", sheet.roles.map(seats)),
    section(
      "Family",
      null,
      relatives,
      pairs([["took part", sheet.took_part.length > 0 ? agentList(sheet.took_part) : "nobody"]]),
    ),
    section("Chain", null, chain(app, sheet)),
    section("Why not?", "the nearest agents", whyList(nearby, "agent")),
    section(
      "Facts",
      null,
      pairs([
        ["at", place(sheet.at)],
        ["age", seconds(sheet.age)],
        sheet.expires_in !== null && ["expires in", seconds(sheet.expires_in)],
        sheet.count > 1 && ["count", sheet.count],
        sheet.cause && ["caused by", agentLink(sheet.cause)],
        sheet.rides_on && ["rides on", agentLink(sheet.rides_on)],
        sheet.held_by && ["picked up by", agentLink(sheet.held_by)],
        ["known to", sheet.aware.length > 0 ? agentList(sheet.aware) : "nobody"],
      ]),
      factList(sheet.facts),
    ),
  ];
}

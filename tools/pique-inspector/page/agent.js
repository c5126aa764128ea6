// The panel of a selected agent.
/** @import { App } from "./app.js" */
/** @import { AgentPanel, AgentSheet, Memory } from "./types.js" */

import { agentLink, factList, h, interestLink, meter, nothing, pairs, place, seconds, section } from "./dom.js";
import { COLOURS, alertColour } from "./theme.js";
import { explanation, whyList } from "./why.js";

/** @param {App} app @param {AgentPanel} panel */
function tree(app, { sheet, state: answer }) {
  const asked = sheet.states.findIndex((state, index) => index > 0 && state.name === app.questions.state);
  const canAsk = app.scene.mode !== "shared";
  return h(
    "div",
    { class: "tree" },
    sheet.states.slice(1).map(({ name, depth, is_active: isActive, priority }, index) =>
      h(
        "div",
        {},
        h(
          "button",
          {
            class: isActive ? "state active" : "state",
            style: `padding-left: ${depth * 16 - 6}px`,
            "data-state": canAsk && name,
            title: canAsk && "Why, or why not?",
          },
          h("i"),
          h("span", {}, name),
          priority !== null && h("small", { title: "Priority" }, priority),
        ),
        index + 1 === asked && answer && explanation(answer),
      ),
    ),
  );
}

/** @param {AgentSheet["roles"][number]} role */
const roleCard = ({ name, interest, is_overlay: isOverlay, states }) =>
  h(
    "div",
    { class: "card" },
    h(
      "header",
      {},
      h("b", {}, name),
      " in ",
      interestLink(interest),
      isOverlay && h("span", { class: "chip" }, "overlay"),
    ),
    h(
      "div",
      { class: "phases" },
      states.slice(1).map((state) => h("span", { class: state.is_active && "active" }, state.name)),
    ),
  );

/** @param {Memory} memory @param {HTMLElement} link @param {string} colour */
const memoryRow = ({ awareness, in_sight: isSeen, noticed, age, at }, link, colour) =>
  h(
    "div",
    { class: "memory", title: `Last known at ${place(at)}` },
    link,
    awareness > 0 && meter(awareness, colour),
    h("small", {}, isSeen ? "in sight" : noticed ? `${seconds(age)} ago` : "glimpsed"),
  );

/** @param {App} app @param {AgentPanel} panel */
export function agentPanel(app, panel) {
  const { sheet, nearby, situation } = panel;
  const colour = alertColour(app.scene.world, app.scene.world.alerts.indexOf(sheet.alert));
  const memories = [
    ...sheet.enemies.map((it) => memoryRow(it, agentLink(it.subject), COLOURS.locked)),
    ...sheet.things.map((it) => memoryRow(it, interestLink(it.subject), COLOURS.interest)),
  ];
  return [
    h(
      "header",
      { class: "heading" },
      h(
        "div",
        {},
        h("h2", {}, sheet.name),
        h(
          "p",
          {},
          `${sheet.archetype} · ${sheet.faction} · ${sheet.is_knocked_out ? "knocked out" : sheet.stance.toLowerCase()}`,
        ),
      ),
      h(
        "span",
        { class: "chip alert", style: `color: ${colour}` },
        sheet.alert,
        sheet.alert_decays_in !== null && ` · ${Math.ceil(sheet.alert_decays_in)} s`,
      ),
    ),
    h(
      "div",
      { class: "tags", "aria-label": "Tags" },
      sheet.tags.map((tag) => h("span", { class: "chip" }, tag)),
    ),
    section(
      "Tree",
      sheet.priority === null ? "free" : `busy at priority ${sheet.priority}`,
      tree(app, panel),
      sheet.roles.map(roleCard),
    ),
    sheet.status_rows.length > 0 && section("People and things", null, pairs(sheet.status_rows)),
    section("Memory", null, memories.length > 0 ? memories : nothing("It remembers nothing.")),
    section("Why not?", "the nearest interests, and recent sounds", whyList(nearby, "interest")),
    app.scene.mode !== "shared" &&
      section(
        "Rules",
        null,
        h("input", { id: "situation", placeholder: "Name a situation to ask about", "aria-label": "Situation" }),
        situation && explanation(situation),
      ),
    section(
      "Facts",
      null,
      pairs([
        ["at", place(sheet.at)],
        ["light", `${Math.round(sheet.light * 100)}%`],
      ]),
      factList(sheet.facts),
    ),
  ];
}

// What is in the world, and the library of interests that can be dropped into it.
/** @import { App } from "./app.js" */
/** @import { Matches } from "./types.js" */

import { colourer } from "./crowd.js";
import { factList, find, h, nothing, part, patch, section } from "./dom.js";
import { ACTIVE } from "./frame.js";
import { DRAGGED_INTEREST } from "./map.js";
import { icon } from "./theme.js";

const MOST_INTERESTS = 60;

/** @param {number} some @param {number} all */
const share = (some, all) => (some < all ? `${some} of ${all.toLocaleString("en")}` : all);

/** @param {App} app @param {import("./editor.js").Editor} editor */
export function startSidebar(app, editor) {
  const search = find("find", HTMLInputElement);
  const matches = (/** @type {string} */ name) => name.toLowerCase().includes(search.value.trim().toLowerCase());
  const isSelected = (/** @type {string} */ kind, /** @type {number} */ id) =>
    app.selection?.kind === kind && app.selection.id === id;

  /** The matches come from the whole world, whatever is in view. @param {[Matches, Matches]} found */
  function matching(found) {
    return /** @type {const} */ (["agent", "interest"]).map((kind, at) => {
      const { best, total } = found[at];
      const rows = best.map(([id, name, label]) =>
        h(
          "button",
          { class: "row", [`data-${kind}`]: id, "aria-current": isSelected(kind, id) && "true" },
          h("span", {}, name),
          h("small", {}, [label, `#${id}`].filter(Boolean).join(" ")),
        ),
      );
      return section(at === 0 ? "Agents" : "Interests", share(rows.length, total), rows);
    });
  }

  function outline() {
    const [{ world }, { agents, interests, close_ups: closeUps }] = [app.scene, app.frame];
    const colourOf = colourer(world, agents);
    const named = closeUps.toSorted((a, b) => a[0] - b[0]);
    const agentRows = named.map(([at, { name, roles }]) =>
      h(
        "button",
        { class: "row", "data-agent": agents.id[at], "aria-current": isSelected("agent", agents.id[at]) && "true" },
        h("i", { class: "dot", style: `background: ${colourOf(at)}` }),
        h("span", {}, name),
        h("small", { class: roles.length > 0 && "thing" }, roles[0]?.role ?? world.archetypes[agents.kind[at]]?.name),
      ),
    );

    const interestRows = [];
    for (let at = 0; at < interests.count && interestRows.length < MOST_INTERESTS; at++) {
      interestRows.push(
        h(
          "button",
          {
            class: "row",
            "data-interest": interests.id[at],
            "aria-current": isSelected("interest", interests.id[at]) && "true",
          },
          h("i", { class: interests.flags[at] & ACTIVE ? "gem active" : "gem" }),
          h("span", {}, world.interests[interests.kind[at]].name),
          h("small", {}, `#${interests.id[at]}`),
        ),
      );
    }

    const isCrowd = closeUps.length < agents.count;
    return [
      section(
        "Agents",
        share(agentRows.length, agents.count),
        agentRows,
        isCrowd && nothing("Those in view are listed, if they are few. The box above finds any."),
      ),
      section("Interests", share(interestRows.length, interests.count), interestRows),
      app.selection &&
        app.panels &&
        app.panels.facts.length > 0 &&
        section("World facts", null, factList(app.panels.facts)),
    ];
  }

  function library() {
    const definitions = app.scene.world.interests
      .filter(({ name }) => matches(name))
      .sort((a, b) => b.priority - a.priority);
    const rows = definitions.map(({ name, priority, tangible }) =>
      h(
        "div",
        { class: "definition" },
        h(
          "button",
          {
            class: "row",
            "data-hold": app.canChange && name,
            draggable: app.canChange && "true",
            "aria-current": app.held === name && "true",
          },
          h("i", { class: tangible ? "gem" : "gem round" }),
          h(
            "span",
            {},
            name,
            editor.isUnsaved("Interest", name) && h("b", { class: "warn", title: "It has unsaved edits" }, " ●"),
          ),
          h("small", {}, priority),
        ),
        app.scene.can_edit && h("button", { class: "quiet", "data-edit": name, title: `Edit ${name}` }, icon("edit")),
      ),
    );
    return section(
      "Interests",
      "priority",
      app.canChange && nothing("Drag one onto the map, or click it and then the map."),
      rows,
    );
  }

  function show() {
    patch(part("outline"), app.sought && app.panels?.found ? matching(app.panels.found) : outline());
    patch(part("library"), library());
  }

  part("library").addEventListener("dragstart", ({ target, dataTransfer }) => {
    app.held = target instanceof Element ? target.getAttribute("data-hold") : null;
    if (app.held !== null) dataTransfer?.setData(DRAGGED_INTEREST, app.held);
  });
  search.addEventListener("input", () => {
    app.sought = search.value.trim();
    app.refreshPanels();
  });
  editor.addEventListener("change", show);
  app.on("panels", show);
  app.on("selection", show);
  app.on("frame", () => app.frame.status.is_playing || show());
}

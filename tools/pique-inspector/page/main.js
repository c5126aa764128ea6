// Starts the page.

import { agentPanel } from "./agent.js";
import { App } from "./app.js";
import { factList, find, h, nothing, onClick, part, patch, section, showTab } from "./dom.js";
import { Editor } from "./editor.js";
import { startEvents } from "./events.js";
import { locate } from "./frame.js";
import { gonePanel, interestPanel } from "./interest.js";
import { startLayout } from "./layout.js";
import { server } from "./link.js";
import { startMakeTest } from "./make-test.js";
import { startMap } from "./map.js";
import { startOverlay } from "./overlay.js";
import { startPlayMode } from "./play.js";
import { openRecording } from "./recorded.js";
import { startSidebar } from "./sidebar.js";
import { icon } from "./theme.js";
import { clock, startTransport } from "./transport.js";
import { startWhy } from "./why.js";

const MODES = { scenario: "Scenario", replay: "Replay", game: "Game", shared: "Shared run" };

for (const button of document.querySelectorAll("[data-icon]"))
  button.prepend(icon(button.getAttribute("data-icon") ?? ""));
for (const tab of document.querySelectorAll("[role=tab]"))
  tab.addEventListener("click", () => showTab(tab.getAttribute("aria-controls") ?? ""));

const run = document.getElementById("run")?.textContent;
const link = run ? await openRecording(run) : server;
const app = await connect();

async function connect() {
  for (;;) {
    patch(part("notice"), h("p", {}, "Waiting for the world…"));
    try {
      const frame = await link.frame({});
      const scene = await link.scene();
      if (scene.version === frame.status.scene) return new App(link, scene, frame);
    } catch {
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

function showBar() {
  const { title, scenarios, mode, can_edit: canEdit } = app.scene;
  document.title = `${title} · Pique inspector`;
  patch(
    scenario,
    scenarios.map((name) => h("option", { value: name }, name)),
    !scenarios.includes(title) && h("option", { value: title, disabled: true }, `${title} (deleted)`),
  );
  scenario.value = title;
  scenario.hidden = part("restart").hidden = scenarios.length === 0;
  patch(part("title"), scenario.hidden && title);
  patch(part("mode"), MODES[mode]);
  document.querySelector("[aria-controls=editor]")?.toggleAttribute("hidden", !canEdit);
}

function showNotice() {
  const { status, agents, interests } = app.frame;
  const counted = (/** @type {number} */ count, /** @type {string} */ noun) =>
    `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  patch(part("census"), `${counted(agents.count, "agent")} · ${counted(interests.count, "interest")}`);
  const isPast = app.frame.tick < status.span.head;

  patch(
    part("notice"),
    !app.isConnected && h("p", { class: "bad" }, "The connection is lost. Trying again…"),
    status.is_pack_broken &&
      h("p", { class: "bad" }, "The pack has errors, so the last good version is running. See Problems."),
    status.refusal !== null &&
      h("p", { class: "bad" }, "The world has refused the changed pack, so the old one is running. See Problems."),
    status.broke_on && h("p", { class: "break" }, icon("break"), status.broke_on.text),
    isPast && app.scene.mode === "game" && h("p", {}, "Looking at the past. The game is waiting."),
    status.is_outdated &&
      status.refusal === null &&
      app.scene.mode === "scenario" &&
      h("p", {}, "This is from before the pack changed. Play to try it with the new data."),
  );
}

function showSelection() {
  const { panels, selection } = app;
  if (!panels) return;

  const overview = () => [
    h(
      "div",
      { class: "empty" },
      icon("follow"),
      h("h2", {}, "Nothing is selected"),
      h("p", {}, "Click an agent to see what it is doing and why, or an interest to see who takes part."),
    ),
    section("World facts", null, panels.facts.length > 0 ? factList(panels.facts) : nothing("The pack declares none.")),
  ];
  const [heading, absence] = locate(app.frame, selection)
    ? ["There is no panel yet", "A shared page of a large world has a panel only from an event about its subject."]
    : [`The ${selection?.kind} is not here`, "It is not in the world at this moment."];
  const missing = selection && h("div", { class: "empty" }, h("h2", {}, heading), h("p", {}, absence));
  const { agent, interest, gone, as_of: asOf = panels.tick } = panels;
  const own = agent ? agentPanel(app, agent) : interest ? interestPanel(app, interest) : gone && gonePanel(gone);
  const age =
    own &&
    asOf < panels.tick &&
    `As it was at ${clock(asOf / app.scene.world.rate)}, the last moment that this page holds.`;
  patch(part("selection"), h("p", { class: "note age", hidden: !age }, age), own ?? missing ?? overview());
}

const scenario = find("scenario", HTMLSelectElement);
scenario.addEventListener("change", async () => {
  scenario.blur();
  if (!(await app.command({ restart: scenario.value }))) showBar();
});
part("restart").addEventListener("click", () => app.command({ restart: app.scene.title }));
// A click on an event selects what it is about, and must leave the list as it is.
for (const kind of /** @type {const} */ (["agent", "interest"]))
  onClick(kind, (id, button) => app.select({ kind, id: Number(id) }, !button.matches(".event")));
onClick("remove", (id) => app.command({ remove: Number(id) }));

app.on("scene", showBar);
app.on("frame", showNotice);
app.on("link", showNotice);

app.on("panels", showSelection);
app.on("selection", () => {
  if (app.selection) showTab("selection");
  part("selection").scrollTop = 0;
});

const [map, editor] = [startMap(app), new Editor(app)];
startPlayMode(app, map);
startTransport(app);
startEvents(app);
startSidebar(app, editor);
startWhy(app);
startLayout(app, map, editor);
startMakeTest(app, editor);
startOverlay(app, map);
app.start();

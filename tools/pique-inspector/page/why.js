// "Why not?": the simulation's own tests, one by one, with their actual values.
/** @import { App } from "./app.js" */
/** @import { Explanation, Why } from "./types.js" */

import { agentLink, h, interestLink, nothing, onClick, prose } from "./dom.js";
import { icon } from "./theme.js";

/** The answers whose findings are shown. @type {Set<string>} */
const opened = new Set();

/** @param {Explanation} answer */
const findings = (answer) =>
  h(
    "ul",
    { class: "findings" },
    answer.findings.map(({ passed, check, text, location }) =>
      h(
        "li",
        { class: passed ? "passed" : "failed" },
        icon(passed ? "yes" : "close"),
        h("b", {}, check.replace("_", " ")),
        h(
          "span",
          {},
          prose(text),
          location &&
            !passed &&
            h("code", { title: location.path }, `${location.path.split(/[\\/]/).pop()}:${location.line}`),
        ),
      ),
    ),
  );

/** @param {Explanation} answer */
export const explanation = (answer) =>
  h(
    "div",
    { class: `why open ${answer.holds ? "holds" : ""}` },
    h("p", { class: "verdict" }, prose(answer.verdict)),
    findings(answer),
  );

/** Why an agent did nothing about something that is over, or else what he did. @param {import("./types.js").Past} past @param {boolean} isOpen */
function hindsight({ time, at_first: atFirst, is_pending: isPending, events }, isOpen) {
  const reason = atFirst
    ? prose(atFirst.verdict)
    : isPending
      ? "the reason is worked out while the world is paused"
      : "no reason was kept";
  const hasTakenPart = !atFirst && !isPending && events.length > 1;
  return h(
    "div",
    { class: "past" },
    !hasTakenPart && h("p", { class: "verdict" }, `When it appeared, at ${time.toFixed(2)} s, `, reason),
    isOpen && atFirst && findings(atFirst),
    (isOpen || hasTakenPart) &&
      events.map(([at, text]) => h("p", { class: "verdict" }, h("time", {}, `${at.toFixed(2)} s`), ` ${text}`)),
  );
}

/** @param {Why[] | undefined} nearby @param {"agent" | "interest"} kind What they are. */
export function whyList(nearby, kind) {
  if (!nearby) return nothing("A shared page of a large world does not hold these answers.");
  if (nearby.length === 0) return nothing(`There is no ${kind} to ask about.`);
  return nearby.map((why) => {
    const [key, { answer }] = [`${kind} ${why.id}`, why];
    const failed = (why.past?.at_first ?? answer).findings.find((it) => !it.passed)?.check.replace("_", " ");
    const obstacle = answer.holds ? "yes" : (failed ?? (why.past ? "over" : "no"));
    return h(
      "div",
      { class: `why ${answer.holds ? "holds" : ""} ${opened.has(key) ? "open" : ""}` },
      h(
        "header",
        {},
        kind === "agent" ? agentLink(why) : interestLink(why),
        h("small", {}, `${why.distance.toFixed(1)} m`),
        h(
          "button",
          { class: `chip ${answer.holds ? "good" : ""}`, "data-why": key, "aria-expanded": String(opened.has(key)) },
          obstacle,
          icon(opened.has(key) ? "up" : "down"),
        ),
      ),
      h("p", { class: "verdict", "data-why": key }, prose(answer.verdict)),
      opened.has(key) && answer.findings.length > 0 && findings(answer),
      why.past && hindsight(why.past, opened.has(key)),
    );
  });
}

/** @param {App} app */
export function startWhy(app) {
  onClick("why", (key) => {
    if (!opened.delete(key)) opened.add(key);
    app.refreshPanels();
  });
  onClick("state", (state) => {
    app.questions.state = app.questions.state === state ? undefined : state;
    app.refreshPanels();
  });
  document.addEventListener("input", ({ target }) => {
    if (!(target instanceof HTMLInputElement && target.id === "situation")) return;
    app.questions.situation = target.value.trim() || undefined;
    app.refreshPanels();
  });
  app.on("selection", () => {
    const box = document.getElementById("situation");
    if (box instanceof HTMLInputElement) box.value = "";
  });
}

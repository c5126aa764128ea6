// What play mode shows of the mission: the objectives, who suspects the player, and how it ended.
/** @import { Hud } from "./types.js" */

import { h } from "./dom.js";

const NAMES_SHOWN = 3;

/** @param {string[]} names */
function some(names) {
  const rest = names.length - NAMES_SHOWN;
  return names.slice(0, NAMES_SHOWN).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** @param {Hud} hud */
export function missionPanels({ objectives, result, figures, suspicions }) {
  const lines = () => figures.map((text) => h("small", {}, text));
  return [
    objectives.length > 0 &&
      h(
        "div",
        { class: "float objectives" },
        h("h2", {}, "Objectives"),
        objectives.map(({ text, is_done, is_optional }) =>
          h("span", { class: is_done && "is-done" }, text, is_optional && " (optional)"),
        ),
        lines(),
      ),
    suspicions.length > 0 &&
      h(
        "div",
        { class: "float suspicions" },
        h("h2", {}, "Who suspects you"),
        suspicions.map(([reason, names]) => h("span", {}, reason, " ", h("small", {}, some(names)))),
      ),
    result &&
      h(
        "div",
        { class: "float result", role: "status" },
        h("h2", {}, result[0] ? "Mission won" : "Mission lost"),
        h("b", {}, result[1]),
        lines(),
        h("small", {}, "Restart, at the top, plays it again."),
      ),
  ];
}

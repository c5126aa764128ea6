// Play mode: the keys, and what is shown over the map.
/** @import { App } from "./app.js" */

import { h, isTyping, meter, part, patch } from "./dom.js";
import { missionPanels } from "./mission.js";
import { COLOURS } from "./theme.js";

/** By the place of the key, so that it suits any layout. @type {Record<string, [number, number]>} */
const WAYS = {
  KeyW: [0, -1],
  KeyA: [-1, 0],
  KeyS: [0, 1],
  KeyD: [1, 0],
  ArrowUp: [0, -1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, 1],
  ArrowRight: [1, 0],
};
/** The keys for the things that can be used, nearest first. */
const USE_KEYS = ["E", "R", "T"];
const PIXELS_TO_A_METRE = 28;

/** @param {App} app @param {import("./map.js").MapView} map */
export function startPlayMode(app, map) {
  const [button, hud, mission] = [part("play-mode"), part("hud"), part("mission")];
  let [isStartWanted, lastPointed] = [location.hash === "#play", ""];
  /** @type {Set<string>} */
  const down = new Set();
  let [isSneaking, isRunning, wasOn] = [false, false, false];
  const order = (/** @type {unknown} */ what) => app.command({ order: what });

  function hold() {
    const way = [0, 1].map((axis) => Math.sign([...down].reduce((sum, code) => sum + WAYS[code][axis], 0)));
    if (app.frame.status.player) order({ hold: { way, run: isRunning, sneak: isSneaking && !isRunning } });
    show();
  }

  function show() {
    const { player } = app.frame.status;
    if (wasOn !== Boolean(player)) {
      [wasOn, hud.hidden, isSneaking, isRunning] = [Boolean(player), !player, player?.is_sneaking ?? false, false];
      mission.hidden = !player;
      down.clear();
      button.setAttribute("aria-pressed", String(wasOn));
      document.body.classList.toggle("is-played", wasOn);
      if (wasOn) map.closeIn(PIXELS_TO_A_METRE);
      else map.fit();
    }
    if (!player) return;
    /** @param {string} key @param {string} verb */
    const hint = (key, verb, state = "") => h("span", { class: `hint ${state}` }, h("kbd", {}, key), verb);
    const [visibility, awareness] = player.visibility_and_awareness;
    const pointed = map.pointedAt();
    if (pointed && String(pointed) !== lastPointed) {
      lastPointed = String(pointed);
      order({ point: pointed });
    }
    patch(mission, missionPanels(player.hud));
    patch(
      hud,
      h(
        "div",
        { class: "prompts" },
        player.usable.map(([prompt, works], index) => hint(USE_KEYS[index], prompt, works ? "ready" : "ready barred")),
        player.keys.map(({ letter, text }) => hint(letter, text, "ready")),
        player.victim !== null && hint("F", `Knock out ${player.victim}`, "ready"),
      ),
      h(
        "div",
        { class: "prompts status" },
        player.hud.warnings.map((text) => h("span", { class: "chip-warning" }, text)),
        player.hud.status.map((text) => h("span", { class: "chip-status" }, text)),
      ),
      h(
        "div",
        { class: "float" },
        h("span", { class: "gauge" }, "Visible", meter(visibility, COLOURS.lamp)),
        h("span", { class: "gauge" }, `In view of ${player.hud.watchers}`),
        h(
          "span",
          { class: "gauge" },
          awareness < 1 ? "Noticed" : "Seen!",
          meter(awareness, awareness < 1 ? COLOURS.accent : COLOURS.locked),
        ),
        hint("WASD", "Move"),
        hint("Shift", "Run", isRunning ? "on" : ""),
        hint("C", "Sneak", isSneaking && !isRunning ? "on" : ""),
        hint("E", "Use"),
        player.can_strike && hint("F", "Knock out"),
        player.throw_range !== null && hint("Click", "Throw"),
        hint("Esc", "Leave"),
      ),
    );
  }

  // This listens in the capture phase, so that these keys are taken before the timeline's and the map's.
  document.addEventListener(
    "keydown",
    (event) => {
      const { player } = app.frame.status;
      if (!player || isTyping(event) || event.ctrlKey || event.metaKey || event.altKey) return;
      /** @type {Record<string, () => unknown>} */
      const acts = {
        ...Object.fromEntries(USE_KEYS.map((letter, index) => [`Key${letter}`, () => order({ use: index })])),
        ...Object.fromEntries(player.keys.map(({ letter }) => [`Key${letter}`, () => order({ key: letter })])),
        KeyF: () => order("strike"),
        KeyQ: () => map.pointedAt() && order({ throw: map.pointedAt() }),
        KeyC: () => (isSneaking = !isSneaking),
        Escape: () => order({ control: false }),
      };
      if (!(event.code in WAYS || event.code in acts || event.key === "Shift")) return;
      event.preventDefault();
      if (event.repeat) return;
      if (event.code in WAYS) down.add(event.code);
      isRunning = event.shiftKey;
      acts[event.code]?.();
      if (event.code !== "Escape") hold();
    },
    { capture: true },
  );
  document.addEventListener("keyup", (event) => {
    const wasRunning = isRunning;
    isRunning = event.shiftKey;
    if (down.delete(event.code) || wasRunning !== isRunning) hold();
  });
  window.addEventListener("blur", () => {
    down.clear();
    isRunning = false;
    hold();
  });
  button.addEventListener("click", () => {
    order({ control: !app.frame.status.player });
    part("map").focus();
  });
  app.on("scene", () => {
    button.hidden = !app.scene.can_play;
    if (isStartWanted && app.scene.can_play) order({ control: true });
    isStartWanted = false;
  });
  app.on("frame", show);
}

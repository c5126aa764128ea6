// What the parts of the page share, and the two loops that keep it up to date.
/** @import { Box, Filter, Frame, Link, Panels, Scene, Selection } from "./types.js" */

import { part } from "./dom.js";

/** @typedef {"scene" | "frame" | "panels" | "selection" | "link"} Topic */

/** In play, the panels are read less often than the map, and least often for a crowd, whose map needs the time. */
const PANELS_MILLISECONDS = 160,
  CROWD_PANELS_MILLISECONDS = 700,
  CROWD = 500;
const TOAST_MILLISECONDS = 4000;

const pause = (/** @type {number} */ milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class App {
  /** @type {Panels | null} */
  panels = null;
  /** @type {Selection | null} */
  selection = null;
  /** What "why not?" is asked of, beyond the nearby interests. @type {{ state?: string, situation?: string }} */
  questions = {};
  /** @type {() => Filter} */
  filter = () => ({ kinds: [], text: "" });
  /** The part of the world that the map shows. @type {Box | undefined} */
  view;
  /** The interest that a click on the map drops. @type {string | null} */
  held = null;
  isConnected = true;

  #topics = new EventTarget();
  #arePanelsStale = true;
  #isFrameStale = false;
  #isFetchingAside = false;
  #toastTimer = 0;

  /** @param {Link} link @param {Scene} scene @param {Frame} frame */
  constructor(link, scene, frame) {
    this.link = link;
    this.scene = scene;
    this.frame = frame;
  }

  get canChange() {
    return this.scene.mode === "scenario" || this.scene.mode === "game";
  }

  /** @param {Topic} topic @param {() => void} listener */
  on(topic, listener) {
    this.#topics.addEventListener(topic, listener);
  }

  /** @param {Topic} topic */
  #tell(topic) {
    this.#topics.dispatchEvent(new Event(topic));
  }

  /** @param {Selection | null} selection */
  select(selection) {
    [this.selection, this.questions] = [selection, {}];
    this.refreshPanels();
    this.refreshFrame();
    this.#tell("selection");
  }

  refreshPanels() {
    this.#arePanelsStale = true;
  }

  /** Asks for a new frame after the view has moved, since a paused world then has other agents to show in detail. */
  async refreshFrame() {
    this.#isFrameStale = true;
    if (this.#isFetchingAside || this.frame.status.is_playing) return;
    this.#isFetchingAside = true;
    while (this.#isFrameStale) {
      this.#isFrameStale = false;
      const frame = await this.link.frame(this.#frameRequest()).catch(() => null);
      if (frame?.status.version === this.frame.status.version) this.#show(frame);
    }
    this.#isFetchingAside = false;
  }

  /** Says whether it was carried out. @param {string | Record<string, unknown>} request */
  async command(request) {
    try {
      await this.link.command(request);
      return true;
    } catch (error) {
      this.toast(error);
      return false;
    }
  }

  /** @param {unknown} message */
  toast(message) {
    const toast = part("toast");
    [toast.textContent, toast.hidden] = [message instanceof Error ? message.message : String(message), false];
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MILLISECONDS);
  }

  start() {
    this.#tell("scene");
    this.#tell("frame");
    this.#followFrames();
    this.#followPanels();
  }

  #frameRequest() {
    return { view: this.view, agent: this.selection?.kind === "agent" ? this.selection.id : undefined };
  }

  /** @param {Frame} frame */
  #show(frame) {
    this.frame = frame;
    this.#tell("frame");
  }

  async #followFrames() {
    for (;;) {
      const started = new Promise(requestAnimationFrame);
      try {
        const frame = await this.link.frame({ ...this.#frameRequest(), seen: this.frame.status.version });
        const scene = frame.status.scene === this.scene.version ? this.scene : await this.link.scene();
        this.#setConnected(true);
        // The world may have moved on to yet another scene, whose names this frame's numbers do not fit.
        if (scene.version !== frame.status.scene) continue;
        const isNewScene = scene !== this.scene;
        if (isNewScene || frame.status.version !== this.frame.status.version) {
          [this.scene, this.frame, this.#arePanelsStale] = [scene, frame, true];
          if (isNewScene) this.#tell("scene");
          this.#tell("frame");
        }
      } catch {
        this.#setConnected(false);
        await pause(1000);
      }
      await started;
    }
  }

  /** @param {boolean} isConnected */
  #setConnected(isConnected) {
    if (this.isConnected === isConnected) return;
    this.isConnected = isConnected;
    this.#tell("link");
  }

  async #followPanels() {
    for (;;) {
      if (this.#arePanelsStale && this.isConnected) {
        this.#arePanelsStale = false;
        const { selection } = this;
        const request = {
          ...(selection && { [selection.kind]: selection.id }),
          ...this.questions,
          filter: this.filter(),
        };
        const panels = await this.link.panels(request).catch(() => null);
        if (panels && selection === this.selection) {
          this.panels = panels;
          this.#tell("panels");
        }
      }
      const [start, { selection }] = [performance.now(), this];
      const wait = this.frame.agents.count > CROWD ? CROWD_PANELS_MILLISECONDS : PANELS_MILLISECONDS;
      do await pause(30);
      while (this.frame.status.is_playing && selection === this.selection && performance.now() - start < wait);
    }
  }
}

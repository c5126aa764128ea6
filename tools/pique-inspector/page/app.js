// What the parts of the page share, and the two loops that keep it up to date.
/** @import { Box, Filter, Frame, Link, Panels, Pick, Scene, Selection } from "./types.js" */

import { part } from "./dom.js";

/** "picture" is told of every frame, and "frame" may skip some while a crowd is playing. */
/** @typedef {"scene" | "picture" | "frame" | "panels" | "selection" | "filter" | "link"} Topic */

/** In play, the panels are read less often than the map, and least often for a crowd, whose map needs the time. */
const PANELS_MILLISECONDS = 160,
  CROWD_PANELS_MILLISECONDS = 700,
  CROWD = 500;
/** While a crowd is playing, the clock and the rest of the page around the map change only this often. */
const CROWD_CONTROLS_MILLISECONDS = 200;
const TOAST_MILLISECONDS = 6000;

const pause = (/** @type {number} */ milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class App {
  /** @type {Panels | null} */
  panels = null;
  /** @type {Selection | null} */
  selection = null;
  /** What "why not?" is asked of, beyond the nearby interests. @type {{ state?: string, situation?: string }} */
  questions = {};
  /** @type {Filter} */
  filter = { kinds: [], text: "", agent: null, interest: null, subject: null };
  /** Whether the filter's subject follows the selection. */
  isFilterOfSelection = false;
  /** How many matching events the list leaves out. With none, it stays around the present tick. @type {number | undefined} */
  eventsFrom;
  /** What the sidebar looks for. */
  sought = "";
  /** The events that are ticked for a test. @type {Map<string, Pick>} */
  picks = new Map();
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
  #controlsShownAt = 0;
  /** The changes to the view that the server has yet to confirm, and the version of the last that it has. */
  #viewChanges = 0;
  #viewVersion = 0;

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
  #notify(topic) {
    this.#topics.dispatchEvent(new Event(topic));
  }

  /** @param {Selection | null} selection @param {boolean} movesFilter Whether a filter by selection takes it as its subject. */
  select(selection, movesFilter = true) {
    this.#setSelection(selection);
    this.changeView({ select: selection });
    if (movesFilter && this.isFilterOfSelection) this.setFilter({}, true);
  }

  /** @param {Partial<Filter>} changes @param {boolean} [isOfSelection] If it is given, the subject is taken afresh. */
  setFilter(changes, isOfSelection) {
    const { kind, id = null } = (isOfSelection && this.selection) || {};
    const subject = { agent: kind === "agent" ? id : null, interest: kind === "interest" ? id : null, subject: null };
    this.#setFilter(
      { ...this.filter, ...(isOfSelection !== undefined && subject), ...changes },
      isOfSelection ?? this.isFilterOfSelection,
    );
    this.changeView({ filter: [this.filter, this.isFilterOfSelection] });
  }

  /** Changes the selection, the filter or the breaks on the server, from which every tab takes them. @param {unknown} view */
  async changeView(view) {
    this.#viewChanges += 1;
    await this.link.command({ view }).then(
      (version) => (this.#viewVersion = version),
      (error) => this.toast(error),
    );
    this.#viewChanges -= 1;
    this.#takeView();
  }

  #takeView() {
    const { version, view } = this.frame.status;
    if (this.#viewChanges > 0 || version < this.#viewVersion) return;
    if (view.selection?.kind !== this.selection?.kind || view.selection?.id !== this.selection?.id)
      this.#setSelection(view.selection);
    const isSame =
      JSON.stringify(view.filter) === JSON.stringify(this.filter) && view.is_of_selection === this.isFilterOfSelection;
    if (!isSame) this.#setFilter(view.filter, view.is_of_selection);
  }

  /** @param {Filter} filter @param {boolean} isOfSelection */
  #setFilter(filter, isOfSelection) {
    [this.filter, this.isFilterOfSelection, this.eventsFrom] = [filter, isOfSelection, undefined];
    this.refreshPanels();
    this.#notify("filter");
  }

  /** @param {Selection | null} selection */
  #setSelection(selection) {
    [this.selection, this.questions] = [selection, {}];
    this.refreshPanels();
    this.refreshFrame();
    this.#notify("selection");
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
  toast(message, isGoodNews = false) {
    const toast = part("toast");
    toast.classList.toggle("good", isGoodNews);
    [toast.textContent, toast.hidden] = [message instanceof Error ? message.message : String(message), false];
    clearTimeout(this.#toastTimer);
    this.#toastTimer = setTimeout(() => (toast.hidden = true), TOAST_MILLISECONDS);
  }

  start() {
    this.#notify("scene");
    this.#notify("frame");
    this.#takeView();
    this.#followFrames();
    this.#followPanels();
  }

  #frameRequest() {
    return { view: this.view, agent: this.selection?.kind === "agent" ? this.selection.id : undefined };
  }

  /** @param {Frame} frame */
  #show(frame) {
    const { status, agents } = (this.frame = frame);
    this.#notify("picture");
    const isCrowdPlaying = status.is_playing && !status.player && agents.count > CROWD;
    if (isCrowdPlaying && performance.now() - this.#controlsShownAt < CROWD_CONTROLS_MILLISECONDS) return;
    this.#controlsShownAt = isCrowdPlaying ? performance.now() : 0;
    this.#notify("frame");
  }

  async #followFrames() {
    for (;;) {
      const started = new Promise(requestAnimationFrame);
      try {
        const request = this.#frameRequest();
        const frame = await this.link.frame({ ...request, seen: this.frame.status.version });
        const scene = frame.status.scene === this.scene.version ? this.scene : await this.link.scene();
        this.#setConnected(true);
        // The world may have moved on to yet another scene, whose names this frame's numbers do not fit.
        if (scene.version !== frame.status.scene) continue;
        const isNewScene = scene !== this.scene;
        if (isNewScene || frame.status.version !== this.frame.status.version) {
          [this.scene, this.frame, this.#arePanelsStale] = [scene, frame, true];
          if (isNewScene) this.#notify("scene");
          this.#show(frame);
          this.#takeView();
          // The request may have been waiting since before the view moved, or something else was selected.
          if (JSON.stringify(request) !== JSON.stringify(this.#frameRequest())) this.refreshFrame();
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
    // The server may be a new one, whose versions start again.
    [this.isConnected, this.#viewVersion] = [isConnected, 0];
    this.#notify("link");
  }

  async #followPanels() {
    for (;;) {
      if (this.#arePanelsStale && this.isConnected) {
        this.#arePanelsStale = false;
        const { selection } = this;
        const request = {
          ...(selection && { [selection.kind]: selection.id }),
          ...this.questions,
          filter: this.filter,
          events_from: this.eventsFrom,
          find: this.sought || undefined,
        };
        const panels = await this.link.panels(request).catch(() => null);
        if (panels && selection === this.selection) {
          this.panels = panels;
          this.#notify("panels");
        }
      }
      const [start, { selection }] = [performance.now(), this];
      const wait = this.frame.agents.count > CROWD ? CROWD_PANELS_MILLISECONDS : PANELS_MILLISECONDS;
      do await pause(30);
      while (this.frame.status.is_playing && selection === this.selection && performance.now() - start < wait);
    }
  }
}

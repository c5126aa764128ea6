// What the server sends, as `src/controller`, `src/frame.rs`, `src/editor` and `pique::inspect` write it.

export type Point = [number, number, number];
export type Flat = [number, number];
/** The lowest X and Z, and the highest. */
export type Box = [number, number, number, number];
export type Fact = [string, number | boolean | string];
export interface Named {
  id: number;
  name: string;
}

export interface Floor {
  height: number;
  ground: number[][];
  cuts: Box[];
  blocks: { kind: string; outline: number[] }[];
}
export interface Definition {
  is_for_players: boolean;
  name: string;
  priority: number;
  tangible: boolean;
  senses: [string, number][];
}
export interface WorldScene {
  rate: number;
  bounds: Box | null;
  ambient: number;
  floors: Floor[];
  doors: { name: string; from: Point; to: Point }[];
  lights: { name: string; at: Point; range: number; brightness: number }[];
  links: [Point, Point, boolean][];
  alerts: string[];
  archetypes: { name: string; faction: number; radius: number; cones: Flat[] }[];
  interests: Definition[];
}
export interface Scene {
  version: number;
  /** Counts the starts of a scenario. */
  run: number;
  mode: "scenario" | "replay" | "game" | "shared";
  title: string;
  scenarios: string[];
  can_edit: boolean;
  can_play: boolean;
  event_kinds: string[];
  world: WorldScene;
}

export interface Row {
  tick: number;
  kind: string;
  text: string;
  agent: number | null;
  target: number | null;
  interest: number | null;
  label: string | null;
  /** Its place among the events of its tick. */
  place: number;
  pattern?: string;
}
export interface Pick extends Row {
  pattern: string;
}
export interface Listing {
  total: number;
  first: number;
  dropped: number;
  rows: Row[];
  marks: [number, string][];
}
export interface Filter {
  kinds: string[];
  text: string;
  agent: number | null;
  interest: number | null;
  subject: string | null;
}
export interface Break {
  filter: Filter;
  scenario: string | null;
}
export interface View {
  selection: Selection | null;
  filter: Filter;
  is_of_selection: boolean;
  breaks: Break[];
}
export interface Matches {
  /** The id, the name and the label of each. */
  best: [number, string, string | null][];
  total: number;
}
export interface Prompts {
  id: number;
  usable: [string, boolean][];
  keys: { letter: string; text: string }[];
  hud: Hud;
  victim: string | null;
  can_strike: boolean;
  is_sneaking: boolean;
  throw_range: number | null;
  visibility_and_awareness: Flat;
}
export interface Hud {
  objectives: { text: string; is_done: boolean; is_optional: boolean }[];
  result: [boolean, string] | null;
  figures: string[];
  status: string[];
  warnings: string[];
  suspicions: [string, string[]][];
  watchers: number;
}
export interface Status {
  version: number;
  scene: number;
  loads: number;
  span: { first: number; head: number; end: number };
  is_playing: boolean;
  speed: number;
  target: number | null;
  broke_on: Row | null;
  view: View;
  is_outdated: boolean;
  is_pack_broken: boolean;
  refusal: string | null;
  player: Prompts | null;
}
export interface Sound {
  tick: number;
  at: Point;
  range: number;
}
export interface SoundField {
  side: number;
  lengths: number[];
}
export interface CloseUp {
  name: string;
  route: Flat[];
  roles: { role: string; phase: string | null; interest: number; at: Point }[];
  enemies: [Flat, number, boolean][];
}
export interface Columns {
  count: number;
  id: Float64Array;
  x: Float32Array;
  y: Float32Array;
  z: Float32Array;
  kind: Uint16Array;
  flags: Uint8Array;
}
export interface Agents extends Columns {
  facingX: Int8Array;
  facingZ: Int8Array;
  alert: Uint8Array;
  awareness: Uint8Array;
}
export interface Places {
  obstacles: [string, number, Flat[]][];
  lamps: [Point, number, Flat, number][];
  points: [Point, string, number | null][];
  seen: [Flat, number][];
}
export interface Frame {
  places: Places;
  status: Status;
  tick: number;
  agents: Agents;
  interests: Columns;
  doors: string[];
  lights: boolean[];
  sounds: Sound[];
  dependents: [string, Point][];
  close_ups: [number, CloseUp, string | null][];
}
export interface FrameRequest {
  seen?: number;
  view?: Box;
  agent?: number;
}

export interface Explanation {
  holds: boolean;
  verdict: string;
  findings: { passed: boolean; check: string; text: string; location: { path: string; line: number } | null }[];
}
export interface Why extends Named {
  distance: number;
  answer: Explanation;
  past: Past | null;
}
export interface Past {
  time: number;
  at_first: Explanation | null;
  is_pending: boolean;
  events: [number, string][];
}
export interface GonePanel extends Named {
  time: number;
  nearby: Why[];
}
export interface State {
  name: string;
  depth: number;
  is_active: boolean;
  priority: number | null;
}
export interface Memory {
  subject: Named;
  awareness: number;
  in_sight: boolean;
  noticed: boolean;
  at: Point;
  age: number;
}
export interface AgentSheet extends Named {
  archetype: string;
  faction: string;
  at: Point;
  light: number;
  stance: string;
  is_knocked_out: boolean;
  alert: string;
  alert_decays_in: number | null;
  priority: number | null;
  tags: string[];
  facts: Fact[];
  status_rows: [string, string][];
  states: State[];
  roles: { name: string; interest: Named; phase: string | null; is_overlay: boolean; states: State[] }[];
  enemies: Memory[];
  things: Memory[];
}
export interface ChainLink {
  name: string;
  hook: string;
  depth: number;
  is_bound: boolean;
}
export interface InterestSheet extends Named {
  label: string | null;
  at: Point;
  priority: number;
  is_active: boolean;
  is_outdated: boolean;
  age: number;
  expires_in: number | null;
  ready_in: number | null;
  count: number;
  cause: Named | null;
  rides_on: Named | null;
  held_by: Named | null;
  source: [string, number] | null;
  facts: Fact[];
  roles: {
    name: string;
    min: number;
    max: number;
    filled: number;
    members: [Named, string | null][];
    queue: Named[];
    seats: Flat[];
  }[];
  aware: Named[];
  family: (Named & { is_root: boolean; is_active: boolean })[];
  took_part: Named[];
  spawned_by: ChainLink[];
  spawns: ChainLink[];
}
export interface AgentPanel {
  sheet: AgentSheet;
  nearby?: Why[];
  state: Explanation | null;
  situation: Explanation | null;
}
export interface InterestPanel {
  sheet: InterestSheet;
  nearby?: Why[];
}
export type Path = (string | number)[];
export interface Problem {
  is_error: boolean;
  message: string;
  help: string | null;
  place: string | null;
  field: Path | null;
}
export interface PanelsRequest {
  agent?: number;
  interest?: number;
  state?: string;
  situation?: string;
  events_from?: number;
  find?: string;
  filter: Filter;
}
export interface Panels {
  tick: number;
  agent: AgentPanel | null;
  interest: InterestPanel | null;
  facts: Fact[];
  gone: GonePanel | null;
  /** In a shared page, the tick that the selection's panel is from. */
  as_of?: number;
  found: [Matches, Matches] | null;
  events: Listing;
  problems: Problem[];
}

export interface Syntax {
  shape: "word" | "text" | "list" | "table" | "group";
  text: string;
  key: string | null;
  children: Syntax[];
}
/** A value as it is being edited. */
export interface Draft extends Syntax {
  children: Draft[];
  /** What lies in its place in the file. */
  origin?: Syntax;
  /** The text to copy in first, if it is inherited. */
  seed?: string;
}
export type Edit = [Path, { set: string } | "remove" | "swap"];
export interface Inherited {
  from: string;
  value: Syntax;
  ron: string;
}
export type Kind = "Interest" | "Archetype" | "Rules" | "Action" | "Scenario";
/** A value that both the form and the file have changed, as each has it. A side that has removed it has `null`. */
export interface Conflict {
  path: Path;
  mine: string | null;
  theirs: string | null;
}
export interface Form {
  kind: Kind;
  name: string;
  file: string;
  revision: string;
  borrowed_from: string | null;
  is_new: boolean;
  locked: string | null;
  definition: Syntax;
  inherited: Inherited[];
  inherited_roles: [string, Inherited[]][];
  source: string;
  exact_source: string;
}
export interface Verdict {
  is_conflict: boolean;
  is_saved: boolean;
  problems: Problem[];
  source: string | null;
  not_reloaded: string | null;
  inherited?: Inherited[];
  inherited_roles?: Form["inherited_roles"];
}

/** How a value is edited. */
export interface Schema {
  type: "number" | "bool" | "text" | "raw" | "list" | "table" | "record" | "tuple" | "variant";
  /** What holds if it is not written, and what a new one starts as. */
  defaultValue?: string;
  unit?: string;
  /** The kind of name that is offered. */
  names?: string;
  item?: Schema;
  /** Whether its text is shown in a font of fixed width. */
  isCode?: boolean;
  /** How it starts, if it is an entry of a list that can be folded away. */
  card?: "open" | "folded";
  /** What one item of a list is called. */
  noun?: string;
  fields?: Record<string, Field>;
  /** A variant with no brackets has `null`. */
  variants?: Record<string, Schema | null>;
}
export interface Field extends Schema {
  help?: string;
  isRequired?: boolean;
  isShown?: boolean;
}

/** The connection to a world: a server, or the run that a shared page holds. */
export interface Link {
  scene(): Promise<Scene>;
  frame(request: FrameRequest): Promise<Frame>;
  panels(request: PanelsRequest): Promise<Panels>;
  soundField(sound: Sound): Promise<SoundField | null>;
  command(request: string | Record<string, unknown>): Promise<any>;
}

export interface Selection {
  kind: "agent" | "interest";
  id: number;
}
/** What each part of the map is drawn with. */
export interface Paint {
  context: CanvasRenderingContext2D;
  camera: import("./camera.js").Camera;
  world: WorldScene;
  frame: Frame;
  shadows: import("./shadows.js").Shadows;
  /** Whether a point is in view, with a margin in metres, and on the floor that is shown. */
  shows(x: number, y: number, z: number, margin: number): boolean;
}

// Lays out a definition as a form, by its schema. Typing changes the draft in place; a change of shape lays it out again.
/** @import { Draft, Field, Inherited, Path, Schema } from "./types.js" */

import { h, isSecondClick } from "./dom.js";
import { RAW } from "./fields.js";
import { blank, draftOf, fieldOf, print, value } from "./ron.js";
import { icon } from "./theme.js";
import { asVariant, fits } from "./variants.js";

/**
 * A place for a value.
 * @typedef {object} Slot
 * @property {Path} path
 * @property {string} name
 * @property {Draft | undefined} draft
 * @property {boolean} isOptional Whether emptying it removes it.
 * @property {(draft: Draft | undefined) => void} put Puts another value there, or none.
 * @property {(focus?: Path) => void} onChange Says that something in it has changed. With a path, the shape has.
 * @property {Map<string, boolean>} folds Whether each card is open, by its path.
 */

/** @param {string} name Of its icon. @param {string} title @param {() => void} act */
export function tool(name, title, act, text = "") {
  const button = h("button", { class: text ? "add" : "quiet", title, type: "button" }, icon(name), text);
  button.addEventListener("click", (event) => {
    event.preventDefault();
    if (name !== "close" || !isSecondClick(event)) act();
  });
  return button;
}

/** @param {Schema} schema @param {Slot} slot */
function box(schema, { draft, name, isOptional, put, onChange }) {
  const input = h("input", {
    "aria-label": name,
    placeholder: schema.defaultValue ?? (isOptional ? "none" : name),
    list: schema.names && `names-${schema.names}`,
    class: schema.type !== "text" || schema.unit || schema.isCode ? "code" : null,
    spellcheck: "false",
    autocomplete: "off",
  });
  input.value = !draft ? "" : schema.type === "raw" ? print(draft, Infinity) : draft.text;
  input.addEventListener("input", () => {
    put(
      isOptional && input.value === ""
        ? undefined
        : schema.type === "text"
          ? value("text", input.value)
          : value("word", input.value.trim()),
    );
    onChange();
  });
  return h("span", { class: "box" }, input, schema.unit && h("small", {}, schema.unit));
}

/** @param {Schema} schema @param {Slot} slot */
function toggle(schema, { draft, name, put, onChange }) {
  const input = h("input", {
    type: "checkbox",
    role: "switch",
    "aria-label": name,
    checked: (draft?.text ?? schema.defaultValue) === "true",
  });
  input.addEventListener("change", () => {
    put(value("word", String(input.checked)));
    onChange();
  });
  return input;
}

/** The slot of one child of a value. @param {Slot} parent @param {Draft} owner @param {string | number} key @param {string} name @returns {Slot} */
function inner(parent, owner, key, name, isOptional = false) {
  const find = () => (typeof key === "number" ? key : owner.children.findIndex((child) => child.key === key));
  const draft = owner.children[find()];
  return {
    path: [...parent.path, key],
    name,
    draft,
    isOptional,
    onChange: parent.onChange,
    folds: parent.folds,
    put(next) {
      const at = find();
      // The new value takes the old one's place in the file, even if the box was empty for a moment between them.
      const placed = next
        ? [{ ...next, key: typeof key === "number" ? null : key, origin: draft?.origin, seed: draft?.seed }]
        : [];
      owner.children.splice(at < 0 ? owner.children.length : at, at < 0 ? 0 : 1, ...placed);
    },
  };
}

/** @param {Schema} schema */
const isSimple = ({ type, variants, fields }) =>
  ["number", "bool", "text", "raw"].includes(type) ||
  (type === "variant" &&
    Object.keys(variants ?? {}).length <= 4 &&
    Object.values(variants ?? {}).every((body) => body?.type !== "record")) ||
  (type === "tuple" && Object.values(fields ?? {}).every((field) => ["number", "text", "raw"].includes(field.type)));

/** @param {Slot} slot @param {string} kind @param {(Node | false | undefined)[]} children */
export const marked = (slot, kind, ...children) =>
  h("div", { class: kind, "data-path": JSON.stringify(slot.path) }, children);

/** @param {Schema} schema @param {Slot} slot @returns {HTMLElement[]} */
function control(schema, slot) {
  const { draft } = slot;
  if (draft && !fits(schema, draft)) return [box(RAW, slot)];
  if (schema.type === "bool") return [toggle(schema, slot)];
  if (["number", "text", "raw"].includes(schema.type)) return [box(schema, slot)];
  // A value that is shown but not in the file is added to the file when something in it is changed.
  const own = draft ?? blank(schema);
  /** @type {Slot} */
  const whole = draft
    ? slot
    : {
        ...slot,
        onChange(focus) {
          slot.put(own);
          slot.onChange(focus);
        },
      };
  if (schema.type === "variant") return variant(schema, slot, own);
  if (schema.type === "tuple") return tuple(schema, whole, own);
  return [schema.type === "record" ? record(schema, whole, own) : list(schema, whole, own)];
}

/** @param {Schema} schema @param {Slot} slot @param {Draft} draft */
function variant(schema, slot, draft) {
  const select = h(
    "select",
    { "aria-label": slot.name, class: "variant" },
    Object.keys(schema.variants ?? {})
      .sort()
      .map((name) => h("option", {}, name)),
  );
  select.value = draft.text;
  select.addEventListener("change", () => {
    slot.put(asVariant(schema, draft, select.value));
    slot.onChange(slot.path);
  });
  const body = schema.variants?.[draft.text];
  return [select, ...(body ? control(body, { ...slot, draft }) : [])];
}

/** @param {Schema} schema @param {Slot} slot @param {Draft} draft */
function tuple(schema, slot, draft) {
  return Object.entries(schema.fields ?? {}).map(([name, field], index) => {
    const own = inner(slot, draft, index, name);
    return marked(own, isSimple(field) ? "argument" : "argument nested", ...control(field, own));
  });
}

/** @param {Draft} entry @param {string} noun */
function titleOf(entry, noun) {
  const named = ["name", "label", "interest", "archetype"].map((key) => fieldOf(entry, key)?.text).find(Boolean);
  const time = fieldOf(entry, "time");
  return named ?? (entry.text || (time ? `At ${time.text} s` : `A new ${noun}`));
}

/**
 * An entry that can be folded away. What it holds is laid out when it is first opened, since a level has hundreds.
 * @param {Slot} slot @param {string} title @param {boolean} isOpen @param {HTMLElement | false} aside @param {() => HTMLElement[]} contents
 */
export function card(slot, title, isOpen, aside, contents) {
  const key = JSON.stringify(slot.path);
  const details = h("details", { open: slot.folds.get(key) ?? isOpen }, h("summary", {}, h("b", {}, title), aside));
  const fill = () => details.open && details.children.length === 1 && details.append(...contents());
  details.addEventListener("toggle", () => {
    if (details.isConnected) slot.folds.set(key, details.open);
    fill();
  });
  fill();
  return marked(slot, "role", details);
}

/** A list, or a table. @param {Schema} schema @param {Slot} slot @param {Draft} draft */
function list({ item = RAW, noun = "item" }, slot, draft) {
  const { children } = draft;
  const rows = children.map((child, index) => {
    const own = inner(slot, draft, child.key ?? index, child.key ?? noun);
    /** @param {number} to */
    const move = (to) => () => {
      children.splice(to, 0, ...children.splice(index, 1));
      slot.onChange([...slot.path, to]);
    };
    const tools = h(
      "span",
      { class: "tools" },
      child.key === null && index > 0 && tool("up", `Move this ${noun} up`, move(index - 1)),
      child.key === null && index + 1 < children.length && tool("down", `Move this ${noun} down`, move(index + 1)),
      tool("close", `Remove this ${noun}`, () => {
        own.put(undefined);
        slot.onChange(slot.path);
      }),
    );
    if (!item.card)
      return marked(
        own,
        item.type === "record" ? "item apart" : "item",
        child.key !== null && h("code", {}, child.key),
        h("div", { class: "controls" }, control(item, own)),
        tools,
      );
    return card(own, titleOf(child, noun), item.card === "open", tools, () => control(item, own));
  });
  const key = h("input", { placeholder: `Name of a new ${noun}`, "aria-label": `New ${noun}`, class: "code" });
  const add = tool(
    "plus",
    `Add ${/^[aeiou]/.test(noun) ? "an" : "a"} ${noun}`,
    () => {
      const name = draft.shape === "table" ? key.value.trim() : null;
      if (name === "" || (name !== null && children.some((child) => child.key === name))) return key.focus();
      children.push({ ...blank(item), key: name });
      slot.folds.set(JSON.stringify([...slot.path, children.length - 1]), true);
      slot.onChange([...slot.path, name ?? children.length - 1]);
    },
    noun,
  );
  return h("div", { class: "list" }, rows, h("div", { class: "controls" }, draft.shape === "table" && key, add));
}

/**
 * @param {Schema} schema @param {Slot} slot @param {Draft} draft @param {Inherited[]} inherited @param {string[]} hidden
 * @param {Record<string, HTMLElement>} ownRows The rows that the caller has laid out, by field.
 */
export function record(schema, slot, draft, inherited = [], hidden = [], ownRows = {}) {
  const unknown = draft.children
    .map(({ key }) => key ?? "")
    .filter((key) => !Object.hasOwn(schema.fields ?? {}, key) && !hidden.includes(key));
  /** @type {[string, Field][]} */
  const fields = [
    ...Object.entries(schema.fields ?? {}).filter(([key]) => !hidden.includes(key)),
    ...unknown.map((key) => /** @type {[string, Field]} */ ([key, RAW])),
  ];
  const has = (/** @type {string} */ key) =>
    draft.children.some((child) => child.key === key) || inherited.some((it) => it.value.key === key);
  const { shown = [], rest = [] } = Object.groupBy(fields, ([key, field]) =>
    has(key) || field.isRequired || field.isShown ? "shown" : "rest",
  );
  const more = h(
    "select",
    { class: "more", "aria-label": `Add a field to ${slot.name}` },
    h("option", { value: "" }, "+ field"),
    rest.map(([key, { help }]) => h("option", { title: help }, key)),
  );
  more.addEventListener("change", () => {
    draft.children.push({ ...blank(schema.fields?.[more.value] ?? RAW), key: more.value });
    slot.onChange([...slot.path, more.value]);
  });
  return h(
    "div",
    { class: "record" },
    shown.map(([key, field]) =>
      Object.hasOwn(ownRows, key)
        ? ownRows[key]
        : row(
            field,
            slot,
            draft,
            key,
            inherited.find((it) => it.value.key === key),
          ),
    ),
    rest.length > 0 && more,
  );
}

/** @param {Field} field @param {Slot} parent @param {Draft} owner @param {string} key @param {Inherited | undefined} base */
function row(field, parent, owner, key, base) {
  const own = inner(parent, owner, key, key, !field.isRequired);
  const slot = own.draft || !base ? own : borrowed(own, owner, base);
  const remove = tool("close", base ? `Go back to the ${key} of ${base.from}` : `Remove ${key}`, () => {
    own.put(undefined);
    parent.onChange(parent.path);
  });
  const label = h(
    "span",
    { class: "label", title: field.help },
    key,
    !own.draft && base && h("small", { class: "origin" }, `from ${base.from}`),
  );
  const kind = `field ${isSimple(field) ? "" : "nested"} ${own.draft ? "written" : ""}`;
  // An emptied box goes back to what is inherited, and says so.
  const isBox = ["number", "text", "raw"].includes(field.type);
  const schema = base && isBox ? { ...field, defaultValue: base.value.text || base.ron } : field;
  const element = marked(
    slot,
    kind,
    label,
    h("div", { class: "controls" }, control(schema, slot)),
    !field.isRequired && h("span", { class: "tools" }, remove),
  );
  element.addEventListener("input", () =>
    element.classList.toggle(
      "written",
      owner.children.some((child) => child.key === key),
    ),
  );
  return element;
}

/** An inherited field, which is copied into the definition when it is changed. @param {Slot} own @param {Draft} owner @param {Inherited} base @returns {Slot} */
function borrowed(own, owner, base) {
  const copy = { ...draftOf(base.value), seed: base.ron };
  let isReplaced = false;
  return {
    ...own,
    draft: copy,
    put(next) {
      isReplaced = true;
      own.put(next);
    },
    onChange(focus) {
      if (!isReplaced && !owner.children.includes(copy)) owner.children.push(copy);
      own.onChange(focus);
    },
  };
}

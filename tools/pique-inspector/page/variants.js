// Whether a value suits a schema, and what is kept of it when its variant is changed, as from `If` to `IfElse`.
/** @import { Draft, Field, Schema } from "./types.js" */

import { blank, detached, isSame, value } from "./ron.js";

/** Whether the form for a schema can show all of a value. If not, it is edited as RON. @param {Schema} schema @param {Draft} draft @returns {boolean} */
export function fits(schema, { shape, text, children }) {
  const isKeyed = children.every((child) => child.key !== null);
  switch (schema.type) {
    case "record":
      return shape === "group" && isKeyed;
    case "tuple":
      return (
        shape === "group" &&
        children.length === Object.keys(schema.fields ?? {}).length &&
        children.every((child) => child.key === null)
      );
    case "variant": {
      const body = Object.hasOwn(schema.variants ?? {}, text) ? schema.variants?.[text] : undefined;
      return body ? fits(body, { shape, text, children, key: null }) : body === null && shape === "word";
    }
    case "bool":
      return shape === "word" && ["true", "false"].includes(text);
    case "text":
      // A text box drops line breaks, and the RON box shows them as escapes.
      return shape === "text" && !/[\r\n]/.test(text);
    default:
      return shape === (schema.type === "number" ? "word" : schema.type);
  }
}

/** @param {Schema} first @param {Schema} second */
const areAlike = (first, second) =>
  first.type === second.type &&
  first.names === second.names &&
  first.unit === second.unit &&
  first.variants === second.variants &&
  first.item === second.item;

/** Returns a value of another variant, with every part of the old one that has a place in it. @param {Schema} schema @param {Draft} draft @param {string} name @returns {Draft} */
export function asVariant(schema, draft, name) {
  const [body, oldFields] = [schema.variants?.[name], Object.entries(schema.variants?.[draft.text]?.fields ?? {})];
  let parts = oldFields.flatMap(([key, field], at) => {
    const part = draft.children.find((child, place) => (child.key === null ? place === at : child.key === key));
    return part ? [{ key, field, part }] : [];
  });
  // The values of its own kind that it holds, such as the action inside an `If`.
  const held = parts.flatMap(({ field, part }) =>
    field === schema ? [part] : field.item === schema ? part.children : [],
  );
  if (held.length === 1 && held[0].text === name) return held[0];
  if (!body) return blank(schema, name);
  // One that holds none goes inside the new one, if that has room for it.
  const inside = (held.length > 0 || isSame(draft, blank(schema, draft.text)) ? held : [draft]).map(detached);

  /** @param {string} key @param {Field} field @returns {Draft | undefined} */
  const partFor = (key, field) => {
    const isNeeded = body.type === "tuple" || field.isRequired;
    const isFree = (/** @type {string} */ other) => !Object.hasOwn(body.fields ?? {}, other);
    const isWrapping =
      held.length === 0 && Object.values(body.fields ?? {}).some((it) => it === schema || it.item === schema);
    const candidates = isWrapping ? [] : parts;
    const match =
      candidates.find((it) => it.key === key && it.field.type === field.type) ??
      candidates.find((it) => isNeeded && isFree(it.key) && areAlike(it.field, field));
    parts = parts.filter((it) => it !== match);
    if (field === schema) return inside.shift();
    return match?.part ?? (field.item === schema ? value("list", "", inside.splice(0)) : undefined);
  };
  const children = Object.entries(body.fields ?? {}).flatMap(([key, field]) => {
    const part = partFor(key, field) ?? (body.type === "tuple" || field.isRequired ? blank(field) : undefined);
    return part ? [{ ...part, key: body.type === "tuple" ? null : key }] : [];
  });
  return value("group", name, children);
}

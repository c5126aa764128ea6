// The parts from which the schemas of the form are built.
/** @import { Field, Schema } from "./types.js" */

/** @param {string} [defaultValue] @param {string} [unit] @returns {Schema} */
export const number = (defaultValue, unit) => ({ type: "number", defaultValue, unit });
/** @param {string} [names] @returns {Schema} */
export const text = (names) => ({ type: "text", names });
/** @param {boolean} defaultValue @returns {Schema} */
export const bool = (defaultValue) => ({ type: "bool", defaultValue: String(defaultValue) });
/** @param {Schema} item @param {string} noun @returns {Schema} */
export const list = (item, noun) => ({ type: "list", item, noun });
/** @param {Record<string, Field>} fields @returns {Schema} */
export const record = (fields) => ({ type: "record", fields });
/** A record that has a title in a list, and can be folded away. @param {Record<string, Field>} fields @returns {Schema} */
export const card = (fields, isFolded = false) => ({ ...record(fields), card: isFolded ? "folded" : "open" });
/** @param {Record<string, Field>} fields In order. @returns {Schema} */
export const tuple = (fields) => ({ type: "tuple", fields });
/** @param {Record<string, Schema | null>} variants @param {string} [defaultValue] @returns {Schema} */
export const variant = (variants, defaultValue) => ({ type: "variant", variants, defaultValue });
/** @param {string[]} words The first is the usual one. */
export const choice = (...words) => variant(Object.fromEntries(words.map((word) => [word, null])), words[0]);
/** @param {Schema} schema @returns {Field} */
export const required = (schema) => ({ ...schema, isRequired: true });
/** @param {Schema} schema @returns {Field} */
export const shown = (schema) => ({ ...schema, isShown: true });
/** @param {Field} field @param {string} help @returns {Field} */
export const withHelp = (field, help) => ({ ...field, help });

/** RON, as it is written. @type {Schema} */
export const RAW = { type: "raw", defaultValue: "0" };
/** @type {Schema} */
export const FACTS = { type: "table", item: RAW, noun: "fact" };
export const [SECONDS, METRES, DEGREES] = [number(undefined, "s"), number(undefined, "m"), number(undefined, "°")];
export const EXPRESSION = { ...text(), unit: "ƒ" };
export const POINT = tuple({ x: number("0"), y: number("0"), z: number("0") });
export const TAGS = list(text("tag"), "tag");

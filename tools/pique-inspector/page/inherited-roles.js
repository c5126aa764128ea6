// The roles that an interest inherits. An edit to one goes into `role_changes`, so that the other roles keep following their source.
/** @import { Draft, Form, Path } from "./types.js" */
/** @import { Slot } from "./form.js" */

import { h } from "./dom.js";
import { card, marked, record, tool } from "./form.js";
import { detached, fieldOf, value } from "./ron.js";
import { ROLE } from "./schema.js";

/** @typedef {Form["inherited_roles"]} Roles */

/** @param {Draft} interest @param {string} role */
const changeTo = (interest, role) =>
  fieldOf(interest, "role_changes")?.children.find((it) => fieldOf(it, "name")?.text === role);

/** @param {Draft} interest @param {Roles} roles */
export const inheritsRoles = (interest, roles) => roles.length > 0 && !fieldOf(interest, "roles");

/** Whether every entry of `role_changes` is shown in its role's card. @param {Draft} interest @param {Roles} roles */
export const showsEveryChange = (interest, roles) =>
  (fieldOf(interest, "role_changes")?.children ?? []).every((change) =>
    roles.some(([name]) => changeTo(interest, name) === change),
  );

/** Turns the path of a field in `role_changes` into that of its row. @param {Path} path @param {Draft} interest @param {Roles} roles @returns {Path} */
export function shownPath(path, interest, roles) {
  const change = path[0] === "role_changes" && fieldOf(interest, "role_changes")?.children[Number(path[1])];
  const role = inheritsRoles(interest, roles) ? roles.findIndex(([name]) => changeTo(interest, name) === change) : -1;
  return change && role >= 0 ? ["roles", role, ...path.slice(2)] : path;
}

/** Keeps an entry in `role_changes` for as long as it changes anything. @param {Draft} interest @param {Draft} change */
function keepIfNeeded(interest, change) {
  const list = fieldOf(interest, "role_changes") ?? { ...value("list"), key: "role_changes" };
  if (change.children.length === 1) list.children = list.children.filter((it) => it !== change);
  else if (!list.children.includes(change)) list.children.push(change);
  if (list.children.length === 0) interest.children = interest.children.filter((it) => it !== list);
  else if (!interest.children.includes(list)) interest.children.push(list);
}

/** @param {Slot} parent @param {Draft} interest @param {Roles} roles @param {string} from */
export function inheritedRoles(parent, interest, roles, from) {
  const nameField = (/** @type {string} */ name) => ({ ...value("text", name), key: "name" });
  const cards = roles.map(([name, fields], index) => {
    const change = changeTo(interest, name) ?? value("group", "", [nameField(name)]);
    /** @type {Slot} */
    const slot = {
      ...parent,
      path: ["roles", index],
      name,
      draft: change,
      onChange(focus) {
        keepIfNeeded(interest, change);
        parent.onChange(focus);
      },
    };
    return card(slot, name, true, false, () => [record(ROLE, slot, change, fields, ["name"])]);
  });
  const copy = () => {
    const copies = roles.map(([name, fields]) => {
      const all = [nameField(name), ...fields.map((it) => it.value), ...(changeTo(interest, name)?.children ?? [])];
      return value("group", "", [...new Map(all.map((field) => [field.key, detached(field)])).values()]);
    });
    interest.children = [
      ...interest.children.filter((it) => it.key !== "role_changes"),
      { ...value("list", "", copies), key: "roles" },
    ];
    parent.onChange(["roles"]);
  };
  const copyButton = tool(
    "edit",
    "Copy every role into this interest. They then stop following their source",
    copy,
    "Add, remove or reorder roles",
  );
  return marked(
    { ...parent, path: ["roles"] },
    "field nested",
    h("span", { class: "label" }, "roles", h("small", { class: "origin" }, `from ${from}`)),
    h("div", { class: "controls" }, h("div", { class: "list" }, cards, h("div", { class: "controls" }, copyButton))),
  );
}

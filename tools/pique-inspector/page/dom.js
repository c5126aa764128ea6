// Makes and updates elements. Text only ever becomes a text node, so nothing in a pack can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | undefined>} attributes One that is false is left out.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined)
      setAttribute(element, name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/** @param {Child[]} children */
function nodes(children) {
  const present = children.flat(2).filter((child) => child !== false && child !== null && child !== undefined);
  return present.map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

/** @param {Element} element @param {string} name @param {string} value */
function setAttribute(element, name, value) {
  // The page's policy allows a style only by way of the object model.
  if (name === "style" && element instanceof HTMLElement) element.style.cssText = value;
  else element.setAttribute(name, value);
}

/**
 * Gives an element these children, and keeps the nodes that it can, so that a panel which changes all the time keeps
 * its focus, its scrolling and a click that is under way. The children must have no listeners of their own.
 * @param {Element} parent @param {Child[]} children
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (!old.isEqualNode(next)) update(old, next);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {Node} old @param {Node} next */
function update(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    old.nodeValue = next.nodeValue;
    return;
  }
  old
    .getAttributeNames()
    .filter((name) => !next.hasAttribute(name))
    .forEach((name) => old.removeAttribute(name));
  for (const { name, value } of next.attributes) if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  patch(old, [...next.childNodes]);
}

/** @template {Element} Kind @param {string} id @param {new () => Kind} kind */
export function find(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/** Hears clicks on anything, now or later, that has a `data-` attribute. @param {string} name @param {(value: string, element: Element, event: MouseEvent) => void} act */
export function onClick(name, act) {
  document.addEventListener("click", (event) => {
    const element = event.target instanceof Element ? event.target.closest(`[data-${name}]`) : null;
    if (element) act(element.getAttribute(`data-${name}`) ?? "", element, event);
  });
}

const DOUBLE_CLICK_MILLISECONDS = 500;
/** @type {MouseEvent | undefined} */
let lastClick;

/**
 * Whether a click on a button that removes something is the second of a double click, which lands on the next entry's
 * button. Firefox counts clicks afresh on another element, so the time and the place are compared too.
 * @param {MouseEvent} click
 */
export function isSecondClick(click) {
  const last = lastClick;
  lastClick = click;
  const isSoonAndNear =
    last &&
    click.timeStamp - last.timeStamp < DOUBLE_CLICK_MILLISECONDS &&
    Math.hypot(click.clientX - last.clientX, click.clientY - last.clientY) < 4;
  return click.detail > 1 || (click.detail === 1 && Boolean(isSoonAndNear));
}

/** A menu outside the editor does not count, so that the keys for time still work after something is chosen from it. @param {Event} event */
export const isTyping = ({ target }) => target instanceof Element && target.matches("input, textarea, #editor select");

/** @param {string} id The panel's. */
export function showTab(id) {
  const chosen = document.querySelector(`[aria-controls="${id}"]`);
  for (const tab of chosen?.parentElement?.querySelectorAll("[role=tab]") ?? []) {
    tab.setAttribute("aria-selected", String(tab === chosen));
    part(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
  }
}

/** @param {string} title @param {Child} aside @param {Child[]} children */
export const section = (title, aside, ...children) =>
  h("section", { "aria-label": title }, h("h3", {}, title, h("span", {}, aside)), ...children);

/** @param {string} text */
export const nothing = (text) => h("p", { class: "nothing" }, text);

/** A sentence of the library's, in which names stand between back quotes. @param {string} text */
export const prose = (text) =>
  text.split(/`([^`]*)`/).map((piece, index) => (index % 2 === 1 ? h("q", {}, piece) : piece));

/** Rows of a name and a value. @param {([string, Child] | false | null)[]} rows */
export const pairs = (rows) =>
  h(
    "dl",
    {},
    rows.map((row) => row && [h("dt", {}, row[0]), h("dd", {}, row[1])]),
  );

/** @param {import("./types.js").Fact[]} facts */
export const factList = (facts) => pairs(facts.map(([name, value]) => [name, h("code", {}, JSON.stringify(value))]));

/** @param {number} share From 0 to 1. @param {string} colour */
export const meter = (share, colour) =>
  h("span", { class: "meter" }, h("i", { style: `width: ${Math.round(share * 100)}%; background: ${colour}` }));

/** @param {import("./types.js").Named} agent */
export const agentLink = ({ id, name }) => h("button", { class: "link", "data-agent": id }, name);

/** @param {import("./types.js").Named} interest */
export const interestLink = ({ id, name }) =>
  h("button", { class: "link thing", "data-interest": id }, `${name} #${id}`);

/** @param {number} value */
export const seconds = (value) => `${value.toFixed(1)} s`;

/** @param {number[]} point */
export const place = (point) => point.map((metres) => metres.toFixed(1)).join(", ");

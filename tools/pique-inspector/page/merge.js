// Moves the edits in a draft on to a definition that has changed on disk. It is a three-way merge, value by value.
/** @import { Draft, Path, Syntax } from "./types.js" */

import { detached, draftOf, fieldOf, isSame } from "./ron.js";

/**
 * Says whose value to keep where both sides have changed one. A side that has removed it has `undefined`.
 * @typedef {(path: Path, mine: Syntax | undefined, theirs: Syntax | undefined) => "mine" | "theirs"} Choose
 */

/** @param {Syntax} entry */
const nameOf = (entry) => fieldOf(entry, "name")?.text;

/** @param {Syntax} first @param {Syntax} second */
const haveSameForm = (first, second) =>
  first.shape === second.shape && first.text === second.text && !["word", "text"].includes(first.shape);

/** The share of their parts that two values have in common. @param {Syntax} first @param {Syntax} second */
function likeness(first, second) {
  const isShared = (/** @type {Syntax} */ child, /** @type {number} */ at) =>
    isSame(child, child.key === null ? second.children[at] : fieldOf(second, child.key));
  return haveSameForm(first, second) ? first.children.filter(isShared).length / Math.max(1, first.children.length) : 0;
}

/** For each entry of `from`, the entry of `to` that it has become, if any. @param {Syntax} from @param {Syntax} to */
function align(from, to) {
  const isTuple = from.shape === "group" && from.children.length === to.children.length;
  /** @type {(Syntax | undefined)[]} */
  const matches = from.children.map(({ key }, at) =>
    key !== null ? fieldOf(to, key) : isTuple ? to.children[at] : undefined,
  );
  /** The surest tests come first. @type {((old: Syntax, next: Syntax, isInPlace: boolean) => boolean)[]} */
  const tests = [
    (old, next) => isSame(old, next),
    (old, next) => nameOf(old) !== undefined && nameOf(old) === nameOf(next),
    (old, next, isInPlace) =>
      isInPlace && (likeness(old, next) >= 0.5 || (old.children.length <= 1 && old.shape === next.shape)),
    (old, next) => likeness(old, next) > 0.5,
  ];
  for (const test of tests) {
    from.children.forEach((old, at) => {
      if (old.key !== null) return;
      matches[at] ??= to.children.find((next, place) => !matches.includes(next) && test(old, next, place === at));
    });
  }
  return matches;
}

/** Returns the same value as a draft of another origin. @param {Draft} draft @param {Syntax} origin @returns {Draft} */
export function withOrigin(draft, origin) {
  const matches = haveSameForm(draft, origin) ? align(draft, origin) : [];
  const children = draft.children.map((child, at) => (matches[at] ? withOrigin(child, matches[at]) : detached(child)));
  return { ...draft, children, origin, seed: undefined };
}

/**
 * Returns a draft of `theirs` that has the changes which `mine` makes to `base`. It is `undefined` if the value is removed.
 * @param {Syntax | undefined} base @param {Draft | undefined} mine @param {Syntax | undefined} theirs
 * @param {Path} path @param {Choose} choose @returns {Draft | undefined}
 */
export function merge(base, mine, theirs, path, choose) {
  if (isSame(mine, base) || isSame(mine, theirs)) return theirs && draftOf(theirs);
  if (mine && theirs && haveSameForm(mine, theirs)) {
    // Two values that are both new can be joined if each of their entries has a name. A copy of something inherited has
    // that as its base.
    const areNamed = [...mine.children, ...theirs.children].every((it) => (it.key ?? nameOf(it)) !== undefined);
    const start = base ?? (mine.seed ? mine.origin : areNamed ? { ...mine, children: [] } : undefined);
    const children = start && haveSameForm(start, mine) && mergeEntries(start, mine, theirs, path, choose);
    if (children) return { ...mine, children, origin: theirs, seed: undefined };
  }
  if (!isSame(base, theirs) && choose(path, mine, theirs) === "theirs") return theirs && draftOf(theirs);
  return mine && (theirs ? withOrigin(mine, theirs) : base ? detached(mine) : mine);
}

/**
 * Returns `null` if the two sides have put the entries in different orders.
 * @param {Syntax} base @param {Draft} mine @param {Syntax} theirs @param {Path} path @param {Choose} choose
 */
function mergeEntries(base, mine, theirs, path, choose) {
  const theirMatches = align(base, theirs);
  /** One entry, as each side has it. @type {{ base?: Syntax, mine?: Draft, theirs?: Syntax }[]} */
  const entries = base.children.map((old, at) => ({
    base: old,
    mine: old.key === null ? mine.children.find((it) => it.origin === old) : fieldOf(mine, old.key),
    theirs: theirMatches[at],
  }));
  entries.push(
    ...mine.children.filter((it) => !entries.some((entry) => entry.mine === it)).map((it) => ({ mine: it })),
  );
  for (const added of theirs.children.filter((it) => !theirMatches.includes(it))) {
    const identity = added.key ?? nameOf(added);
    const twin = entries.find(
      (it) => !it.base && it.mine && identity !== undefined && (it.mine.key ?? nameOf(it.mine)) === identity,
    );
    if (twin) twin.theirs = added;
    else entries.push({ theirs: added });
  }

  const [myOrder, theirOrder] = [mine, theirs].map((side) =>
    side.children.flatMap((child) => entries.filter((it) => it.mine === child || it.theirs === child)),
  );
  const isKept = (/** @type {(typeof entries)[number]} */ it) =>
    it.base && it.mine && it.theirs && it.base.key === null;
  /** @param {typeof entries} first @param {typeof entries} second */
  const differ = (first, second) => first.filter(isKept).some((it, at) => second.filter(isKept)[at] !== it);
  const haveReordered = differ(myOrder, entries);
  if (haveReordered && differ(theirOrder, entries) && differ(myOrder, theirOrder)) return null;
  const [order, other] = haveReordered ? [myOrder, theirOrder] : [theirOrder, myOrder];
  // An entry that only the other side has goes before the one that follows it there.
  for (let at = other.length - 1; at >= 0; at--) {
    if (!order.includes(other[at]))
      order.splice(at + 1 < other.length ? order.indexOf(other[at + 1]) : order.length, 0, other[at]);
  }
  return order.flatMap((entry) => {
    const step =
      (entry.mine ?? entry.theirs)?.key ?? (entry.mine ? mine.children.indexOf(entry.mine) : entries.indexOf(entry));
    return merge(entry.base, entry.mine, entry.theirs, [...path, step], choose) ?? [];
  });
}

// Makes seeded random edits in a form's draft and in the file on disk, with the page's own code and the real server.
// Each side keeps to its own values, so there are no conflicts, and what the file must hold is known exactly.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fieldOf, value } from "../page/ron.js";
import { EditSession } from "../page/edit-session.js";
import { post, serve, workspace } from "./harness.js";

const SEEDS = process.env.PIQUE_THOROUGH ? 12 : 4;
const ROUNDS = 12;

/** The whole file for a model of it. Every entry has a comment above it and one after it, which name it. */
function write({ priority, retry, lists, other }, lineBreak) {
  const list = (key, entry) => [
    `        ${key}: [`,
    ...lists[key].flatMap(({ id, amount, hasComments }) =>
      hasComments
        ? [`            // above ${id}`, `            ${entry(id, amount)}, // after ${id}`]
        : [`            ${entry(id, amount)},`],
    ),
    "        ],",
  ];
  return [
    "// The pack.",
    "[",
    `    Interest(name: "Before", priority: ${other}), /* not edited in the form */`,
    "    Interest(",
    '        name: "Edited",',
    `        priority: ${priority}, // the form's`,
    "        // the file's",
    `        retry: ${retry},`,
    ...list("roles", (id, amount) => `(name: "${id}", drives: true, timeout: ${amount})`),
    ...list("on_complete", (id, amount) => `Line(text: "${id}", id: "${id}", priority: ${amount})`),
    "    ),",
    '    Scenario(name: "s", seconds: 1, level: Open(size: (5, 5))), // last',
    "]",
    "",
  ].join(lineBreak);
}

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`no edit or comment is lost, and no other definition changes, with seed ${seed}`, async (t) => {
    let [state, count] = [seed * 7919, 0];
    const below = (limit) => (state = (state * 48271) % 2147483647) % limit;
    const entry = (hasComments) => ({ id: `e${count++}`, amount: 1 + below(99), hasComments });
    const entries = () => Array.from({ length: 5 }, () => entry(true));
    let model = { priority: 1, retry: 1, other: 1, lists: { roles: entries(), on_complete: entries() } };
    const lineBreak = seed % 2 ? "\n" : "\r\n";
    const folder = workspace(t, { "pack/pack.ron": write(model, lineBreak) });
    const [file, url] = [path.join(folder, "pack/pack.ron"), await serve(t, folder, ["inspect", "pack"])];
    const session = await EditSession.open((request) => post(`${url}editor`, request), "Interest", "Edited");

    for (let round = 0; round < ROUNDS; round++) {
      const onDisk = structuredClone(model);
      for (const key of ["roles", "on_complete"]) {
        const [wanted, theirs] = [model.lists[key], onDisk.lists[key]];
        const mine = () => fieldOf(session.draft, key).children;
        const idOf = (it) => it.id ?? it.children[0].text;
        const placeOf = (list, id) => list.findIndex((it) => idOf(it) === id);
        // In one round, only one side changes the order of a list or adds to it.
        const shaper = below(2);
        for (const { id } of [...wanted]) {
          const isMine = below(2) === 0;
          const [roll, amount, own] = [below(6), 100 + below(900), isMine ? mine() : theirs];
          if (roll === 0 && wanted.length > 3) for (const list of [wanted, own]) list.splice(placeOf(list, id), 1);
          if (roll < 4) continue;
          wanted[placeOf(wanted, id)].amount = amount;
          if (isMine) own[placeOf(own, id)].children[2].text = String(amount);
          else own[placeOf(own, id)].amount = amount;
        }
        const own = shaper === 0 ? mine() : theirs;
        if (below(2)) {
          const added = entry(shaper === 1);
          const fields =
            key === "roles"
              ? { name: value("text", added.id), drives: value("word", "true"), timeout: null }
              : { text: value("text", added.id), id: value("text", added.id), priority: null };
          const children = Object.entries(fields).map(([name, part]) => ({
            ...(part ?? value("word", String(added.amount))),
            key: name,
          }));
          wanted.push(added);
          own.push(shaper === 0 ? value("group", key === "roles" ? "" : "Line", children) : { ...added });
        }
        for (let moves = below(3); moves > 0; moves--) {
          const [moved, before] = [wanted[below(wanted.length)].id, wanted[below(wanted.length)].id];
          for (const list of moved === before ? [] : [wanted, own]) {
            const taken = list.splice(placeOf(list, moved), 1);
            list.splice(placeOf(list, before), 0, ...taken);
          }
        }
      }
      model = { ...model, priority: 100 + round, retry: 1 + below(50), other: below(50) };
      fieldOf(session.draft, "priority").text = String(model.priority);
      fs.writeFileSync(file, write({ ...onDisk, retry: model.retry, other: model.other }, lineBreak));
      if (below(2)) await session.check();
      assert.ok(await session.save(), `round ${round}: ${JSON.stringify([session.conflicts, session.verdict])}`);
      assert.equal(fs.readFileSync(file, "utf8"), write(model, lineBreak), `round ${round}`);
    }
  });
}

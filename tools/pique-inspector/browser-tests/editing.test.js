// Editing: the form, the file, and the behaviour that follows.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { KINDS } from "../page/definitions.js";
import { blank, print } from "../page/ron.js";
import { edit, field, save, status } from "./form.js";
import {
  ROOT,
  happened,
  inspect,
  launch,
  onMap,
  pique,
  post,
  scrub,
  serve,
  until,
  visit,
  workspace,
} from "./harness.js";

const browser = await launch();
after(() => browser.close());

const YARD = `// Abe is fond of his chair.
[
    Tags(["Seated"]),
    Archetype(name: "Guard"),
    Interest(
        name: "Chair",
        priority: 20,
        senses: [Nearby(range: 5)],
        roles: [(name: "Sitter", approach: (within: 0.5), interact: (seconds: 60), on_join: [Say("Ah."), /* then */ AddTag("Seated")])],
    ),
    Interest(
        name: "Noise",
        priority: 10, // Not worth getting up for.
        senses: [Sound(range: 15)],
        lifespan: 3,
        roles: [(name: "Looker", approach: (within: 1))],
    ),
    Scenario(
        name: "yard",
        seconds: 10,
        level: Open(size: (20, 10)),
        agents: [(name: "Abe", archetype: "Guard", at: (2, 0, 2))],
        interests: [(interest: "Chair", at: (5, 0, 4))],
        script: [(time: 4, at: (12, 0, 5), run: [Spawn(interest: "Noise")])],
    ),
]
`.replaceAll("\n", "\r\n");

async function yard(t) {
  const folder = workspace(t, { "yard/yard.ron": YARD });
  const file = path.join(folder, "yard/yard.ron");
  return { page: await inspect(t, browser, folder, "yard"), file, read: () => fs.readFileSync(file, "utf8") };
}

test("a designer finds out why a guard did not react, raises a priority, and sees him react", async (t) => {
  const { page, read } = await yard(t);
  await scrub(page, 150);
  await page.locator("#outline").getByRole("button", { name: /Abe/ }).click();
  const why = page.locator(".why", { hasText: "Noise #2" });
  await why.getByRole("button", { name: "busy" }).click();
  assert.match(await why.locator(".failed").first().textContent(), /20.*10|10.*20/);

  await scrub(page, 90);
  await why.waitFor({ state: "detached" });
  await edit(page, "Noise");
  await field(page, "priority").locator("input").fill("urgent");
  await field(page, "priority").getByText("expected a whole number").waitFor();
  assert.ok(await page.getByRole("button", { name: "Save" }).isDisabled());
  await field(page, "priority").locator("input").fill("");
  await field(page, "priority").locator("input").fill("30");
  await save(page);
  assert.equal(read(), YARD.replace("priority: 10,", "priority: 30,"));

  await page.locator("#play").click();
  await happened(page, "Abe leaves Chair #1: interrupted");
  await happened(page, "Abe joins Noise #2 as Looker");
});

test("roles and actions are added, moved and removed", async (t) => {
  const { page, read } = await yard(t);
  await edit(page, "Chair");
  const actions = ["roles", 0, "on_join"];
  await field(page, ...actions, 1)
    .getByTitle("Move this action up")
    .click();
  await field(page, ...actions)
    .getByTitle("Add an action")
    .click();
  await field(page, ...actions, 2)
    .locator("select")
    .selectOption("RemoveTag");
  await field(page, ...actions, 2)
    .locator("input")
    .fill("Seted");
  await field(page, ...actions, 2)
    .getByText("did you mean Seated")
    .waitFor();
  await field(page, ...actions, 2)
    .locator("input")
    .fill("Seated");
  await field(page, "roles", 0, "approach").getByTitle("Remove approach").click();
  await page.getByTitle("Add a role").click();
  await field(page, "roles", 1, "name").locator("input").fill('A "friend"');
  await field(page, "roles", 1).getByLabel("Add a field").selectOption("min");
  await field(page, "roles", 1, "min").locator("input").fill("0");
  await save(page);
  const roles = `(name: "Sitter", interact: (seconds: 60), on_join: [/* then */ AddTag("Seated"), Say("Ah."), RemoveTag("Seated")]), (name: "A \\"friend\\"", min: 0)`;
  assert.equal(read(), YARD.replace(/\(name: "Sitter".*\)\]\)/, roles));
});

test("typing goes on in the same box after a save by the keyboard", async (t) => {
  const { page, read } = await yard(t);
  await edit(page, "Noise");
  await field(page, "priority").locator("input").fill("3");
  await status(page, "Ready to save");
  await page.keyboard.press("Control+s");
  await status(page, "Saved and reloaded");
  await page.keyboard.type("5");
  await save(page);
  assert.equal(read(), YARD.replace("priority: 10,", "priority: 35,"));
});

test("a pack that is broken on disk says so, and one that is repaired is reloaded", async (t) => {
  const { page, file } = await yard(t);
  await edit(page, "Noise");
  fs.writeFileSync(file, YARD.replace("priority: 20", "priorty: 20"));
  await page.getByText("the last good version is running").waitFor();
  await page.getByRole("tab", { name: "Problems" }).click();
  await page.locator("#problems", { hasText: /unknown field.*yard.ron:7:9/ }).waitFor();
  fs.writeFileSync(file, YARD.replace("priority: 10", "priority: 44"));
  await page.getByText("No problems").waitFor();
  await until(
    () => field(page, "priority").locator("input").inputValue(),
    (value) => value === "44",
  );
});

test("a part of a used pack's interest is changed in this pack alone", async (t) => {
  const folder = workspace(t);
  const page = await inspect(t, browser, folder, "showcase");
  await edit(page, "BottleSmash");
  await field(page, "senses").getByText("from Noise").waitFor();
  await field(page, "senses", 0, "range").locator("input").fill("25");
  await save(page);
  assert.match(
    fs.readFileSync(path.join(folder, "showcase/inspector.ron"), "utf8"),
    /replaces: true,\n {8}senses: \[Sound\(range: 25\)\],\n {4}\),/,
  );
  for (const name of ["bottle.ron", "noise.ron"]) {
    assert.deepEqual(
      ...[folder, path.join(ROOT, "content")].map((from) => fs.readFileSync(path.join(from, "stealth/noticing", name))),
    );
  }
});

test("a new interest is made, dropped by a click, and reacted to", async (t) => {
  const { page } = await yard(t);
  await page.getByRole("tab", { name: "Editor" }).click();
  await page.getByLabel("Name of a new interest").fill("Coin");
  await page.keyboard.press("Enter");
  await field(page, "priority").locator("input").fill("90");
  await page.getByTitle("Add a sense").click();
  await field(page, "senses", 0, "range").locator("input").fill("30");
  await field(page, "senses", 0).locator("select.variant").selectOption("Nearby");
  await save(page);
  await page.getByRole("tab", { name: "Library" }).click();
  await page.locator("[data-hold=Coin]").click();
  await page.locator("#map").click({ position: await onMap(page, [20, 10], [15, 8]) });
  await page.keyboard.press("Space");
  await happened(page, "Abe joins Coin #2 as User");
});

test("definitions of every kind open with no changes and no errors", async (t) => {
  const url = await serve(t, workspace(t), ["inspect", "showcase"]);
  const page = await visit(t, browser, url);
  const all = Object.entries(await post(`${url}editor`, "definitions"));
  assert.ok(all.every(([, names]) => names.length > 0));
  for (const [kind, names] of all) {
    for (const name of names.filter((_, at) => at % 3 === 0)) {
      await edit(page, name, kind);
      await status(page, "No changes");
      assert.equal(await page.locator("#form .invalid, #errors .problem").count(), 0, name);
    }
  }
});

test("an interest is dragged from the library onto the map", async (t) => {
  const { page } = await yard(t);
  await page.getByRole("tab", { name: "Library" }).click();
  await page
    .locator("[data-hold=Noise]")
    .dragTo(page.locator("#map"), { targetPosition: await onMap(page, [20, 10], [15, 8]) });
  await until(
    () => page.locator("#census").textContent(),
    (text) => text.includes("2 interests"),
  );
  await page.locator("#step").click();
  await happened(page, "Noise #2 appears at (15, 0, 8)");
});

test("the form has every field and variant that the loader reads, and no other", (t) => {
  // Each section of the reference has a row for each field or variant, which links to the section of its type.
  const sections = new Map(
    pique(workspace(t), "reference")
      .split("\n## ")
      .slice(1)
      .map((section) => {
        const rows = [...section.matchAll(/^\| `(\w+)` \| ([^|]*)/gm)].map(([, name, type]) => [
          name,
          type.match(/\[(.*?)\]/)?.[1],
        ]);
        return [section.split("\n")[0], new Map(rows)];
      }),
  );
  const compared = new Set();
  function compare(schema, title, leftOut = []) {
    if (schema.type === "list") return compare(schema.item, title);
    if (schema.type === "tuple") return compare(Object.values(schema.fields).at(-1), title);
    const parts = schema.fields ?? schema.variants;
    if (compared.has(parts)) return;
    compared.add(parts);
    const rows = [...sections.get(title)].filter(([name]) => !leftOut.includes(name));
    assert.deepEqual(Object.keys(parts ?? {}).sort(), rows.map(([name]) => name).sort(), title);
    for (const [name, inner] of rows) if (inner) compare(parts[name], inner);
  }
  for (const [kind, { schema }] of Object.entries(KINDS))
    compare(schema, sections.get("Definition").get(kind), ["name", "replaces"]);
  assert.ok(compared.size > 60, `${compared.size}`);
});

test("the loader reads every field in the shape that the form writes it", async (t) => {
  /** With every field written, and every variant in each list. */
  function full(schema, name = schema.defaultValue, depth = 0) {
    const body = schema.type === "variant" ? schema.variants[name] : schema;
    const draft = blank(schema, name);
    if (body?.type === "record")
      draft.children = Object.entries(body.fields).map(([key, it]) => ({ ...full(it, undefined, depth), key }));
    const kinds = body?.type === "list" && depth < 2 ? Object.keys(body.item.variants ?? { only: null }) : [];
    draft.children.push(
      ...kinds.map((kind) =>
        full(body.item, body.item.variants ? kind : undefined, depth + (body.item.variants ? 2 : 0)),
      ),
    );
    return draft;
  }
  const url = await serve(t, workspace(t, { "yard/yard.ron": YARD }), ["inspect", "yard"]);
  for (const [kind, { schema }] of Object.entries(KINDS)) {
    const edits = full(schema)
      .children.filter(({ key }) => key !== "extends")
      .map((it) => [[it.key], { set: print(it) }]);
    const { problems } = await post(`${url}editor`, { check: { kind, name: "Everything", revision: "", edits } });
    // A definition that cannot be read has one error and no more. One that can has several here, since its names are blank.
    assert.ok(problems.length > 2, `${kind}: ${JSON.stringify(problems)}`);
  }
});

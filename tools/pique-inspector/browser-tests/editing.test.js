// Editing: the form, the file, and the behaviour that follows.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { blank, print } from "../page/ron.js";
import { ACTION, INTEREST, ROLE } from "../page/schema.js";
import { ROOT, happened, inspect, launch, onMap, scrub, serve, until, workspace } from "./harness.js";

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

async function edit(page, name) {
  await page.getByRole("tab", { name: "Editor" }).click();
  await page.getByLabel("Interest to edit").selectOption(name);
  await page.locator(".source", { hasText: `name: "${name}"` }).waitFor();
}

const field = (page, ...steps) => page.locator(`#form [data-path='${JSON.stringify(steps)}']`);
const status = (page, text) => page.locator("#edit-status", { hasText: text }).waitFor();

async function save(page) {
  await status(page, "Ready to save");
  await page.getByRole("button", { name: "Save" }).click();
  await status(page, "Saved and reloaded");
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
  const roles = `(name: "Sitter", interact: (seconds: 60), on_join: [AddTag("Seated"), /* then */ Say("Ah."), RemoveTag("Seated")]), (name: "A \\"friend\\"", min: 0)`;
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

test("a file that changed on disk is not overwritten", async (t) => {
  const { page, file, read } = await yard(t);
  await edit(page, "Noise");
  await field(page, "priority").locator("input").fill("30");
  await status(page, "Ready to save");
  const theirs = YARD.replace("priority: 20", "priority: 21");
  fs.writeFileSync(file, theirs);
  await page.keyboard.press("Control+s");
  await page.getByText("has changed on disk").waitFor();
  assert.equal(read(), theirs);
  await page.getByRole("button", { name: "Carry my edits over" }).click();
  await save(page);
  assert.equal(read(), theirs.replace("priority: 10,", "priority: 30,"));
});

test("a pack that is broken on disk says so, and one that is mended is taken up", async (t) => {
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

test("every interest of the stealth library opens with no changes and no faults", async (t) => {
  const page = await inspect(t, browser, workspace(t), "showcase");
  await page.getByRole("tab", { name: "Editor" }).click();
  const names = await page.getByLabel("Interest to edit").locator("option:enabled").allTextContents();
  assert.ok(names.length > 30);
  for (const name of names) {
    await edit(page, name);
    await status(page, "No changes");
    assert.equal(await page.locator("#form .faulty, #faults .problem").count(), 0, name);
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

test("the form has every field and action that the loader reads, each in a shape that it reads", async (t) => {
  const source = (file) => fs.readFileSync(path.join(ROOT, "crates", file), "utf8");
  const namesIn = (text, start, pattern) =>
    [...text.split(start)[1].split("\n}")[0].matchAll(pattern)].map((match) => match[1]).sort();
  const [interests, fields] = [source("pique-interest/src/source.rs"), /^ {4}(?:pub(?:\(crate\))? )?(\w+):/gm];
  assert.deepEqual(
    Object.keys(INTEREST.fields).sort(),
    ["extends", ...namesIn(interests, "\ninterest_source! {", fields)].sort(),
  );
  assert.deepEqual(Object.keys(ROLE.fields).sort(), namesIn(interests, "struct RoleSource {", fields));
  assert.deepEqual(
    Object.keys(ACTION.variants).sort(),
    namesIn(source("pique-core/src/action/source.rs"), "enum ActionSource {", /^ {4}([A-Z]\w*)/gm),
  );

  /** With every field written, and every variant in each list. */
  function full(schema, name = schema.usual, isInList = false) {
    const body = schema.type === "variant" ? schema.variants[name] : schema;
    const draft = blank(schema, name);
    if (body?.type === "record")
      draft.children = Object.entries(body.fields).map(([key, it]) => ({ ...full(it), key }));
    const kinds = body?.type === "list" && !isInList ? Object.keys(body.item.variants ?? { only: null }) : [];
    draft.children.push(...kinds.map((kind) => full(body.item, body.item.variants ? kind : undefined, true)));
    return draft;
  }
  const url = await serve(t, workspace(t, { "yard/yard.ron": YARD }), ["inspect", "yard"]);
  const edits = full(INTEREST)
    .children.filter(({ key }) => key !== "extends")
    .map((it) => [[it.key], { set: print(it) }]);
  const body = JSON.stringify({ check: { name: "Everything", revision: "", edits } });
  const { problems, source: written } = await (
    await fetch(`${url}editor`, { method: "POST", headers: { "content-type": "application/json" }, body })
  ).json();
  assert.match(written, /Duet\(/);
  // A definition that cannot be read has one fault and no more. One that can has many here, since its names are blank.
  assert.ok(problems.length > 10, JSON.stringify(problems));
});

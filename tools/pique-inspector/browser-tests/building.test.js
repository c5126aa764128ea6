// What a designer can do without leaving the page: rename, delete, declare, undo, lay out, and make a test.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { box, button, chooseKind, edit, field, save, status } from "./form.js";
import { happened, inspect, inspectFile, launch, onMap, pique, reaches, runTo, until, workspace } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const PACK = `[
    Tags(["Noise"]),
    Archetype(name: "Guard", tags: ["Noise"], rules: ["Barks"]),
    Rules(name: "Barks", situations: [(name: "Joined", on: Joined, rules: [(run: [Say("Noise")])])]),
    // It is loud.
    Interest(name: "Noise", priority: 5, senses: [Sound(range: 15)]),
    Interest(
        name: "Bell",
        on_complete: [
            // The bell rings.
            Spawn(interest: "Noise"),
            Say("Ding."), // It is a small one.
        ],
    ),
    Scenario(
        name: "s",
        seconds: 10,
        level: Open(size: (20, 10)),
        agents: [
            // He is new here.
            (name: "Abe", archetype: "Guard", at: (2, 0, 2)), // By the gate.
        ],
        interests: [(interest: "Bell", at: (5, 0, 5)), (interest: "Noise", at: (9, 0, 5))],
    ),
]
`;
const OTHER = `[Action(name: "Check", run: [If("has(self, 'Noise') and knows(self, 'Noise')", Leave)])]`;
const becomes = (read, wanted) => until(read, (value) => value === wanted);
const undo = (page) => page.getByTitle("Undo (").click();
const redo = (page) => page.getByTitle("Redo (").click();
const confirm = (page, verb) => page.getByRole("dialog").getByRole("button", { name: verb }).click();

test("main: a definition is renamed with its uses and nothing else, and that is undone and redone", async (t) => {
  const { page, read, write } = await inspectFile(t, browser, PACK, { "pack/other.ron": OTHER });
  await edit(page, "Noise");
  await button(page, "Rename").click();
  await page.getByLabel("New name").fill("Bell");
  await confirm(page, "Rename");
  await page.getByRole("dialog").getByText("is taken").waitFor();
  await page.getByLabel("New name").fill("Din");
  await confirm(page, "Rename");
  await page.locator(".source", { hasText: 'name: "Din"' }).waitFor();
  const renamed = PACK.replace(/(Interest\(name|interest): "Noise"/g, '$1: "Din"');
  assert.deepEqual(
    [read(), read("pack/other.ron")],
    [renamed, OTHER.replace("knows(self, 'Noise')", "knows(self, 'Din')")],
  );

  const later = (text) => text.replace("seconds: 10", "seconds: 12");
  write(later(renamed));
  await undo(page);
  await page.locator(".source", { hasText: 'name: "Noise"' }).waitFor();
  assert.deepEqual([read(), read("pack/other.ron")], [later(PACK), OTHER]);
  await redo(page);
  await becomes(read, later(renamed));
});

test("main: a definition is deleted with its uses, unless one is in an expression", async (t) => {
  const { page, read, write } = await inspectFile(t, browser, PACK, { "pack/other.ron": OTHER });
  await edit(page, "Noise");
  await button(page, "Delete").click();
  await page.locator("#toast", { hasText: /by hand first.*other\.ron:1/ }).waitFor();
  write("[]", "pack/other.ron");
  await button(page, "Delete").click();
  await page.getByRole("dialog").getByText('Spawn(interest: "Noise")').waitFor();
  assert.equal(read(), PACK);
  await confirm(page, "Delete");
  await becomes(
    read,
    PACK.replace(/ +\/\/ (It is loud|The bell rings).\n.*\n/g, "").replace(', (interest: "Noise", at: (9, 0, 5))', ""),
  );
  await undo(page);
  await becomes(read, PACK);
});

test("main: a tag and a fact are declared from the fields that need them, in an archetype and in rules", async (t) => {
  const { page, read } = await inspectFile(t, browser, PACK);
  await edit(page, "Guard", "Archetype");
  await box(page, "speed").fill("2");
  await box(page, "tags", 0).fill("Armed");
  await button(page, "Declare the tag Armed").click();
  await save(page);
  await edit(page, "Barks", "Rules");
  await box(page, "situations", 0, "rules", 0, "when").fill("self.is_brave");
  await button(page, "Declare the fact is_brave").click();
  await page.getByLabel("Starting value").fill("true");
  await confirm(page, "Declare");
  await save(page);
  const wanted = PACK.replace('Tags(["Noise"])', 'Tags(["Noise", "Armed"])')
    .replace('tags: ["Noise"], rules: ["Barks"]', 'tags: ["Armed"], rules: ["Barks"], speed: 2')
    .replace('(run: [Say("Noise")])', '(run: [Say("Noise")], when: "self.is_brave")');
  assert.equal(read(), wanted);
  assert.match(read("pack/inspector.ron"), /Facts\(\{"is_brave": true\}\)/);
});

test("main: undo goes back across a save, with the comments, and redo comes forward again", async (t) => {
  const { page, read } = await inspectFile(t, browser, PACK);
  await edit(page, "Bell");
  await field(page, "on_complete", 0).getByTitle("Remove this action").click();
  await box(page, "priority").fill("4");
  await save(page);
  const saved = read();
  assert.doesNotMatch(saved, /The bell rings/);
  await page.keyboard.press("Control+z");
  await becomes(() => box(page, "priority").inputValue(), "");
  await undo(page);
  await field(page, "on_complete", 1).waitFor();
  await save(page);
  assert.equal(read(), PACK);
  await redo(page);
  await redo(page);
  await becomes(() => box(page, "priority").inputValue(), "4");
  await save(page);
  assert.equal(read(), saved);
});

/** Ways to use the layout's tools on a level of this size. */
function hands(page, size) {
  const moveTo = async (at) => {
    const [{ x, y }, corner] = [await onMap(page, size, at), await page.locator("#map").boundingBox()];
    await page.mouse.move(corner.x + x, corner.y + y, { steps: 3 });
  };
  return {
    async tool(name, kind) {
      await page.locator("#layout-tools").getByRole("button", { name, exact: true }).click();
      if (kind) await page.getByLabel("What to place").selectOption(kind);
    },
    /** With one point, this is a click. */
    async drag(from, to = from) {
      await moveTo(from);
      await page.mouse.down();
      await moveTo(to);
      await page.mouse.up();
    },
  };
}

async function layOut(page) {
  await button(page, "Lay out").click();
  await page.locator("#layout-tools").waitFor();
  await status(page, /No changes|Saved/);
}

test("neither the Patrol tool nor a text box loses what it cannot show", async (t) => {
  const routine = 'at: (2, 0, 2), routine: [(at: (3, 0, 3), animation: "salute")])';
  const text = PACK.replace("at: (2, 0, 2))", routine).replace('name: "Bell",', 'name: "Bell", prompt: "Ring\\nit",');
  const { page } = await inspectFile(t, browser, text);
  await layOut(page);
  const { tool, drag } = hands(page, [20, 10]);
  await tool("Patrol");
  await drag([2, 2]);
  await drag([14, 8]);
  await page.locator("#toast", { hasText: "Abe has a routine that a patrol would replace" }).waitFor();
  await status(page, "No changes");
  await edit(page, "Bell");
  assert.equal(await box(page, "prompt").inputValue(), '"Ring\\nit"');
});

test("things are moved, turned and removed on the map, and the file keeps its comments", async (t) => {
  const { page, folder, read } = await inspectFile(t, browser, PACK);
  await layOut(page);
  const { tool, drag } = hands(page, [20, 10]);
  await drag([2, 2], [4, 3]);
  const [origin, metre] = [await onMap(page, [20, 10], [0, 0]), await onMap(page, [20, 10], [1, 0])];
  await drag([4 + 30 / (metre.x - origin.x), 3], [4, 6]);
  await drag([9, 5]);
  await page.keyboard.press("Delete");
  await drag([5, 5], [6, 7]);
  await tool("Routine");
  await drag([4, 3]);
  await drag([8, 3]);
  for (const [name, from, to] of [
    ["Light", [10, 5]],
    ["Region", [12, 1], [16, 4]],
    ["Link", [12, 8], [15, 8]],
  ]) {
    await tool(name);
    await drag(from, to);
  }
  await tool("Select");
  await drag([14, 1], [15, 2]);
  await drag([15, 8], [17, 9]);
  await save(page, "Saved and restarted");
  const added = `        lights: [(name: "Light 1", at: (10, 2, 5), range: 8)],
        regions: [(name: "Region 1", from: (13, 0, 2), to: (17, 0, 5))],
        links: [(name: "Link 1", from: (12, 0, 8), to: (17, 0, 9))],\n`;
  const wanted = PACK.replace(
    "at: (2, 0, 2))",
    "at: (4, 0, 3), facing: 90, routine: [(at: (8, 0, 3), wait: 2)])",
  ).replace('(5, 0, 5)), (interest: "Noise", at: (9, 0, 5))],\n', `(6, 0, 7))],\n${added}`);
  assert.equal(read(), wanted);
  pique(folder, "check", "pack");
});

test("a level of two rooms, with a patrol and a distraction, is built and tested wholly in the page", async (t) => {
  const folder = workspace(t);
  pique(folder, "new", "heist", "--with", "stealth");
  const page = await inspect(t, browser, folder, "heist");
  await chooseKind(page, "Scenario");
  await page.getByLabel("Name of a new scenario").fill("rooms");
  await page.keyboard.press("Enter");
  await save(page, "Saved and restarted");
  await layOut(page);
  const { tool, drag } = hands(page, [20, 12]);
  await tool("Wall");
  await drag([10, 0], [10, 5]);
  await drag([10, 7], [10, 12]);
  await tool("Door");
  await drag([10, 5], [10, 7]);
  await tool("Agent", "Thief");
  await drag([11.5, 11]);
  await tool("Agent", "Guard");
  await drag([3, 3]);
  await tool("Patrol");
  for (const point of [
    [7, 3],
    [7, 9],
    [3, 9],
  ])
    await drag(point);
  await save(page, "Saved and restarted");
  await button(page, "Lay out").click();

  await runTo(page, 120);
  await page.getByRole("tab", { name: "Library" }).click();
  await page.locator("[data-hold=Noise]").click();
  await page.locator("#map").click({ position: await onMap(page, [20, 12], [12, 4]) });
  await page.locator("#census", { hasText: "1 interest" }).waitFor();
  await runTo(page, 420);
  for (const words of [/joins Noise/, /is now open/])
    await page.locator(".event-row", { hasText: words }).first().getByTitle("Expect this event").click();
  await button(page, "Make test (2)").click();
  await confirm(page, "Save and run it");
  await page.locator("#toast", { hasText: "rooms_test is saved in inspector.ron, and it passes" }).waitFor();
  assert.match(pique(folder, "test", "heist"), /ok +rooms_test \(1 expectation\)/);
  assert.match(
    fs.readFileSync(path.join(folder, "heist/inspector.ron"), "utf8"),
    /time: 4, at: \(12, 0, 4\), run: \[Spawn\(interest: "Noise"\)/,
  );
});

test("what was played becomes a test that passes", async (t) => {
  const course = `[Archetype(name: "Thief", player: true), Interest(name: "Loot", users: Players), Action(name: "Wave", run: [Say("Hi.")]),
    Scenario(name: "s", seconds: 60, level: Open(size: (9, 1)), doors: [(name: "gate", from: (3, 0, 0), to: (3, 0, 1))],
      agents: [(name: "Wren", archetype: "Thief", at: (0.5, 0, 0.5))], interests: [(interest: "Loot", at: (8.5, 0, 0.5))],
      hud: (keys: [(key: "G", text: "Wave", action: "Wave")]), script: [(time: 0.1, run: [Signal("start")])])]`;
  const { page, folder, read } = await inspectFile(t, browser, course);
  await button(page, "Play mode").click();
  await page.locator("#hud .float").waitFor();
  for (const key of ["c", "g"]) await page.keyboard.press(key);
  await page.keyboard.down("d");
  for (const prompt of ["Open gate", "Use Loot"]) {
    await page.locator(".prompts .hint:first-child", { hasText: prompt }).waitFor();
    if (prompt === "Use Loot") await page.keyboard.up("d");
    await page.keyboard.press("e");
  }
  await happened(page, "is complete");
  await page.keyboard.press("Escape");
  await page.locator("#play").click();
  for (const words of ["start", "Hi.", "gate", "is complete"])
    await page.locator(".event-row", { hasText: words }).first().getByTitle("Expect this event").click();
  await button(page, "Make test (4)").click();
  await confirm(page, "Save and run it");
  await page.locator("#toast", { hasText: "it passes" }).waitFor();
  assert.match(pique(folder, "test", "pack"), /ok +s_test \(1 expectation\)/);
  assert.ok(read("pack/inspector.ron").split("MoveTo").length < 12, "a straight walk is one cue");
});

test("a heat map and a solver's plan are shown over the level", async (t) => {
  const pack = PACK.replace(
    "[",
    '[Archetype(name: "Thief", player: true), Interest(name: "Loot", users: Players, prompt: "Take \\"it\\", <b>now"),',
  )
    .replace("agents: [", 'agents: [(name: "Wren", archetype: "Thief", at: (19, 0, 9)),')
    .replace("interests: [", 'interests: [(interest: "Loot", at: (19, 0, 1)),');
  const { page, folder, read, write } = await inspectFile(t, browser, pack);
  pique(folder, "heatmap", "pack", "--until", "1", "--csv", "heat.csv");
  pique(
    folder,
    "solve",
    "pack",
    "--agent",
    "Wren",
    "--goal",
    '(event: "completed", interest: "Loot")',
    "--csv",
    "plan.csv",
    "--record",
    "plan.replay",
  );
  write(`\uFEFF${read("plan.csv").replaceAll("\n", "\r\n")}`, "plan.csv");
  await reaches(page, 0);
  const pixel = async (at) =>
    page
      .locator("#map")
      .evaluate(
        (map, { x, y }) =>
          new Promise(requestAnimationFrame).then(() => [...map.getContext("2d").getImageData(x, y, 1, 1).data]),
        await onMap(page, [20, 10], at),
      );
  const open = (name) => page.getByLabel("Heat map or plan").setInputFiles(path.join(folder, name));
  const [plain] = await pixel([6.2, 2.2]);
  await open("heat.csv");
  await until(
    () => pixel([6.2, 2.2]),
    ([red]) => red > plain + 60,
  );
  await open("plan.csv");
  await page.locator("#overlay li", { hasText: 'Use Loot: Take "it", <b>now' }).waitFor();
  await until(
    () => pixel([19, 8.2]),
    ([, green]) => green > 150,
  );
  await open("plan.replay");
  await page.locator("#toast", { hasText: "pique solve --csv" }).waitFor();
});

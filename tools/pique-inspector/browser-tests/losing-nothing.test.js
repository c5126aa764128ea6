// Editing while the files change on disk: nothing is lost, and nothing goes to the wrong place.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { box, button, edit, field, save, status } from "./form.js";
import { inspectFile, launch, until } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const PACK = `[
    Archetype(name: "Guard"),
    Interest(name: "Plate", priority: 1, retry: 2),
    Interest(name: "Shelf", priority: 3),
    Interest(
        name: "Game",
        data: (
            // In coins.
            stake: 5, // Not too high.
            rounds: 3,
        ),
        roles: [
            // He deals.
            (name: "Dealer"), // Always the host.
            // She plays.
            (name: "Player", min: 0),
        ],
        on_complete: [
            If("time > 1", /* politely */ Say("Thanks.")),
            Say("One."), // first
            Say("Two."), // second
            Say("Three."), // third
        ],
    ),
    Scenario(name: "s", seconds: 10, level: Open(size: (9, 9)), agents: [(name: "Abe", archetype: "Guard", at: (2, 0, 2))]),
]
`;
const start = (t, files) => inspectFile(t, browser, PACK, files);
const shows = (page, text) => page.getByText(text).first().waitFor();
const chosen = (page) => page.getByLabel("Interest to edit").inputValue();

test("main: an edit goes to the interest that the chooser names, even after another was refused", async (t) => {
  const { page, read, write } = await start(t);
  await edit(page, "Plate");
  write(PACK.replace("]\n", ""));
  await shows(page, "The pack has errors");
  await page.getByLabel("Interest to edit").selectOption("Shelf");
  await shows(page, "must be repaired first");
  await until(async () => (await chosen(page)) === "Plate");
  write(PACK);
  await status(page, "No changes");
  await box(page, "priority").fill("7");
  await save(page);
  assert.equal(read(), PACK.replace("priority: 1,", "priority: 7,"));
});

test("main: an interest that is chosen just after Ctrl+S is the one that opens", async (t) => {
  const { page, read } = await start(t);
  await edit(page, "Plate");
  await box(page, "priority").fill("7");
  await page.getByLabel("Interest to edit").evaluate((chooser) => {
    document.dispatchEvent(new KeyboardEvent("keydown", { key: "s", ctrlKey: true }));
    chooser.value = "Shelf";
    chooser.dispatchEvent(new Event("change"));
  });
  await status(page, "No changes");
  await box(page, "priority").fill("8");
  await save(page);
  assert.equal(await chosen(page), "Shelf");
  assert.equal(read(), PACK.replace("priority: 1,", "priority: 7,").replace("priority: 3", "priority: 8"));
});

test("main: a save says so when another file keeps the pack from loading", async (t) => {
  const { page, read, write } = await start(t);
  await edit(page, "Plate");
  write('[Interest(name: "New", priorty: 1)]', "pack/new.ron");
  await box(page, "priority").fill("high");
  await field(page, "priority").getByText("expected a whole number").waitFor();
  await box(page, "priority").fill("7");
  await save(page, "Saved, but not reloaded");
  await page.locator("#errors", { hasText: /new\.ron:1.*priorty/ }).waitFor();
  assert.equal(read(), PACK.replace("priority: 1,", "priority: 7,"));
  write("[]", "pack/new.ron");
  await status(page, "No changes");
  assert.equal(await page.locator("#errors").textContent(), "");
});

test("main: a save says so when the world refuses a pack that is valid", async (t) => {
  // The pack no longer places the rat, so only the running world knows that his radius must fit its mesh.
  const pack = (agents) => `[Archetype(name: "Rat", radius: 0.2),
    Scenario(name: "s", seconds: 9, level: File(path: "floor.obj"), agents: [${agents}])]`;
  const floor = { "pack/floor.obj": "v 0 0 0\nv 0 0 4\nv 4 0 4\nv 4 0 0\nf 1 2 3 4\n" };
  const { page, read, write } = await inspectFile(
    t,
    browser,
    pack('(name: "R", archetype: "Rat", at: (2, 0, 2))'),
    floor,
  );
  write(pack(""));
  await edit(page, "Rat", "Archetype");
  await box(page, "radius").fill("7");
  await save(page, "Saved, but not reloaded");
  await page.locator("#errors", { hasText: "no routes for a body of radius 7 m" }).waitFor();
  assert.match(read(), /radius: 7/);
  await box(page, "radius").fill("0.3");
  await save(page);
  assert.equal(await page.locator("#errors").textContent(), "");
});

test("main: edits to different fields are both kept, and one to the same field is shown side by side", async (t) => {
  const { page, read, write } = await start(t);
  await edit(page, "Plate");
  await box(page, "priority").fill("7");
  write(PACK.replace("retry: 2", "retry: 9"));
  await save(page);
  assert.equal(read(), PACK.replace("priority: 1, retry: 2", "priority: 7, retry: 9"));

  await box(page, "priority").fill("10");
  await box(page, "retry").fill("11");
  const theirs = PACK.replace("priority: 1, retry: 2", "priority: 20, retry: 21");
  write(theirs);
  await status(page, "Changed on disk");
  assert.deepEqual(await page.locator(".sides pre").allTextContents(), ["10", "20", "11", "21"]);
  await page.keyboard.press("Control+s");
  assert.equal(read(), theirs);
  await button(page, "Keep mine").first().click();
  await until(async () => (await page.locator(".sides").count()) === 1);
  await button(page, "Take the file's").click();
  await save(page);
  assert.equal(read(), theirs.replace("priority: 20", "priority: 10"));
});

test("main: an override of a used pack's role holds only what was changed", async (t) => {
  const user = '[Pack(uses: ["../library"]), Scenario(name: "own", seconds: 1, level: Open(size: (5, 5)))]';
  const library = PACK.replace('(name: "Dealer")', '(name: "Dealer", interact: (seconds: 1, animation: "deal"))');
  const { page, read, write } = await inspectFile(t, browser, user, { "library/pack.ron": library });
  await edit(page, "Game");
  await box(page, "roles", 0, "interact", "seconds").fill("4");
  write(library.replace("min: 0", "min: 0, max: 5").replace('"deal"', '"shuffle"'), "library/pack.ron");
  await save(page);
  const override = read("pack/inspector.ron").replace(/\s+/g, " ");
  assert.match(
    override,
    /replaces: true, role_changes: \[\(name: "Dealer", interact: \(seconds: 4, animation: "shuffle"\)\)\], \),/,
  );
  assert.equal(await box(page, "roles", 1, "max").inputValue(), "5");
});

test("main: a comment moves, goes or stays with its own entry", async (t) => {
  const { page, read } = await start(t);
  await edit(page, "Game");
  await field(page, "roles", 1).getByTitle("Move this role up").click();
  await field(page, "on_complete", 2).getByTitle("Remove this action").click();
  await box(page, "data").fill("(stake: 6, rounds: 3)");
  await save(page);
  const [dealer, player] = [/ +\/\/ He deals.\n.*\n/, / +\/\/ She plays.\n.*\n/].map((lines) => PACK.match(lines)[0]);
  assert.equal(
    read(),
    PACK.replace(dealer + player, player + dealer)
      .replace(/ +Say\("Two.*\n/, "")
      .replace("stake: 5", "stake: 6"),
  );
});

test("main: an interest that is renamed on disk is said to be gone, and is not written again unasked", async (t) => {
  const { page, folder, read, write } = await start(t);
  await edit(page, "Plate");
  await box(page, "priority").fill("7");
  write(PACK.replace("Plate", "Dish"));
  await page.keyboard.press("Control+s");
  await shows(page, "is gone");
  assert.deepEqual(fs.readdirSync(path.join(folder, "pack")), ["pack.ron"]);
  assert.equal(read(), PACK.replace("Plate", "Dish"));
  await button(page, "Make it again from this form").click();
  await save(page);
  assert.match(read("pack/inspector.ron"), /name: "Plate",\s+priority: 7,\s+retry: 2,/);
});

test("main: If becomes IfElse with its parts, and a double click removes one entry", async (t) => {
  const { page, read } = await start(t);
  await edit(page, "Game");
  await field(page, "on_complete", 0).locator("select").first().selectOption("IfElse");
  await box(page, "on_complete", 0, 2).fill("Hm.");
  await field(page, "on_complete", 1).getByTitle("Remove this action").dblclick();
  await field(page, "on_complete", 1).locator("select").selectOption("Line");
  await field(page, "on_complete", 2).locator("select").selectOption("Later");
  await save(page);
  const wanted = PACK.replace(
    'If("time > 1", /* politely */ Say("Thanks."))',
    'IfElse("time > 1", /* politely */ Say("Thanks."), Say("Hm."))',
  )
    .replace(/ +Say\("One.*\n/, "")
    .replace('Say("Two.")', 'Line(text: "Two.")')
    .replace('Say("Three.")', 'Later(Say("Three."))');
  assert.equal(read(), wanted);
});

test("unsaved edits are marked, and one's own save is no outside change to them", async (t) => {
  const { page, read } = await start(t);
  await edit(page, "Plate");
  await box(page, "priority").fill("7");
  await edit(page, "Shelf");
  await page.locator("option", { hasText: "Plate ●" }).waitFor({ state: "attached" });
  await box(page, "priority").fill("8");
  await page.getByRole("tab", { name: "Editor 2 unsaved" }).waitFor();
  await save(page);
  await edit(page, "Plate");
  await status(page, "Ready to save");
  assert.doesNotMatch(await page.locator("#editor").textContent(), /changed on disk/i);
  await save(page);
  assert.equal(read(), PACK.replace("priority: 1,", "priority: 7,").replace("priority: 3", "priority: 8"));
});

test("Ctrl+S shows a hidden form, and does not save it", async (t) => {
  const { page, read } = await start(t);
  await edit(page, "Plate");
  await box(page, "priority").fill("7");
  await status(page, "Ready to save");
  await page.getByRole("tab", { name: "Selection" }).click();
  await page.keyboard.press("Control+s");
  await status(page, "Ready to save");
  assert.equal(read(), PACK);
});

test("the chooser gains a new interest, and Restart follows a renamed scenario", async (t) => {
  const { page, write } = await start(t);
  await edit(page, "Plate");
  write(PACK.replace('name: "s"', 'name: "renamed"').replace("Shelf", "Cupboard").replace('"Abe"', '"Bo"'));
  await edit(page, "Cupboard");
  await until(async () => (await page.getByLabel("Scenario", { exact: true }).inputValue()) === "renamed");
  await button(page, "Restart").click();
  await page.locator("#outline").getByRole("button", { name: /Bo/ }).waitFor();
});

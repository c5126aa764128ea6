// Watching: what the page shows is true.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { button } from "./form.js";
import {
  happened,
  inspectFile,
  launch,
  pique,
  post,
  reaches,
  runTo,
  tickOf,
  until,
  visit,
  workspace,
} from "./harness.js";

const browser = await launch();
after(() => browser.close());

// At 4 s a bottle breaks. Abe goes to look, and Bo is too far off to hear it. Later he walks to where it was.
const PACK = `[
    Archetype(name: "Guard"),
    Archetype(name: "Thief", player: true, sight: (range: 0.1)),
    Interest(name: "Bottle", tangible: false, lifespan: 1, senses: [Sound(range: 8)], roles: [(name: "Looker", react: (seconds: 1))]),
    Interest(name: "Chair"),
    Scenario(
        name: "yard",
        seconds: 20,
        level: Open(size: (30, 10)),
        agents: [
            (name: "Abe", archetype: "Guard", at: (4, 0, 2), facing: 180),
            (name: "Bo", archetype: "Guard", at: (14, 0, 2)),
            (name: "Wren", archetype: "Thief", at: (29, 0, 9)),
        ],
        interests: [(interest: "Chair", at: (1, 0, 9)), (interest: "Chair", at: (3, 0, 9), label: "throne")],
        script: [
            (time: 4.03, at: (2, 0, 2), run: [Spawn(interest: "Bottle")]),
            (time: 5, agent: "Bo", run: [MoveTo(to: (8, 0, 2)), Say("Hm.")]),
            (time: 6, agent: "Wren", run: [Teleport(to: (1, 0, 2.5))]),
        ],
    ),
    Scenario(name: "zoo", extends: "yard", agents: [(name: "Cy", archetype: "Guard", at: (4, 0, 2))], script: [(time: 1, agent: "Cy", run: [Say("Hi.")])]),
]`;
const withCrowd = (count) =>
  PACK.replace("script: [\n", `crowds: [(archetype: "Statue", count: ${count})], script: [\n`).replace(
    "[",
    '[Archetype(name: "Statue", faction: "Guard", hearing: 0),',
  );
const start = (t, text = PACK) => inspectFile(t, browser, text);
const select = (page, name) => page.locator("#outline").getByRole("button", { name }).first().click();
const chips = (page) => page.locator("#breaks .chip").allTextContents();
const rows = (page) => page.locator(".event span:last-child").allTextContents();
const becomes = (read, wanted) => until(read, (value) => JSON.stringify(value) === JSON.stringify(wanted));
const find = (page, text) => page.getByLabel("Find by name").fill(text);

async function share(t, text) {
  const folder = workspace(t, { "pack/pack.ron": text });
  pique(folder, "run", "pack", "yard", "--until", "9", "--html", "run.html", "--quiet");
  return visit(t, browser, pathToFileURL(path.join(folder, "run.html")).href);
}

/** Sends presses all at once, with no time for an answer between them. */
const press = (page, ...codes) =>
  page.evaluate((all) => {
    for (const code of all)
      document.dispatchEvent(
        new KeyboardEvent("keydown", { code: code.replace("Shift+", ""), shiftKey: code.startsWith("Shift+") }),
      );
  }, codes);

test("main: breaks, the selection and the filter outlast a reload, and all tabs agree", async (t) => {
  const { page } = await start(t);
  await select(page, /Abe/);
  await page.getByLabel("Kind of event").selectOption("joined");
  await page.getByLabel("Filter events").fill("looker");
  await page.locator("#add-break").click();
  await becomes(() => chips(page), ["joined · looker"]);
  await page.reload();
  const second = await visit(t, browser, page.url());
  for (const tab of [page, second]) {
    await becomes(() => chips(tab), ["joined · looker"]);
    await tab.getByRole("heading", { name: "Abe" }).waitFor();
    assert.deepEqual(
      [await tab.getByLabel("Kind of event").inputValue(), await tab.getByLabel("Filter events").inputValue()],
      ["joined", "looker"],
    );
  }
  await second.getByLabel("Speed").selectOption("16");
  await second.locator("#play").click();
  await second.locator("#notice .break", { hasText: "Abe joins" }).waitFor();
  await second.locator("#breaks .chip").click();
  await select(second, /Bo\b/);
  await page.bringToFront();
  await becomes(() => chips(page), []);
  await page.getByRole("heading", { name: "Bo", exact: true }).waitFor();
});

test("each break keeps its own subject", async (t) => {
  const { page } = await start(t);
  await page.locator("#event-selection").click();
  for (const [name, subject] of [
    [/Chair #1/, "Chair"],
    [/Abe/, "Abe"],
    [/Chair #2/, "Chair"],
  ]) {
    await select(page, name);
    await button(page, `Selection: ${subject}`).waitFor();
    await page.locator("#add-break").click();
  }
  await becomes(() => chips(page), ["Chair #1", "Abe", "Chair #2"]);
  // In the zoo, Cy has the number that Abe had.
  await page.getByLabel("Scenario", { exact: true }).selectOption("zoo");
  await becomes(() => chips(page), ["Chair #1 · in yard", "Abe · in yard", "Chair #2 · in yard"]);
  await press(page, "Shift+ArrowRight", "Shift+ArrowRight");
  await reaches(page, 60);
  await happened(page, "Cy says");
  await page.getByLabel("Scenario", { exact: true }).selectOption("yard");
  await becomes(() => chips(page), ["Chair #1", "Abe", "Chair #2"]);
  await runTo(page, 1);
  await page.locator("#play").click();
  await page.locator("#notice .break", { hasText: "Abe" }).waitFor();
});

test("main: any agent or interest is found by name, label or number", async (t) => {
  const { page } = await start(t, withCrowd(400));
  for (let zooms = 0; zooms < 4; zooms++) await page.locator("#zoom-in").click();
  for (const [text, first] of [
    ["statue#39", /^Statue#39#/],
    ["wren", /^Wren/],
    ["THRONE", /^Chairthrone #2/],
    ["chair #1", /^Chair#1/],
  ]) {
    await find(page, text);
    await until(async () => first.test(await page.locator("#outline .row").first().textContent()));
  }
  await find(page, "Statue#399");
  await select(page, /Statue#399/);
  await page.getByRole("heading", { name: "Statue#399" }).waitFor();
});

test("main: why a guard ignored a sound is given as it was at the time, after the sound has gone", async (t) => {
  const { page, folder } = await start(t);
  await runTo(page, 140);
  await select(page, /Bo\b/);
  const why = page.locator(".why", { hasText: "Bottle #3" });
  await why.getByText(/When it appeared, at 4\.03 s, .*12\.0 m away/).waitFor();
  await runTo(page, 270);
  await why.getByText("no longer exists").waitFor();
  await why.getByRole("button", { name: "range" }).click();
  const reason = JSON.parse(
    pique(folder, "why", "pack", "yard", "--agent", "Bo", "--interest", "Bottle", "--time", "9", "--json"),
  ).at_first[1];
  assert.match(reason.verdict, /12\.0 m away/);
  await why.getByText(reason.verdict.replaceAll("`", "")).waitFor();
  await why.getByRole("button", { name: "Bottle #3" }).click();
  await page.locator(".why", { hasText: /Bo.*12\.0 m away/ }).waitFor();
  await page.locator(".why", { hasText: /Abe joins Bottle/ }).waitFor();
});

for (const crowd of [0, 80]) {
  test(`in a shared page with ${crowd} more agents, a panel agrees with the events and says how old it is`, async (t) => {
    const page = await share(t, crowd > 0 ? withCrowd(crowd) : PACK);
    await page.getByLabel("Kind of event").selectOption("joined");
    await page.locator("#add-break").click();
    await page.getByLabel("Speed").selectOption("16");
    await page.locator("#play").click();
    await page.locator("#notice .break", { hasText: "Abe joins" }).waitFor();
    assert.notEqual((await tickOf(page)) % 3, 0, "this tick would have had a frame anyway");
    await find(page, "abe");
    await select(page, /Abe/);
    await page.locator("#selection .card", { hasText: "Looker in Bottle" }).waitFor();
    assert.equal(await page.locator(".age").isVisible(), false);
    await page.locator("#step").click();
    await page.locator(".age", { hasText: "As it was at 0:04" }).waitFor();
    await find(page, crowd > 0 ? "Statue#7" : "Wren");
    await select(page, crowd > 0 ? /Statue#7/ : /Wren/);
    await page.getByRole("heading", { name: crowd > 0 ? "There is no panel yet" : "Wren" }).waitFor();
  });
}

const chatter = (every, count) =>
  PACK.replace(
    "script: [\n",
    `script: [(every: ${every}, agent: "Abe", run: [${'Signal("ping"), '.repeat(count)}]),\n`,
  );

test("main: every event that matches can be reached", async (t) => {
  const { page } = await start(t, chatter(0.1, 5));
  await runTo(page, 300);
  await page.getByLabel("Kind of event").selectOption("signal");
  await page.locator("#event-count", { hasText: "500" }).waitFor();
  await button(page, "Earlier (350 more)").click();
  await button(page, "Earlier (170 more)").click();
  await button(page, "Later (320 more)").waitFor();
  assert.equal(await page.locator(".event time").first().textContent(), "0:00.00");
  await button(page, "Back to the present").click();
  await button(page, "Earlier (350 more)").waitFor();
});

test("the list says when it has been cut", async (t) => {
  const { page } = await start(t, chatter(0.033, 200));
  await runTo(page, 260);
  await page.getByText(/the oldest 2,0\d\d events of the run are no longer in it/).waitFor();
});

async function checkFilters(page) {
  const type = (text) => page.getByLabel("Filter events").fill(text);
  await type("joined");
  await becomes(() => rows(page), ["Abe joins Bottle #3 as Looker"]);
  await type("Bo");
  await until(
    () => rows(page),
    (all) => all.includes('Bo says, "Hm."') && all.every((row) => !row.includes("Bottle")),
  );
  await type("Bot");
  await until(
    () => rows(page),
    (all) => all.length > 2 && all.every((row) => row.includes("Bottle")),
  );
  await type("");
  await select(page, /Wren/);
  await page.locator("#event-selection").click();
  await until(
    () => rows(page),
    (all) => all.includes("Abe spots Wren") && all.every((row) => row.includes("Wren")),
  );
  const before = await rows(page);
  await page.locator(".event", { hasText: "Abe spots Wren" }).click();
  await page.getByRole("heading", { name: "Abe" }).waitFor();
  assert.deepEqual(await rows(page), before, "a click on an event leaves the filter's subject alone");
}

test("main: the filter takes events done to an agent, words of kinds, and whole names", async (t) => {
  const { page } = await start(t);
  await runTo(page, 270);
  await checkFilters(page);
});

test("a shared page filters in the same way", async (t) => {
  const page = await share(t, PACK);
  await page.locator("#to-head").click();
  await checkFilters(page);
});

test("main: Left and Right in turn all count, and so do they after the kind menu was used", async (t) => {
  const { page } = await start(t);
  await runTo(page, 100);
  await press(
    page,
    ...Array(10).fill(["ArrowLeft", "ArrowRight", "ArrowRight", "ArrowLeft", "ArrowLeft"]).flat(),
    "Shift+ArrowRight",
  );
  await reaches(page, 120);
  await page.getByLabel("Kind of event").focus();
  await page.keyboard.press("ArrowRight");
  await reaches(page, 121);
  assert.equal(await page.getByLabel("Kind of event").inputValue(), "");
});

test("Right during a seek goes on from the seek's end", async (t) => {
  const { page } = await start(t, withCrowd(400));
  await post(`${page.url()}world`, { seek: 500 });
  await press(page, "ArrowRight");
  await reaches(page, 501);
});

test("main: Shift+Right stops at a break, and any number of chips can be read", async (t) => {
  const { page } = await start(t);
  await runTo(page, 110);
  for (const words of [
    "first of many",
    "second of many",
    "third of many",
    "fourth of many",
    "fifth of many",
    "sixth of many",
    "bottle appears",
  ]) {
    await page.getByLabel("Filter events").fill(words);
    await page.locator("#add-break").click();
  }
  await until(async () => (await chips(page)).length === 7);
  const row = await page.locator("#breaks").boundingBox();
  for (const chip of await page.locator("#breaks .chip").all()) {
    const { x, y, width, height } = await chip.boundingBox();
    assert.ok(x + width <= row.x + row.width && y + height <= row.y + row.height && width > 80);
  }
  await press(page, "Shift+ArrowRight");
  await page.locator("#notice .break", { hasText: "Bottle #3 appears" }).waitFor();
  assert.equal(await tickOf(page), 122);
});

test("play mode knows that the player is crouching after a seek", async (t) => {
  const { page } = await start(t);
  await select(page, /Wren/);
  await button(page, "Play mode").click();
  await page.locator("#hud .float").waitFor();
  await page.keyboard.press("c");
  await page.locator(".heading", { hasText: "crouching" }).waitFor();
  await page.locator("#to-head").click();
  await page.locator("#hud").waitFor({ state: "hidden" });
  await button(page, "Play mode").click();
  await page.locator(".hint.on", { hasText: "Sneak" }).waitFor();
  await page.keyboard.press("c");
  await page.locator(".heading", { hasText: "standing" }).waitFor();
});

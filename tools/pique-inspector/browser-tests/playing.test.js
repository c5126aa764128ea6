// Play mode, with the keys that a player would press.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { happened, inspect, launch, workspace } from "./harness.js";

const browser = await launch();
after(() => browser.close());

// A corridor with one thing after another, each ending in something that stops her, so that no test depends on timing.
const COURSE = `[
    Pack(uses: ["../showcase"]),
    Scenario(
        name: "course",
        seconds: 60,
        ambient: 0,
        level: Grid(rows: ["......", "#####.", "......"]),
        doors: [(name: "gate", from: (2, 0, 2), to: (2, 0, 3), on_open: [Run("DoorOpened")])],
        lights: [(name: "lamp", at: (5.5, 2, 0.5), range: 2)],
        agents: [(name: "Wren", archetype: "Thief", at: (0.5, 0, 0.5))],
        interests: [(interest: "Torch", at: (5.5, 0, 0.5)), (interest: "HandPump", at: (5.5, 0, 2.7))],
    ),
    Scenario(
        name: "sentry",
        seconds: 60,
        ambient: 0,
        level: Open(size: (12, 10)),
        agents: [(name: "Wren", archetype: "Thief", at: (4.5, 0, 5)), (name: "Abe", archetype: "Guard", at: (6, 0, 5))],
    ),
]`;

async function play(t, scenario) {
  const page = await inspect(t, browser, workspace(t, { "course/course.ron": COURSE }), "course", scenario);
  await page.getByRole("button", { name: "Play mode" }).click();
  await page.locator("#hud .float").waitFor();
  return page;
}

/** Holds a key until something is offered, and then uses it. */
async function goAndUse(page, key, prompt) {
  await page.keyboard.down(key);
  await page.locator(".prompts", { hasText: prompt }).waitFor();
  await page.keyboard.up(key);
  await page.keyboard.press("e");
}

test("the thief sneaks, puts out a light, uses the pump, runs, and leaves a door open", async (t) => {
  const page = await play(t, "course");
  await page.locator("#outline").getByRole("button", { name: /Wren/ }).click();
  await page.keyboard.press("c");
  await page.locator(".heading", { hasText: "crouching" }).waitFor();
  await page.keyboard.down("d");
  await page.locator("#selection dd", { hasText: /^5\.[5-7], 0\.0/ }).waitFor();
  await goAndUse(page, "d", "Use Torch");
  await happened(page, "The light lamp is now off");
  await goAndUse(page, "s", "Use HandPump");
  await happened(page, "Wren signals water_drawn");
  await page.keyboard.down("s");
  await page.locator("#selection dd", { hasText: /0\.0, 2\.[5-7]$/ }).waitFor();
  await page.keyboard.up("s");
  await page.keyboard.down("Shift");
  await goAndUse(page, "KeyA", "Open gate");
  await page.keyboard.up("Shift");
  await happened(page, /Footstep #\d+ appears/);
  await happened(page, /DoorLeftOpen #\d+ appears/);
  await page.keyboard.press("Escape");
  await page.locator("#hud").waitFor({ state: "hidden" });
});

test("the thief knocks out a guard, and throws a bottle where the pointer is", async (t) => {
  const page = await play(t, "sentry");
  await page.locator(".prompts", { hasText: "Knock out Abe" }).waitFor();
  await page.keyboard.press("f");
  await happened(page, "Abe is knocked out");
  const { width, height } = await page.locator("#map").boundingBox();
  // The level is small enough to be in the middle of the map.
  await page.locator("#map").click({ position: { x: width / 2, y: height / 2 - 120 } });
  const smash = await page.locator(".event", { hasText: /BottleSmash #\d+ appears/ }).textContent();
  const [x, z] = smash
    .match(/\((.*), 0, (.*)\)/)
    .slice(1)
    .map(Number);
  assert.ok(Math.abs(x - 6) < 0.2 && z > 1 && z < 3.5, smash);
});

// A locked door, a body with clothes on it, a forbidden room with a guard in it, and a ladder to the goal.
const MISSION = `[
    Pack(uses: ["pique:social"]),
    Tags(["Key"]),
    Scenario(
        name: "mission",
        extends: "social",
        level: Grid(rows: ["......#..", "#########"]),
        doors: [(name: "gate", from: (2, 0, 0), to: (2, 0, 1), locked: true, key: "Key")],
        links: [(name: "the ladder", from: (5.5, 0, 0.5), to: (7.5, 0, 0.5))],
        regions: [(name: "StaffOnly", from: (2, 0, 0), to: (9, 0, 1)), (name: "Goal", from: (7, 0, 0), to: (9, 0, 1))],
        agents: [
            (name: "Wren", archetype: "Infiltrator", at: (0.5, 0, 0.5), tags: ["Key"]),
            (name: "Ada <b>", archetype: "Servant", at: (4.3, 0, 0.5), facing: 180),
        ],
        mission: (
            objectives: [(name: "over", text: "Climb <i>over</i>", done: "inside(self, 'Goal')")],
            ratings: [(text: "Killer", when: "world.kills > 0"), (text: "Saint")],
            figures: [(text: "Kills: {world.kills}")],
        ),
    ),
]`;

test("--play starts a mission, in which she is suspected, kills, changes clothes, drags the body and wins", async (t) => {
  const page = await inspect(t, browser, workspace(t, { "mission/pack.ron": MISSION }), "mission", "--play");
  const shows = (part, text) => page.locator(part, { hasText: text }).first().waitFor();
  /** Presses whichever key has a prompt. */
  const press = async (prompt) => {
    const key = await page.locator(".prompts .hint", { hasText: prompt }).locator("kbd").textContent();
    await page.keyboard.press(key.toLowerCase());
  };
  await shows(".objectives", "Climb <i>over</i>");
  await press("Unlock gate");
  await shows(".chip-warning", "Trespassing");
  await shows(".suspicions", /found you trespassing Ada <b>/);
  await press("Kill Ada <b>");
  await press("Change into staff clothes");
  await shows(".chip-status", "Staff clothes");
  await page.locator(".chip-warning").waitFor({ state: "detached" });
  await press("Drag the body");
  await press("Let go");
  await page.keyboard.down("d");
  await shows(".prompts", "Take the ladder");
  await page.locator(".prompts", { hasText: "gate" }).waitFor({ state: "detached" });
  await page.keyboard.up("d");
  await press("Take the ladder");
  await shows(".result", /Mission won\s*Killer\s*Kills: 1/);
  await page.getByRole("button", { name: "Restart" }).click();
  await page.locator(".result").waitFor({ state: "detached" });
  await shows(".prompts", "Unlock gate");
});

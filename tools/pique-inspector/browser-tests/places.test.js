// The layer that shows a place query and the `unseen` map.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { inspect, launch, scrub, until, workspace } from "./harness.js";

const browser = await launch();
after(() => browser.close());

const NIGHT = `[
    Pack(uses: ["../stealth"]),
    Scenario(
        name: "night",
        seconds: 20,
        ambient: 0.1,
        level: Grid(cell: 2, rows: ["....#.....#....", "....#.....#....", "..........#....", "....#..........", "....#.....#...."]),
        links: [(name: "hatch", from: (19.5, 0, 1), to: (22.5, 0, 1))],
        interests: [(interest: "OverturnedTable", at: (13, 0, 3))],
        agents: [(name: "Abe", archetype: "Guard", at: (14, 0, 6)), (name: "Bo", archetype: "Guard", at: (16, 0, 6))],
        script: [(at: (15, 0, 5), run: [InRadius(5, RaiseAlert("Searching"))])],
    ),
]`;

test("the layer Places draws the selected agent's query, and what his side has seen", async (t) => {
  const page = await inspect(t, browser, workspace(t, { "night/night.ron": NIGHT }), "night");
  await scrub(page, 240);
  await page.locator("#outline").getByRole("button", { name: /Abe/ }).click();
  const greenness = () =>
    page.locator("#map").evaluate((map) => {
      const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
      return data.reduce((sum, value, at) => sum + [-value, value, 0, 0][at % 4], 0) / (data.length / 4);
    });
  const layer = page.locator("#layers").getByRole("button", { name: "Places" });
  await layer.click();
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  const without = await greenness();
  await layer.click();
  assert.ok(await until(greenness, (shown) => shown > without + 1));
});

// Measures the page with 10,000 agents: `node browser-tests/measure.js [SCREENSHOT]`. It is no test, since it takes times.

import fs from "node:fs";
import path from "node:path";
import { ROOT, inspect, launch, scrub, tickOf, workspace } from "./harness.js";

const SIDE = 449,
  SECONDS = 5;
const isWall = (along, across) => along % 16 === 0 && (across % 16 < 6 || across % 16 > 9);
const rows = Array.from({ length: SIDE }, (_, z) =>
  Array.from({ length: SIDE }, (_, x) => (isWall(x, z) || isWall(z, x) ? "#" : ".")).join(""),
);
const CROWD = `[Scenario(name: "crowd", seconds: 10, avoidance: false, level: Grid(rows: ${JSON.stringify(rows)}),
  crowds: [(archetype: "Citizen", count: 9900, wander: 28), (archetype: "Intruder", count: 100, wander: 28)],
  interests: [(interest: "Chore", count: 800), (interest: "Dice", count: 200)],
  script: [(every: 0.5, crowd: "Intruder", run: [Spawn(interest: "Tread")]), (every: 0.1, anywhere: 1, run: [Spawn(interest: "Crash")])])]`;

const cleanUps = [];
const run = { after: (cleanUp) => cleanUps.unshift(cleanUp) };
// With UNCAPPED=1 the browser does not wait for a screen's 60 frames a second.
const browser = await launch(process.env.UNCAPPED ? ["--disable-frame-rate-limit"] : []);
try {
  const folder = workspace(run, {
    "city/crowd.ron": CROWD,
    "city/city.ron": fs.readFileSync(path.join(ROOT, "content/city/city.ron")),
  });
  const page = await inspect(run, browser, folder, "city", "crowd");
  await scrub(page, 90);

  const devtools = await page.context().newCDPSession(page);
  // By the thread's own clock, which other work on the machine does not move.
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const busy = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  await page.evaluate(() => {
    // Each drawing of the map begins by setting its transform.
    const { setTransform } = CanvasRenderingContext2D.prototype;
    globalThis.frameCount = 0;
    CanvasRenderingContext2D.prototype.setTransform = function (...values) {
      globalThis.frameCount += Number(this.canvas.id === "map");
      return setTransform.apply(this, values);
    };
  });
  for (const [view, zooms] of [
    ["the whole city", 0],
    ["a street", 5],
  ]) {
    for (let count = 0; count < zooms; count++) await page.locator("#zoom-in").click();
    const read = async () => [
      await page.evaluate(() => globalThis.frameCount),
      await busy(),
      await tickOf(page),
      performance.now() / 1000,
    ];
    await page.locator("#play").click();
    const before = await read();
    await page.waitForTimeout(SECONDS * 1000);
    const [frames, work, ticks, seconds] = (await read()).map((value, at) => value - before[at]);
    await page.locator("#play").click();
    console.log(
      `${view}: ${(frames / seconds).toFixed(1)} frames and ${(ticks / seconds).toFixed(1)} ticks a second; ${((work * 1000) / frames).toFixed(1)} ms of the page's thread a frame`,
    );
    if (process.argv[2]) await page.screenshot({ path: process.argv[2].replace(".png", `-${zooms}.png`) });
  }
  const post = { method: "POST", headers: { "content-type": "application/json" }, body: '{"frame": {}}' };
  console.log(
    `a frame: ${Math.round((await (await fetch(`${page.url()}world`, post)).arrayBuffer()).byteLength / 1000)} kB`,
  );
} finally {
  for (const cleanUp of cleanUps) await cleanUp();
  await browser.close();
}

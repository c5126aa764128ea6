// Watching a world: selecting, asking why, and going about in time.

import assert from "node:assert/strict";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  TARGET,
  happened,
  inspect,
  launch,
  onMap,
  pique,
  scrub,
  serve,
  tickOf,
  until,
  visit,
  workspace,
} from "./harness.js";

const browser = await launch();
after(() => browser.close());
const MANOR = [44, 28];

const picture = (page) =>
  page
    .locator("#map")
    .evaluate((map) => new Promise((resolve) => requestAnimationFrame(() => resolve(map.toDataURL()))));

test("a guard is selected on the map, and says what he is doing and why not something else", async (t) => {
  const page = await inspect(t, browser, workspace(t), "showcase");
  await scrub(page, 60);
  await page.locator("#map").click({ position: await onMap(page, MANOR, [30, 25]) });
  const panel = page.locator("#selection");
  await panel.getByRole("heading", { name: "Finn", exact: true }).waitFor();
  assert.deepEqual(await panel.locator(".tags .chip").allTextContents(), ["Guard"]);

  const spot = panel.locator(".why", { hasText: "HidingSpot" }).first();
  await spot.locator(".chip").click();
  assert.match(
    (
      await until(
        () => spot.locator(".failed").allTextContents(),
        (all) => all.length > 0,
      )
    ).join(),
    /Idle.*Searching/,
  );
  await panel.getByRole("button", { name: /^Combat/ }).click();
  await panel.locator(".tree .failed", { hasText: "sees_enemy" }).waitFor();

  await scrub(page, 150);
  await panel.locator(".why", { hasText: "BottleSmash" }).getByRole("button", { name: "range" }).waitFor();
  await page.locator("#outline").getByRole("button", { name: /Abe/ }).click();
  await panel
    .getByRole("region", { name: "Memory" })
    .getByRole("button", { name: /BottleSmash/ })
    .click();
  await panel.getByRole("region", { name: "Seats" }).getByRole("button", { name: "Abe" }).waitFor();
  await panel
    .getByRole("region", { name: "Family" })
    .getByRole("button", { name: /BrokenGlass/ })
    .waitFor();
  assert.match(await panel.getByRole("region", { name: "Chain" }).textContent(), /BottleSmash.*BrokenGlass.*on_spawn/);
});

test("a break pauses, the timeline goes back, and the map is as it was", async (t) => {
  const page = await inspect(t, browser, workspace(t), "showcase");
  await page.keyboard.press("ArrowRight");
  await happened(page, "HandPump");
  const start = await picture(page);

  await page.getByLabel("Kind of event").selectOption("said");
  await page.getByLabel("Filter events").fill("abe");
  await page.locator("#add-break").click();
  await page.getByLabel("Speed").selectOption("16");
  await page.locator("#play").click();
  await page.locator("#notice .break", { hasText: "Abe" }).waitFor();
  assert.ok((await tickOf(page)) > 120);
  await until(
    () => page.locator(".event").count(),
    (count) => count === 1,
  );
  assert.notEqual(await picture(page), start);

  await scrub(page, 60);
  await page.locator(".event.future").waitFor();
  await page.keyboard.press("Home");
  await until(
    () => tickOf(page),
    (tick) => tick === 0,
  );
  await page.locator("#step").click();
  await until(async () => (await picture(page)) === start);
});

test("every press of a step key counts, however quickly they come", async (t) => {
  const page = await inspect(t, browser, workspace(t), "showcase");
  const press = (times, key) =>
    page.evaluate(
      ([count, init]) => {
        for (let done = 0; done < count; done++) document.dispatchEvent(new KeyboardEvent("keydown", init));
      },
      [times, key],
    );
  const reaches = (tick) => page.locator(`#timeline[aria-valuenow="${tick}"]`).waitFor();
  await press(4, { code: "ArrowRight", shiftKey: true });
  await reaches(120);
  await press(10, { code: "ArrowLeft" });
  await reaches(110);
  await press(3, { code: "ArrowRight" });
  await reaches(113);
});

test("a click takes the active one of two interests in one place, and its panel starts at the top", async (t) => {
  const folder = workspace(t, {
    "heap/heap.ron": `[Archetype(name: "Guard"), Interest(name: "Dust"),
      Interest(name: "Chair", senses: [Nearby(range: 9)], roles: [(name: "Sitter", interact: (seconds: 9))]),
      Scenario(name: "heap", seconds: 5, level: Open(size: (9, 9)), agents: [(name: "Abe", archetype: "Guard", at: (2, 0, 2))],
        interests: [(interest: "Dust", at: (5, 0, 5)), (interest: "Chair", at: (5, 0, 5)), (interest: "Dust", at: (5, 0, 5))])]`,
  });
  const page = await inspect(t, browser, folder, "heap");
  await page.setViewportSize({ width: 1440, height: 400 });
  await scrub(page, 30);
  const panel = page.locator("#selection");
  await page.locator("#outline").getByRole("button", { name: /Abe/ }).click();
  await panel.getByRole("region", { name: "Facts", exact: true }).scrollIntoViewIfNeeded();
  assert.ok((await panel.evaluate((it) => it.scrollTop)) > 0);
  await page.locator("#map").click({ position: await onMap(page, [9, 9], [5, 5]) });
  await panel.getByRole("heading", { name: "Chair" }).waitFor();
  assert.equal(await panel.evaluate((it) => it.scrollTop), 0);
});

test("every control is within a narrow window", async (t) => {
  const page = await inspect(t, browser, workspace(t), "showcase");
  for (const width of [900, 700, 390]) {
    await page.setViewportSize({ width, height: 800 });
    for (const id of ["play-mode", "map", "fit", "event-kind", "add-break", "find", "selection", "timeline"]) {
      const box = await page.locator(`#${id}`).boundingBox();
      assert.ok(box.x >= 0 && box.x + box.width <= width && box.y + box.height <= 800, `${id} at ${width}`);
      assert.ok(id === "fit" || box.width >= 60, `${id} is ${box.width} wide at ${width}`);
    }
  }
});

test("a mesh is shown by floor", async (t) => {
  const page = await inspect(t, browser, workspace(t), "floors", "floor_below");
  const floor = page.getByLabel("Floor");
  assert.equal(await floor.locator("option").count(), 2);
  const abe = { position: await onMap(page, [12, 6], [2, 3]) };
  await page.locator("#outline").getByRole("button", { name: /Abe/ }).click();
  await until(
    () => floor.inputValue(),
    (value) => value === "1",
  );
  await floor.selectOption("0");
  await page.locator("#map").click(abe);
  await page.getByText("Nothing is selected").waitFor();
  await floor.selectOption("1");
  await page.locator("#map").click(abe);
  await page.getByRole("heading", { name: "Abe" }).waitFor();
});

test("a replay opens with no pack", async (t) => {
  const folder = workspace(t);
  pique(folder, "run", "showcase", "practice", "--record", "run.replay", "--quiet");
  const page = await inspect(t, browser, folder, "run.replay");
  await scrub(page, 100);
  await happened(page, "Abe is knocked out");
  assert.equal(await page.getByRole("tab", { name: "Editor" }).isVisible(), false);
});

test("a game serves the page on its own world", async (t) => {
  const page = await visit(
    t,
    browser,
    await serve(t, workspace(t), ["600"], path.join(TARGET, "debug/examples/inspected_game")),
  );
  await happened(page, "Wil hears Smash");
  await until(
    () => tickOf(page),
    (tick) => tick > 5,
  );
  await page.locator("#to-start").click();
  await page.getByText("Looking at the past").waitFor();
});

test("a shared page plays with no server", async (t) => {
  const folder = workspace(t);
  pique(folder, "run", "showcase", "manor", "--until", "10", "--html", "run.html", "--quiet");
  const page = await visit(t, browser, pathToFileURL(path.join(folder, "run.html")).href, { offline: true });
  const start = await picture(page);
  await scrub(page, 160);
  await page.locator("#outline").getByRole("button", { name: /Abe/ }).click();
  await page.locator("#selection .card", { hasText: "BottleSmash" }).waitFor();
  assert.notEqual(await picture(page), start);
  await page.getByLabel("Speed").selectOption("16");
  await page.locator("#play").click();
  await until(
    () => tickOf(page),
    (tick) => tick === 301,
  );
});

test("a pack's text stays text, served or shared", async (t) => {
  const hostile = (name) => `</script><img src=x onerror=alert(1)><b id=${name}>`;
  const [agent, interest, role, tag, line, scenario] = ["agent", "interest", "role", "tag", "line", "scenario"].map(
    (name) => JSON.stringify(hostile(name)),
  );
  const folder = workspace(t, {
    "odd/odd.ron": `[Tags([${tag}]), Archetype(name: "Guard", tags: [${tag}]),
      Interest(name: ${interest}, senses: [Nearby(range: 9)], roles: [(name: ${role}, on_join: [Say(${line})], interact: (seconds: 9))]),
      Scenario(name: ${scenario}, seconds: 2, level: Open(size: (9, 9)), interests: [(interest: ${interest}, at: (5, 0, 5))],
        agents: [(name: ${agent}, archetype: "Guard", at: (2, 0, 2))])]`,
  });
  pique(folder, "run", "odd", "--html", "run.html", "--quiet");
  const served = await inspect(t, browser, folder, "odd");
  for (const page of [served, await visit(t, browser, pathToFileURL(path.join(folder, "run.html")).href)]) {
    await scrub(page, 40);
    await happened(page, hostile("line"));
    await page.locator("#outline [data-agent]").click();
    for (const name of ["agent", "interest", "role", "tag"])
      await page.locator("#selection").getByText(hostile(name)).first().waitFor();
    await page.locator("#outline [data-interest]").click();
    await page.getByRole("heading", { name: hostile("interest") }).waitFor();
    if (page === served) {
      await page.locator("#selection [data-edit]").click();
      await page.locator("#editor summary", { hasText: hostile("role") }).waitFor();
    }
    assert.ok((await page.title()).includes(hostile("scenario")));
    assert.equal(await page.locator("img[onerror], b[id]").count(), 0);
  }
});

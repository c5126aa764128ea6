// Starts the debug build of `pique` on a copy of some packs, and opens its page in Chromium.
// With PIQUE_BROWSER=firefox it opens that, and with PIQUE_HOST=game a game serves the page on its own world.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { chromium, firefox } from "playwright-core";

const CRATE = path.resolve(import.meta.dirname, "..");
export const ROOT = path.resolve(CRATE, "../..");
export const TARGET = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target");
const PIQUE = process.env.PIQUE ?? path.join(TARGET, "debug/pique");
/** Long, since it is only ever reached by a failure. */
const PATIENCE = Number(process.env.PIQUE_PATIENCE ?? 60_000);

export const IS_GAME = process.env.PIQUE_HOST === "game";

function findProgram(setting, ...names) {
  const folders = process.env.PATH.split(path.delimiter);
  const found = names.flatMap((name) => folders.map((folder) => path.join(folder, name))).find(fs.existsSync);
  return process.env[setting] ?? found ?? assert.fail(`put ${names[0]} on the PATH, or name it in ${setting}`);
}

export function launch(chromiumFlags = []) {
  // This channel drives an ordinary Firefox, and not Playwright's own build of it. Playwright's version is pinned,
  // because later ones send a command that Firefox's extended support release does not know.
  if (process.env.PIQUE_BROWSER === "firefox")
    return firefox.launch({ channel: "moz-firefox", executablePath: findProgram("FIREFOX", "firefox", "firefox-esr") });
  const executablePath = findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...chromiumFlags] });
}

/** Sends a request as the page would, and gives the answer. */
export async function post(url, request) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** A folder for one test, with copies of the stealth library and the packs that use it, and the files given. */
export function workspace(test, files = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "pique-page-"));
  test.after(() => fs.rmSync(folder, { recursive: true, force: true }));
  for (const pack of ["stealth", "showcase", "floors"])
    fs.cpSync(path.join(ROOT, "content", pack), path.join(folder, pack), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return folder;
}

export const pique = (folder, ...words) => execFileSync(PIQUE, words, { cwd: folder, encoding: "utf8" });

/** Runs a program until the test ends, and gives the address in its first line. */
export async function serve(test, folder, words, program = PIQUE) {
  const child = spawn(program, words, { cwd: folder, stdio: ["ignore", "pipe", "pipe"] });
  test.after(() => child.kill());
  let complaints = "";
  child.stderr.on("data", (text) => (complaints += text));
  const [line] = await Promise.race([once(readline.createInterface(child.stdout), "line"), once(child, "close")]);
  return String(line).match(/http:\S+/)?.[0] ?? assert.fail(`it gave no address: ${complaints}`);
}

/** The test fails if the page throws, breaks its policy, or opens a dialog. */
export async function visit(test, browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(PATIENCE);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("dialog", (dialog) => errors.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
  page.on(
    "console",
    (message) =>
      message.type() === "error" &&
      !message.text().startsWith("Failed to load resource") &&
      errors.push(message.text()),
  );
  test.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  // With this set, the page can be worked on without building the command again.
  if (process.env.PIQUE_PAGE_FROM_DISK) {
    await page.route(/^http.*(\.js|\.css)$/, (route) =>
      route.fulfill({ path: path.join(CRATE, "page", new URL(route.request().url()).pathname) }),
    );
  }
  await page.goto(url);
  await page.locator("#clock b").waitFor();
  return page;
}

export async function inspect(test, browser, folder, ...words) {
  if (!IS_GAME) return visit(test, browser, await serve(test, folder, ["inspect", ...words]));
  const url = await serve(test, folder, ["600", words[0]], path.join(TARGET, "debug/examples/inspected_game"));
  await post(`${url}world`, { play: false });
  return visit(test, browser, url);
}

/** Starts on a pack of one file. It gives the page, and ways to read and to change that file. */
export async function inspectFile(test, browser, text, files = {}) {
  const folder = workspace(test, { "pack/pack.ron": text, ...files });
  const read = (name = "pack/pack.ron") => fs.readFileSync(path.join(folder, name), "utf8");
  const write = (contents, name = "pack/pack.ron") => fs.writeFileSync(path.join(folder, name), contents);
  return { page: await inspect(test, browser, folder, "pack"), folder, read, write };
}

/** Runs the world on to a tick. Unlike `scrub`, this works in a game, whose timeline ends at the present. */
export async function runTo(page, tick) {
  await post(`${page.url()}world`, { move: tick - (await tickOf(page)) });
  await reaches(page, tick);
}

export const reaches = (page, tick) => page.locator(`#timeline[aria-valuenow="${tick}"]`).waitFor();

/** Waits until `read` gives something that `holds`, and gives that. */
export async function until(read, holds = Boolean) {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    const value = await read();
    if (holds(value)) return value;
    assert.ok(Date.now() < deadline, `still ${JSON.stringify(value)}, waiting for ${holds}`);
    await new Promise((resolve) => setTimeout(resolve, 40));
  }
}

export const tickOf = async (page) => Number(await page.locator("#timeline").getAttribute("aria-valuenow"));

/** Clicks the timeline at a tick, and waits for the world to get there. */
export async function scrub(page, tick) {
  const timeline = page.locator("#timeline");
  const [first, end] = await Promise.all(
    ["min", "max"].map(async (edge) => Number(await timeline.getAttribute(`aria-value${edge}`))),
  );
  const { width, height } = await timeline.boundingBox();
  await timeline.click({ position: { x: 10 + ((width - 20) * (tick - first)) / (end - first), y: height - 12 } });
  await until(
    () => tickOf(page),
    (now) => Math.abs(now - tick) <= 1,
  );
}

/** Where a point of a level of this size is on the map, while the level is fitted to it. */
export async function onMap(page, [across, down], [x, z]) {
  const { width, height } = await page.locator("#map").boundingBox();
  const scale = Math.min((width - 40) / across, (height - 84) / down, 60);
  return { x: width / 2 + (x - across / 2) * scale, y: height / 2 + 8 + (z - down / 2) * scale };
}

/** Waits for an event that has happened, with these words in its sentence. */
export const happened = (page, words) => page.locator(".event:not(.future)", { hasText: words }).first().waitFor();

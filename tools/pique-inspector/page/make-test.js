// Turns what has just happened into a scenario: what was dropped and played is its script, and the picked events its `expect`.
/** @import { App } from "./app.js" */
/** @import { Editor } from "./editor.js" */

import { ask, labelled } from "./dialog.js";
import { h, nothing, part, showTab } from "./dom.js";
import { ownList } from "./layout-things.js";
import { askEditor } from "./link.js";
import { value } from "./ron.js";

/** The scenario goes on for this long after the last thing in it, so that a small delay does not fail it. */
const SPARE_SECONDS = 2;

/** @param {App} app @param {Editor} editor @param {string} name */
async function makeTest(app, editor, name) {
  if (editor.namesOf("Scenario").includes(name) || editor.isUnsaved("Scenario", name))
    throw new Error(`There is a scenario called \`${name}\` already.`);
  const picks = [...app.picks.values()].sort((first, second) => first.tick - second.tick || first.place - second.place);
  const lastTick = Math.max(app.frame.tick, ...picks.map((it) => it.tick));
  /** @type {string[]} */
  const cues = await app.link.command({ script: lastTick });
  showTab("editor");
  await editor.open("Scenario", name, true);
  const session = editor.current;
  if (session?.form.name !== name) throw new Error("The scenario could not be started. See the message on the map.");

  const seconds = Math.ceil(lastTick / app.scene.world.rate + SPARE_SECONDS);
  session.draft.children.splice(
    1,
    Infinity,
    { ...value("text", app.scene.title), key: "extends" },
    { ...value("word", String(seconds)), key: "seconds" },
  );
  // The check finds what the scenario inherits, which has the script that these cues are added to.
  await editor.inTurn(() => session.check());
  if (cues.length > 0) {
    const script = ownList(session, "script");
    // Printed afresh, the list has a line for each cue.
    [script.seed, script.origin] = [undefined, undefined];
    script.children.push(...cues.map((cue) => value("word", cue)));
  }
  const inOrder = value("group", "InOrder", [
    value(
      "list",
      "",
      picks.map((it) => value("word", it.pattern)),
    ),
  ]);
  session.draft.children.push({ ...value("list", "", [inOrder]), key: "expect" });
  editor.changed([]);
  await editor.save(false);
  if (session.isChanged) return app.toast(`${name} has not been saved. The editor says why.`);
  /** @type {string[]} */
  const failures = await askEditor({ test: name });
  app.toast(
    failures.length === 0
      ? `${name} is saved in ${session.form.file}, and it passes.`
      : `${name} is saved, but it fails: ${failures[0]}`,
    failures.length === 0,
  );
  app.picks.clear();
  app.refreshPanels();
}

/** @param {App} app @param {Editor} editor */
export function startMakeTest(app, editor) {
  part("make-test").addEventListener("click", () => {
    if (app.picks.size === 0) return app.toast("First tick the events that the test should expect.");
    app.command({ play: false });
    const name = h("input", { value: `${app.scene.title}_test`, required: true });
    const help = nothing(
      `It extends ${app.scene.title}, repeats what you have dropped and played, and expects the ticked events in order.`,
    );
    ask("Make a test", [labelled("Name of the scenario", name), help], "Save and run it", () =>
      makeTest(app, editor, name.value.trim()),
    );
    name.select();
  });
}

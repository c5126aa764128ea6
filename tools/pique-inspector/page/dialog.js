// A question that is asked over the page.
/** @import { Child } from "./dom.js" */

import { h, patch, prose } from "./dom.js";

/**
 * Shows a dialog until `act` has succeeded, or it is cancelled. An error that `act` throws is shown in it.
 * @param {string} title @param {Child[]} contents @param {string} verb @param {() => Promise<unknown>} act
 */
export function ask(title, contents, verb, act) {
  const [error, cancel] = [h("p", { class: "bad", role: "alert" }), h("button", { type: "button" }, "Cancel")];
  const confirm = h("button", { class: "primary" }, verb);
  const form = h("form", {}, h("h2", {}, title), ...contents, error, h("footer", {}, cancel, confirm));
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title }, form));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    confirm.disabled = true;
    await act().then(
      () => dialog.close(),
      (cause) => patch(error, prose(cause.message)),
    );
    confirm.disabled = false;
  });
  cancel.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  // The page's own keys, such as Space for play, must not act behind the dialog.
  dialog.addEventListener("keydown", (event) => event.stopPropagation());
  dialog.showModal();
}

/** @param {string} label @param {HTMLElement} control */
export const labelled = (label, control) => h("label", {}, label, control);

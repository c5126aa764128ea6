// Ways to use the editor's form, which several files of tests share.

export const field = (page, ...steps) => page.locator(`#form [data-path='${JSON.stringify(steps)}']`);
export const box = (page, ...steps) =>
  field(page, ...steps)
    .locator("input")
    .first();
export const status = (page, text) => page.locator("#edit-status", { hasText: text }).waitFor();
export const button = (page, name) => page.getByRole("button", { name, exact: true });

export async function chooseKind(page, kind) {
  await page.getByRole("tab", { name: "Editor" }).click();
  const kinds = page.getByLabel("Kind of definition");
  if ((await kinds.inputValue()) !== kind) await kinds.selectOption(kind);
}

export async function edit(page, name, kind = "Interest") {
  await chooseKind(page, kind);
  await page.getByLabel(`${kind} to edit`).selectOption(name);
  await page.locator("#form:not([inert]) ~ .source", { hasText: `name: "${name}"` }).waitFor();
}

export async function save(page, outcome = "Saved and reloaded") {
  await status(page, "Ready to save");
  await button(page, "Save").click();
  await status(page, outcome);
}

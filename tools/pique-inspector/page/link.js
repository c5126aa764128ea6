// The connection to the server.

import { readFrame } from "./frame.js";

/** The server has answered, and said no. */
export class Refusal extends Error {}

/** @param {string} path @param {unknown} request */
async function post(path, request) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  if (!response.ok) throw new Refusal(await response.text());
  return response;
}

/** @param {unknown} request */
const ask = async (request) => (await post("world", request)).json();

/** @param {unknown} request */
export const askEditor = async (request) => (await post("editor", request)).json();

/** Commands go one after another, so that the release of a key cannot overtake its press. */
let lastCommand = Promise.resolve();

/** @type {import("./types.js").Link} */
export const server = {
  scene: () => ask("scene"),
  frame: async (frame) => readFrame(await (await post("world", { frame })).arrayBuffer()),
  panels: (panels) => ask({ panels }),
  soundField: (sound) => ask({ sound_field: sound }),
  command(request) {
    const sent = lastCommand.then(() => ask(request));
    lastCommand = sent.catch(() => {});
    return sent;
  },
};

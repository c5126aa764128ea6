// Does for the wasm build what src/main.rs does for the others: `node run.js MODULE.wasm save|load FILE`.

import { Buffer } from "node:buffer";
import { readFileSync, writeFileSync } from "node:fs";
import { argv, stdout } from "node:process";

/**
 * The functions of src/wasm.rs.
 * @typedef {object} Exports
 * @property {(byte: number) => void} pique_give
 * @property {() => number} pique_play
 * @property {() => number} pique_take
 */

/**
 * @param {Exports} wasm
 * @returns {Generator<number>} the bytes of its result
 */
function* result(wasm) {
  for (let byte = wasm.pique_take(); byte >= 0; byte = wasm.pique_take()) {
    yield byte;
  }
}

const [path, verb, file] = argv.slice(2);
if (path === undefined || file === undefined || (verb !== "save" && verb !== "load")) {
  throw new Error("usage: node run.js MODULE.wasm save|load FILE");
}
const { instance } = await WebAssembly.instantiate(readFileSync(path));
const wasm = /** @type {Exports} */ (instance.exports);
if (verb === "load") {
  readFileSync(file).forEach((byte) => wasm.pique_give(byte));
}
const hasPlayed = wasm.pique_play();
const bytes = Buffer.from([...result(wasm)]);
if (!hasPlayed) {
  throw new Error(bytes.toString());
}
const endOfHashes = bytes.indexOf(0);
if (verb === "save") {
  writeFileSync(file, bytes.subarray(endOfHashes + 1));
}
stdout.write(bytes.subarray(0, endOfHashes));

// Reads a frame, which `src/frame.rs` describes.

/** The bits of an agent's flags, and of an interest's. */
export const PLAYER = 1,
  KNOCKED_OUT = 2,
  LOW = 4,
  IN_ROLE = 8,
  ACTIVE = 1;

/** @param {ArrayBuffer} buffer @returns {import("./types.js").Frame} */
export function readFrame(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  const { agents, interests } = header;
  let offset = Math.ceil((4 + length) / 8) * 8;
  /**
   * @template {{ byteLength: number }} Column
   * @param {new (buffer: ArrayBuffer, offset: number, count: number) => Column} Kind @param {number} count
   */
  const take = (Kind, count) => {
    const column = new Kind(buffer, offset, count);
    offset += column.byteLength;
    return column;
  };
  const counts = [agents, interests];
  const ids = counts.map((count) => take(Float64Array, count));
  const places = counts.map((count) => ({
    x: take(Float32Array, count),
    y: take(Float32Array, count),
    z: take(Float32Array, count),
  }));
  const kinds = counts.map((count) => take(Uint16Array, count));
  const [facingX, facingZ] = [take(Int8Array, agents), take(Int8Array, agents)];
  const [alert, awareness] = [take(Uint8Array, agents), take(Uint8Array, agents)];
  const [own, things] = counts.map((count, at) => ({
    count,
    id: ids[at],
    ...places[at],
    kind: kinds[at],
    flags: take(Uint8Array, count),
  }));
  return { ...header, agents: { ...own, facingX, facingZ, alert, awareness }, interests: things };
}

/** Where something is, if it still exists. @param {import("./types.js").Frame} frame @param {import("./types.js").Selection | null} what */
export function locate(frame, what) {
  const columns = what?.kind === "agent" ? frame.agents : frame.interests;
  const index = what ? columns.id.indexOf(what.id) : -1;
  return index < 0 ? null : { index, x: columns.x[index], y: columns.y[index], z: columns.z[index] };
}

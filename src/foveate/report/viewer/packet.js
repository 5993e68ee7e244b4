// Reads what report/binary_packet.py writes.

const KINDS = {
  int8: Int8Array, uint8: Uint8Array, int16: Int16Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array,
};
const aligned = (offset) => Math.ceil(offset / 4) * 4;

export function unpack(buffer) {
  const length = new DataView(buffer).getUint32(0, true);
  const { facts, arrays } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
  let offset = 4 + length;
  for (const [name, kind, size] of arrays) {
    facts[name] = new KINDS[kind](buffer, aligned(offset), size);
    offset = aligned(offset) + facts[name].byteLength;
  }
  return facts;
}

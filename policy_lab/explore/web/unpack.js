// Turns the packed arrays of the page's data (see packing.py) back into numbers, with NaN for absent ones.

async function inflate(base64) {
  const zipped = new Blob([Uint8Array.from(atob(base64), (char) => char.charCodeAt(0))]);
  const stream = zipped.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function unpackArray({ distinct, width, packed }) {
  const planes = await inflate(packed);
  const values = new Float64Array(planes.length / width);
  let code = 0;
  for (let index = 0; index < values.length; index++) {
    for (let plane = 0; plane < width; plane++) code += planes[plane * values.length + index] * 256 ** plane;
    code %= 256 ** width;
    values[index] = distinct[code] ?? NaN;
  }
  return values;
}

/** Unpacks, in place, everything packed that `value` holds. */
export async function unpack(value) {
  if (typeof value !== "object" || value === null) return value;
  if (typeof value.packed === "string") return unpackArray(value);
  if (typeof value.gzipped === "string") return inflate(value.gzipped);
  if (Array.isArray(value) && typeof value[0] !== "object") return value;
  await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

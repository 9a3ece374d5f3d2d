// Turns each packed array of the page's data (see page.py) back into numbers, with NaN for absent ones.

async function unpackArray({ distinct, width, packed }) {
  const zipped = new Blob([Uint8Array.from(atob(packed), (char) => char.charCodeAt(0))]);
  const planes = new Uint8Array(await new Response(zipped.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  const values = new Float64Array(planes.length / width);
  let code = 0;
  for (let index = 0; index < values.length; index++) {
    for (let plane = 0; plane < width; plane++) code += planes[plane * values.length + index] * 256 ** plane;
    code %= 256 ** width;
    values[index] = distinct[code] ?? NaN;
  }
  return values;
}

async function unpack(value) {
  if (typeof value !== "object" || value === null) return value;
  if (typeof value.packed === "string") return unpackArray(value);
  await Promise.all(Object.keys(value).map(async (key) => (value[key] = await unpack(value[key]))));
  return value;
}

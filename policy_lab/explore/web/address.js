// Keeps the seed, the followed player and the time in the page's address, so that a reload or a link returns to them.

const LEAST_GAP_MS = 350; // browsers refuse to change the address much more often

let writtenAt = -Infinity;
let waiting;

/** Whatever is missing or makes no sense is the first seed, the first player or the start. */
export function readAddress(seeds, names) {
  clearTimeout(waiting);
  const fields = new URLSearchParams(location.hash.slice(1));
  return {
    seedIndex: Math.max(seeds.indexOf(fields.get("seed")), 0),
    playerIndex: Math.max(names.indexOf(fields.get("player")), 0),
    time: Number(fields.get("time")) || 0,
  };
}

export function writeAddress(seed, player, time) {
  const hash = `#${new URLSearchParams({ ...(seed && { seed }), player, time })}`;
  const write = () => {
    if (hash === location.hash) return;
    writtenAt = performance.now();
    history.replaceState(null, "", hash);
  };
  clearTimeout(waiting);
  const wait = writtenAt + LEAST_GAP_MS - performance.now();
  if (wait > 0) waiting = setTimeout(write, wait);
  else write();
}

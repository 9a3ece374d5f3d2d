// Keeps the seed, the followed player and the time in the page's address, so that a reload or a link returns to them.

// Browsers refuse to change the address very often, so after a burst of changes each one waits its turn.
const GAP_MS = 500;
const BURST = 35;

let settledAt = 0; // when the changes so far would have been made, at one every GAP_MS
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

export function writeAddress(seed, player, { time, playing }) {
  const hash = `#${new URLSearchParams({ ...(seed && { seed }), player, time: playing ? Math.floor(time) : time })}`;
  const write = () => {
    if (hash === location.hash) return;
    settledAt = Math.max(settledAt, performance.now()) + GAP_MS;
    history.replaceState(null, "", hash);
  };
  clearTimeout(waiting);
  const wait = settledAt - performance.now() - (playing ? 0 : BURST * GAP_MS);
  if (wait > 0) waiting = setTimeout(write, wait);
  else write();
}

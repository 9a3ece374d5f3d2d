// Picks which shared facts to list where there are very many.

const MOST_LISTED = 24;
const MOST_NAMED = 64; // up to so many, facts with names of their own are all listed, so that none comes and goes
const LEAST_SERIES = 13; // facts such as near_0 and near_1, or cell_0_0 and cell_0_1

const stem = (fact) => fact.name.replace(/[\d_]+$/, "");

/** Of a series, such as a grid or a state coded one-hot, those that are not zero come first. */
export function listedFacts(facts, values) {
  const sizes = new Map();
  for (const fact of facts) sizes.set(stem(fact), (sizes.get(stem(fact)) ?? 0) + 1);
  const named = facts.filter((fact) => sizes.get(stem(fact)) < LEAST_SERIES);
  const listed = new Set(named.length <= MOST_NAMED ? named : []);
  const isZero = (fact) => !values.get(fact.name);
  const others = facts.filter((fact) => !listed.has(fact)).sort((a, b) => isZero(a) - isZero(b));
  const extra = new Set(others.slice(0, Math.max(MOST_LISTED - listed.size, 0)));
  return listed.size + extra.size === facts.length ? facts : [...listed, ...facts.filter((fact) => extra.has(fact))];
}

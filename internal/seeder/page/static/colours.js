// Gives each leading seed a colour, which it keeps for as long as it stays among the leaders.

export const LEADERS = 10;

/** @type {(string | undefined)[]} */
let owners = Array(LEADERS).fill(undefined);

/** @param {Seed[]} seeds */
export function assignColours(seeds) {
  const leaders = seeds.slice(0, LEADERS).map((seed) => seed.id);
  owners = owners.map((id) => (id !== undefined && leaders.includes(id) ? id : undefined));
  for (const id of leaders) if (!owners.includes(id)) owners[owners.indexOf(undefined)] = id;
}

/** Returns a style that sets --colour to the nth colour, or to grey if there is no such place. @param {number} n */
export const seriesColour = (n) => `--colour: var(${n >= 0 ? `--series-${n % LEADERS}` : "--plain"});`;

/** @param {string} id of an account */
export const colour = (id) => seriesColour(owners.indexOf(id));

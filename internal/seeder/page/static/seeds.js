// The ranked list, and the list of those rising fastest.

import { accountRow, blank, name, pages, rows } from "./cards.js";
import { sparkline } from "./chart.js";
import { h } from "./dom.js";
import { figure, timeOf } from "./format.js";
import { ringBadge } from "./rings.js";

/** Keeps the sets since the last change of settings. Across one, gains do not mean the same. @template {Point} T @param {T[]} points */
export const comparable = (points) =>
  points.slice(Math.max(0, points.findLastIndex((p, i) => i > 0 && (p.break || p.settings !== points[i - 1].settings))));

/** @param {number} rank @param {number | undefined} before */
export function movement(rank, before) {
  if (before === undefined) return h("span.move.new", null, "new");
  if (before === rank) return h("span.move");
  const [way, arrow] = before > rank ? ["up", "▲"] : ["down", "▼"], places = Math.abs(before - rank);
  return h(`span.move.${way}`, { role: "img", "aria-label": `${way} ${places}` }, h("i", null, arrow), places);
}

const page = pages();

/** @param {Timeline} timeline @param {Rings} [rings] */
export function seedList({ set, points, earlier }, rings) {
  const past = points.map((p) => new Map(p.seeds.map((seed) => [seed.id, seed]))), then = past[points.indexOf(earlier)];
  const times = points.map(timeOf), most = Math.max(...set.seeds.map((seed) => seed.gain));
  return page(set.seeds, (seeds) => rows(seeds.map((seed) => accountRow(seed,
    h("span.rank", null, seed.rank),
    h("span.who", null, name(seed), seed.pinned && h("span.badge", null, "pinned"), ringBadge(seed.id, rings)),
    movement(seed.rank, then.get(seed.id)?.rank),
    sparkline(times, past.map((byID) => byID.get(seed.id)?.gain)),
    h("span.value.gain", { style: `--share: ${(seed.gain / most || 0).toFixed(3)}` }, figure(seed.gain))))));
}

/** @template {Account} T @param {T[] | undefined} accounts @param {SeedSet} set @param {(account: T) => Child} figures */
export function risingList(accounts, { seeds }, figures) {
  if (!accounts?.length) return blank(accounts ? "No account is rising." : "Not known yet.");
  return h("div.list", { id: "rising" }, rows(accounts.map((account) => {
    const rank = seeds.find((seed) => seed.id === account.id)?.rank;
    return accountRow(account, h("span.rank", { title: rank ? "Its rank" : "Not a seed" }, rank ?? "–"), h("span.who", null, name(account)), figures(account));
  })));
}

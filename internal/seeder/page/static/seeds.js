// The ranked list, and the list of those rising fastest.

import { accountRow, blank, growth, name, rows } from "./cards.js";
import { sparkline } from "./chart.js";
import { h } from "./dom.js";
import { figure, timeOf } from "./format.js";
import { redraw } from "./redraw.js";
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

const MORE = 100; // rows at a time, as a thousand would keep a phone busy
let listed = MORE;

function showMore() {
  listed += MORE;
  redraw();
}

/** @param {Timeline} timeline @param {Rings} [rings] */
export function seedList({ set, points, earlier }, rings) {
  const past = points.map((p) => new Map(p.seeds.map((seed) => [seed.id, seed]))), then = past[points.indexOf(earlier)];
  const times = points.map(timeOf), most = Math.max(...set.seeds.map((seed) => seed.gain));
  return [rows(set.seeds.slice(0, listed).map((seed) => accountRow(seed,
    h("span.rank", null, seed.rank),
    h("span.who", null, name(seed), seed.pinned && h("span.badge", null, "pinned"), ringBadge(seed.id, rings)),
    movement(seed.rank, then.get(seed.id)?.rank),
    sparkline(times, past.map((seeds) => seeds.get(seed.id)?.gain)),
    h("span.value.gain", { style: `--share: ${(seed.gain / most || 0).toFixed(3)}` }, figure(seed.gain))))),
  set.seeds.length > listed && h("button.more", { onclick: showMore }, "Show more")];
}

/** @param {(Account & {growth?: number})[] | string} accounts or why they are not known @param {SeedSet} set */
export function risingList(accounts, { seeds }) {
  if (typeof accounts === "string") return blank(accounts);
  if (accounts.length === 0) return blank("No account is rising.");
  return rows(accounts.map((account) => {
    const rank = seeds.find((seed) => seed.id === account.id)?.rank;
    return accountRow(account,
      h("span.rank", { title: rank ? "Its rank" : "Not a seed" }, rank ?? "–"),
      h("span.who", null, name(account)),
      h("span.value", null, growth(account.growth ?? 1)));
  }));
}

// The account panel: why an account is a seed, or why not.

import { accountRow, address, blank, name, outside, rows, section } from "./cards.js";
import { area, chart, line, roundValues, scale, timeAxis, valueAxis } from "./chart.js";
import { colour } from "./colours.js";
import { h } from "./dom.js";
import { gainParts, resharers, topPosts, topTags } from "./evidence.js";
import { SECOND, duration, figure, label, moment, printable, timeOf, within } from "./format.js";
import { neighbourhood } from "./neighbourhood.js";
import { panel } from "./panel.js";
import { Resource } from "./resource.js";
import { NOW, link, pastTime, replace, route } from "./route.js";
import { starButton } from "./stars.js";

/** @type {Resource<Explanation>} */
const explanations = new Resource("explain", "The account’s panel");

/** @param {Timeline} timeline @param {Stream} live */
export function accountPanel(timeline, live) {
  const asked = route().account, { set } = timeline;
  const x = pastTime() ? undefined : explanations.get({ view: live.view, id: asked }, {}, [set.version, live.every(10 * SECOND)]);
  const account = x ?? findSeed(set.seeds, asked) ?? { id: asked, name: "" }, { id } = account;
  if (x && id !== asked) replace({ account: id }); // a handle can pass to another account, so the link takes the id
  return panel(label(account),
    [outside(address(live.views?.profile_url, { id }), "Profile"), starButton({ entry: id, title: label(account), handle: account.name })],
    account.name && h("p.note.id", null, h("bdi", null, printable(id))),
    h("p.verdict", null, verdict(id, set, x, live.settings)),
    pastTime() ? h("p.note", null, "Only the present can be explained. ", h("a", { href: link(NOW) }, "Go to now"))
      : !x && !explanations.missing && blank(explanations.excuse),
    x && [gainParts(x, set), resharers(x, set), topPosts(x), topTags(x)],
    gainHistory(id, timeline),
    x && neighbourhood(x, set.seeds),
    x && x.overlaps.length > 0 && section("Overlaps with seeds", "accounts that both reach",
      rows(x.overlaps.slice(0, 5).map((o) => accountRow(o, h("span.who", null, name(o)), h("span.value", null, figure(o.shared)))))));
}

/** @param {Seed[]} seeds @param {string} asked an id or a handle */
function findSeed(seeds, asked) {
  const handle = asked.replace(/^@/, "").toLowerCase();
  return seeds.find((seed) => seed.id === asked) ?? seeds.find((seed) => seed.name?.toLowerCase() === handle);
}

/**
 * A seed's rank and gain come from the set that is listed, so that the panel cannot contradict the list.
 * @param {string} id @param {SeedSet} set @param {Explanation | undefined} x @param {View | undefined} view
 */
function verdict(id, { seeds, model }, x, view) {
  const seed = seeds.find((s) => s.id === id), last = seeds[seeds.length - 1], { missing } = explanations;
  /** @param {number} gain */
  const amount = (gain) => [h("b", null, figure(gain)), model.ahead && ` accounts ${within(model.ahead)}`];
  if (seed) {
    return [h("b", null, `Rank ${seed.rank}`), seed.pinned ? ", pinned by this view" : seed.since && `, a seed in every set since ${moment(seed.since)}`, ". ",
      "It adds ", amount(seed.gain), seed.rank > 1 ? " to the seeds above it." : "."];
  }
  /** @param {Child[]} reason */
  const not = (...reason) => [h("b", null, "Not a seed"), reason];
  if (pastTime()) return not(" at that time.");
  if (missing) return not(". No recent step of this view mentions it.");
  if (!x || x.rank) return not("."); // with a rank, the explanation is of another set than the list
  const would = [" As the last seed it would add ", amount(x.gain)];
  if (view?.exclude?.includes(id)) return not(". This view excludes it.", would, ".");
  if (x.gain === 0) return not(". It would add nothing to the seeds.");
  if (last.pinned) return not(". Pinned accounts fill every place.", would, ".");
  if (x.shortfall > 1e-9 * last.gain) return not(".", would, ", which is ", h("b", null, figure(x.shortfall)), " short.");
  return not(". It ties with ", name(last), " for the last place, and ties go by id.", would, ".");
}

/** @param {string} id @param {Timeline} timeline */
function gainHistory(id, { points, from, to }) {
  const gains = points.map((p) => p.seeds.find((seed) => seed.id === id)?.gain), known = gains.filter((gain) => gain !== undefined);
  if (points.length < 2 || known.length === 0) return null;
  const size = { width: 380, height: 100 }, left = 34, floor = size.height - 22, top = Math.max(...known);
  const x = scale(from, to, left, size.width), y = scale(0, top || 1, floor, 8);
  /** @type {(XY | undefined)[]} */
  const places = gains.map((gain, i) => (gain === undefined ? undefined : [x(timeOf(points[i])), y(gain)]));
  return section("Gain over time", `while a seed, over ${duration(to - from)}`,
    chart(size, `Its gain over time, at most ${figure(top)}`,
      valueAxis(roundValues(top, 3), y, left, size.width), timeAxis(from, to, x, size.height - 8),
      h("g", { style: colour(id) }, h("path.area", { d: area(places, floor) }), h("path.line", { d: line(places) }))));
}

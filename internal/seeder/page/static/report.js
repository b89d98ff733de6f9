// Draws the report from the data in its own file.

import { accountRow, address, blank, card, name, rows } from "./cards.js";
import { measurePlots, plot } from "./chart.js";
import { assignColours, colour } from "./colours.js";
import { $, h, show } from "./dom.js";
import { count, figure, moment, timeOf, whole, within } from "./format.js";
import { rankChart } from "./ranks.js";
import { ringCard, ringsSummary } from "./rings.js";
import { scoreCard } from "./score.js";
import { comparable, seedList } from "./seeds.js";
import { tiles } from "./tiles.js";
import { postRow, tagRow } from "./trends.js";

const LEADERS = 3, LISTED = 10, MOVERS = 6, RINGS = 3;

/** @type {ReportData} */
const report = JSON.parse($("data").textContent);
const { sets } = report, points = comparable(sets), first = points[0], set = points[points.length - 1], { ahead } = set.model;
const timeline = { set, points, earlier: first, from: timeOf(first), to: timeOf(set), afterBreak: points.length < sets.length };
// The period that was asked for may begin long before the steps do.
const start = Math.max(Date.parse(report.from), Math.min(timeOf(sets[0]), Date.parse(report.activity?.since ?? report.to)));
const since = `since ${moment(timeOf(first))}${timeline.afterBreak ? ", when the settings changed" : ""}`;

/** A row for each set, with a line across the table wherever the settings changed. */
function leaders() {
  const ranks = Array.from({ length: Math.min(LEADERS, set.model.k) }, (_, i) => i);
  /** @param {Seed | undefined} seed */
  const cell = (seed) => h("td", null, seed && h("a.leader", { style: colour(seed.id), href: address(report.profile_url, { id: seed.id }) },
    name(seed), h("small", null, figure(seed.gain))));
  return h("table", null,
    h("thead", null, h("tr", null, h("th", null, "As of"), ranks.map((i) => h("th", null, `Rank ${i + 1}`)), h("th", null, "Spread"))),
    h("tbody", null, sets.map((s, i) => [
      i > 0 && comparable([sets[i - 1], s]).length < 2 &&
        h("tr.break", null, h("td", { colspan: ranks.length + 2 }, "The settings changed. Figures above and below this line do not compare.")),
      h("tr", null, h("th", null, moment(timeOf(s))), ranks.map((rank) => cell(s.seeds[rank])), h("td", null, s.model.ahead ? whole(s.spread) : figure(s.spread))),
    ])));
}

/** The accounts that the other set lacks or gives a lower gain, by how much. @param {SeedSet} higher @param {SeedSet} lower @param {boolean} rose */
function movers(higher, lower, rose) {
  // Only seeds' gains are on record. An account that was not a seed had at most the last seed's.
  const most = lower.seeds.length < lower.model.k ? 0 : lower.seeds[lower.seeds.length - 1].gain;
  const moves = higher.seeds.map((seed) => {
    const other = lower.seeds.find((s) => s.id === seed.id);
    return { seed, other, change: seed.gain - (other?.gain ?? most) };
  }).filter((m) => m.change > 0 || !m.other).sort((a, b) => b.change - a.change).slice(0, MOVERS);
  if (moves.length === 0) return blank(points.length > 1 ? "None." : "There is no earlier set to compare with.");
  return h("div.list", null, rows(moves.map(({ seed, other }) => {
    const [high, low] = [h("b", null, figure(seed.gain)), other ? figure(other.gain) : "not a seed"];
    return accountRow(seed, h("span.who", null, name(seed)), h("span.note", null, rose ? [low, " → ", high] : [high, " → ", low]));
  })));
}

/** The posts, tags and rings among the period's steps. */
function activity() {
  if (!report.activity) return card("expired", { title: "Posts, tags and rings" }, blank("The steps of this period are no longer held."));
  const { posts, tags, rings, rings_since } = report.activity, note = `accounts that reshared each since ${moment(report.activity.since)}`;
  const ringsNote = `since ${moment(rings_since)}${rings.rings.length > RINGS ? `; the ${RINGS} largest rings follow` : ""}`;
  /** @param {Trend} item */
  const audience = (item) => h("span.value", null, whole(item.audience));
  return [
    posts.length > 0 && card("posts", { title: "Top posts", note }, h("div.list", null, rows(posts.map((post) => postRow(post, report, audience(post)))))),
    tags.length > 0 && card("tags", { title: "Top tags", note }, h("div.list", null, rows(tags.map((tag) => tagRow(tag, audience(tag)))))),
    card("about", { title: "Coordinated accounts", note: ringsNote }, h("p.summary", null, ringsSummary(rings))),
    rings.rings.slice(0, RINGS).map((ring) => ringCard(ring, rings.names, report)),
  ];
}

function guide() {
  /** @param {string} term @param {Child[]} text */
  const entry = (term, ...text) => h("p", null, h("b", null, term), " ", text);
  return h("div.guide", null,
    entry("Seeds", "are the accounts that together spread things furthest. They are chosen to reach different people, so a large account is left out if others already cover its resharers."),
    ahead ? entry("Spread", `is the number of different accounts expected to reshare the seeds ${within(ahead)}. The outcome falls in the likely range about 8 times in 10.`)
      : entry("Spread", `is the ${set.model.name} model’s score for the seeds together. It is not a count of accounts.`),
    entry("Gain", "is what one seed adds to those ranked above it. The gains add up to the spread."),
    Boolean(report.activity?.posts.length || report.activity?.tags.length) &&
      entry("Carriers", "of a post or a tag are the accounts from whom most others had it."),
    entry("The figures", "describe reshares that happen by themselves. They cannot say what would follow from paying an account, or from removing one."));
}

function draw() {
  show($("main"),
    h("header", null,
      h("h1", null, "Who spread things furthest"),
      h("p", null, `${moment(start)} to ${moment(report.to)} UTC`),
      h("p.note", null, "The view “", h("bdi", null, report.view), "”", report.source && [" of ", h("bdi", null, report.source)], `. Made ${moment(report.made_at)} UTC.`)),
    tiles(timeline),
    card("seeds", { title: "The leaders at the end", note: [`gain of the first ${Math.min(LISTED, set.seeds.length)}`, points.length > 1 && `, with moves ${since}`] },
      h("div.list", null, seedList({ ...timeline, set: { ...set, seeds: set.seeds.slice(0, LISTED) } }, report.activity?.rings))),
    points.length > 1 && card("ranks", { title: "Rank over time", note: since }, plot("ranks", (size) => rankChart(timeline, size))),
    h("div.pair", null,
      card("rose", { title: "Who rose", note: "gain at the start and the end" }, movers(set, first, true)),
      card("fell", { title: "Who fell", note: "gain at the start and the end" }, movers(first, set, false))),
    card("days", { title: "The leaders through the period", note: `${count(sets.length, "set")}, with each leader’s gain` }, leaders()),
    activity(),
    card("score", { title: "How the forecasts turned out", note: "accounts that each set went on to reach" }, scoreCard(report.rounds ?? [], true)),
    card("how", { title: "How to read this" }, guide()));
  if (measurePlots()) draw();
}

assignColours(set.seeds);
draw();
addEventListener("resize", draw);

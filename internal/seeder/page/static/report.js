// Draws the report from the data in its own file.

import { accountRow, address, blank, card, change, name, rows } from "./cards.js";
import { measurePlots, plot, sparkline } from "./chart.js";
import { assignColours, colour } from "./colours.js";
import { $, h, show } from "./dom.js";
import { between, count, figure, moment, timeOf, whole, within } from "./format.js";
import { rankChart } from "./ranks.js";
import { ringBadge, ringCard, ringsSummary } from "./rings.js";
import { CLOSED, replace, route } from "./route.js";
import { scoreCard } from "./score.js";
import { comparable, seedList } from "./seeds.js";
import { storyPanel } from "./story.js";
import { tile } from "./tiles.js";
import { postRow, tagRow } from "./trends.js";

const LEADERS = 3, LISTED = 10, RINGS = 3;

/** @type {ReportData} */
const report = JSON.parse($("data").textContent);
const { sets, activity, rings } = report, compared = !activity.before.partial;
const points = comparable(sets), first = points[0], set = points[points.length - 1], { ahead } = set.model;
const timeline = { set, points, earlier: first, from: timeOf(first), to: timeOf(set), afterBreak: points.length < sets.length };
const since = `since ${moment(timeOf(first))}${timeline.afterBreak ? ", when the settings changed" : ""}`;

/** A row for each set, with a line across the table wherever the settings changed. */
function setsTable() {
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

/** @param {string} title @param {"steps" | "resharers" | "together"} key @param {string} meaning */
const total = (title, key, meaning) => tile(title, [whole(activity[key]), " ", compared && change(activity[key], activity.before[key])],
  [meaning, compared && `; ${whole(activity.before[key])} in the period before`]);

/** @param {Item[]} items */
function movers(items) {
  if (items.length === 0) return blank("None.");
  return h("div.list", null, rows(items.map((item) => accountRow(item, h("span.who", null, name(item), ringBadge(item.id, rings)),
    h("span.note", null, whole(item.before.reach), " → ", h("b", null, whole(item.reach)))))));
}

/** The period's own figures. None is a forecast. */
function whatHappened() {
  const { posts, tags } = report, note = "accounts that reshared each in the period", moved = "accounts reached in the period before, and in this one";
  /** @param {Trend} item */
  const audience = (item) => h("span.value", null, whole(item.audience));
  return [
    h("dl.tiles", null, total("Steps", "steps", "reshares"), total("Resharers", "resharers", "different accounts"),
      total(`Reach of the ${count(activity.items.length, "leader")}`, "together", "together")),
    card("leaders", { title: "The period’s leaders", note: "accounts that each reached" },
      h("div.list", null, rows(activity.items.slice(0, LISTED).map((item, i) => accountRow(item,
        h("span.rank", null, i + 1), h("span.who", null, name(item), ringBadge(item.id, rings)),
        sparkline([...item.counts.keys()], item.counts), h("span.value", null, whole(item.reach))))))),
    compared && h("div.pair", null,
      card("rose", { title: "Who rose", note: moved }, movers(report.rose)), card("fell", { title: "Who fell", note: moved }, movers(report.fell))),
    posts.length > 0 && card("posts", { title: "Top posts", note }, h("div.list", null, rows(posts.map((post) => postRow(post, audience(post)))))),
    tags.length > 0 && card("tags", { title: "Top tags", note }, h("div.list", null, rows(tags.map((tag) => tagRow(tag, audience(tag)))))),
    card("about", { title: "Coordinated accounts", note: rings.rings.length > RINGS && `the ${RINGS} largest rings follow` },
      h("p.summary", null, ringsSummary(rings, report.ignored))),
    rings.rings.slice(0, RINGS).map((ring) => ringCard(ring, rings.names)),
  ];
}

function forecasts() {
  const kind = ahead ? "forecast" : "score";
  return [
    h("h2", null, ahead ? "What was forecast" : "How the model scored them"),
    card("seeds", { title: `The ${kind} at the end`, note: [`gain of the first ${Math.min(LISTED, set.seeds.length)} seeds`, points.length > 1 && `, with moves ${since}`] },
      ahead && h("p.summary", null, `At ${moment(timeOf(set))}, ${count(set.seeds.length, "seed")} were expected to reach `, h("b", null, count(set.spread, "account")),
        ` ${within(ahead)}`, set.range && ` (likely ${between(set.range)})`, "."),
      h("div.list", null, seedList({ ...timeline, set: { ...set, seeds: set.seeds.slice(0, LISTED) } }, rings))),
    points.length > 1 && card("ranks", { title: "The seeds’ ranks over time", note: since }, plot("ranks", (size) => rankChart(timeline, size))),
    card("days", { title: `The ${kind}s through the period`, note: `${count(sets.length, "set")}, with each leading seed’s gain` }, setsTable()),
    card("score", { title: "How they turned out", note: "accounts that each set went on to reach" }, scoreCard(report.rounds, true)),
  ];
}

function guide() {
  /** @param {string} term @param {Child[]} text */
  const entry = (term, ...text) => h("p", null, h("b", null, term), " ", text);
  return h("div.guide", null,
    entry("Reach", "is the different accounts that reshared an account, and those that had its reshared posts from them in turn."),
    entry("Seeds", "are the accounts that together are expected to spread things furthest. They are chosen to reach different people, so a large account is left out if others already cover its resharers."),
    ahead ? entry("Spread", `is the number of different accounts expected to reshare the seeds ${within(ahead)}. The outcome falls in the likely range about 8 times in 10.`)
      : entry("Spread", `is the ${set.model.name} model’s score for the seeds together. It is not a count of accounts.`),
    entry("Gain", "is what one seed adds to those ranked above it. The gains add up to the spread."),
    report.posts.length + report.tags.length > 0 &&
      entry("Carriers", "of a post or a tag are the accounts from whom most others had it."),
    entry("The figures", "describe reshares that happen by themselves. They cannot say what would follow from paying an account, or from removing one."));
}

function draw() {
  show($("main"),
    h("header", null,
      h("h1", null, "Who spread things furthest"),
      h("p", null, `${moment(activity.held_from && activity.partial ? activity.held_from : report.from)} to ${moment(report.to)} UTC`),
      h("p.note", null, "The view “", h("bdi", null, report.view), "”", report.source && [" of ", h("bdi", null, report.source)], `. Made ${moment(report.made_at)} UTC.`)),
    report.missing.map((text) => h("p.missing", null, text)),
    activity.steps > 0 && whatHappened(),
    forecasts(),
    card("how", { title: "How to read this" }, guide()));
  if (measurePlots()) draw();
}

const dialog = /** @type {HTMLDialogElement} */ (h("dialog.card", { id: "panel", "aria-labelledby": "panel-title" }));

/** Opens the post that the link names. */
function drawStory() {
  const story = report.stories.find(({ id }) => id === route().post);
  show(dialog, story && storyPanel(story, report));
  if (story) dialog.showModal();
  else dialog.close();
}

document.body.append(dialog);
assignColours(set.seeds);
draw();
drawStory();
addEventListener("resize", draw);
addEventListener("hashchange", drawStory);
dialog.addEventListener("cancel", () => replace(CLOSED));

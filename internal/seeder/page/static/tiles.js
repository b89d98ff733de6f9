// The row of headline figures.

import { change } from "./cards.js";
import { sparkline } from "./chart.js";
import { h } from "./dom.js";
import { between, compact, count, duration, figure, moment, timeOf, within } from "./format.js";

/** @param {string} title @param {Child} value @param {Child} note @param {Child} [picture] */
export const tile = (title, value, note, picture) =>
  h("div.card.tile", null, h("dt", null, title), h("dd", null, h("strong", null, value), picture), h("dd.note", null, note));

/** @param {Timeline} timeline */
export function tiles({ set, points, earlier }) {
  const { model, range } = set;
  const [time, ...date] = moment(set.as_of ?? set.computed_at).split(", ").reverse();
  return h("dl.tiles", null,
    tile(`Spread of ${count(set.seeds.length, "seed")}`,
      [model.ahead ? count(set.spread, "account") : figure(set.spread), " ",
        change(set.spread, earlier.spread, `in ${duration(timeOf(set) - timeOf(earlier))}`)],
      model.ahead ? `expected to be reached ${within(model.ahead)}` : "a score, and not a count of accounts",
      sparkline(points.map(timeOf), points.map((p) => p.spread))),
    range ? tile("Likely range", between(range), "holds the outcome 8 times in 10")
      : model.ahead ? tile("Likely range", "Not known yet", "too few outcomes so far")
        : tile("Model", model.name, "this set has no forecast or range"),
    tile("Steps", compact(set.steps), `among ${compact(set.accounts)} accounts`),
    tile("Newest step", time, date[0] ?? "today"));
}

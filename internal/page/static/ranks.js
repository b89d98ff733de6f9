// @ts-check
// Rank over time: how the leading seeds came to where they are.

import { blank, chart, scale, timeAxis } from "./chart.js";
import { LEADERS, colour } from "./colours.js";
import { h } from "./dom.js";
import { printable, shorten, timeOf } from "./format.js";
import { link, route } from "./route.js";
import { careers } from "./scene.js";

/** @param {Scene} scene @param {Size} size */
export function rankChart({ set, points, from, to }, size) {
  if (points.length < 2) return blank("The lines begin with the next set.");
  const leaders = set.seeds.slice(0, LEADERS), below = leaders[leaders.length - 1].rank + 1;
  const letters = size.width < 520 ? 13 : 22;
  const labels = leaders.map((seed) => shorten(seed.id, letters));
  const left = 26, right = size.width - 20 - 7.6 * Math.max(...labels.map((label) => label.length));
  const x = scale(from, to, left, right), y = scale(1, below, 10, size.height - 26);
  const past = careers(points), chosen = leaders.find((seed) => seed.id === route().account);

  const lines = leaders.map((seed, i) => {
    const places = (past.get(seed.id) ?? []).map((s, j) => [x(timeOf(points[j])), y(Math.min(s?.rank ?? below, below))]);
    const d = curve(places, y(below));
    return h("svg:a.series", {
      "data-key": seed.id, href: link({ account: seed.id }), tabindex: -1, style: colour(seed.id), class: chosen && chosen !== seed && "faint",
    },
    h("title", null, printable(seed.id)),
    h("path.casing", { d }), h("path.line", { d }),
    h("circle", { cx: right, cy: y(seed.rank), r: 4.5 }),
    h("text", { x: right + 13, y: y(seed.rank) }, labels[i]));
  });
  return chart(size, `The ranks of the first ${leaders.length} seeds over time`,
    h("g.axis", null, leaders.map(({ rank }) => [
      h("line", { x1: left, x2: right, y1: y(rank), y2: y(rank) }),
      h("text.end", { x: left - 10, y: y(rank) }, rank),
    ])),
    timeAxis(from, to, x, size.height - 8),
    h("g.all-series", null, lines.reverse()));
}

/** Eases from each place to the next, and leaves out the time spent on the floor. @param {number[][]} places @param {number} floor */
function curve(places, floor) {
  return places.map(([x, y], i) => {
    const [x0, y0] = places[i - 1] ?? [];
    if (i === 0 || (y === floor && y0 === floor)) return `M${x},${y}`;
    const middle = ((x0 + x) / 2).toFixed(1);
    return `C${middle},${y0} ${middle},${y} ${x},${y}`;
  }).join("");
}

// Rank over time: how the leading seeds came to where they are.

import { blank } from "./cards.js";
import { chart, fit, roundStep, scale, textWidth, timeAxis } from "./chart.js";
import { LEADERS, colour } from "./colours.js";
import { h } from "./dom.js";
import { label, timeOf } from "./format.js";
import { link, route } from "./route.js";

const FONT_SIZE = 13;
const ROOM = 36; // the least width in which lines can cross and still be followed

/** @param {Timeline} timeline @param {Size} size */
export function rankChart({ set, points: all, from, to }, size) {
  if (all.length < 2) return blank("The lines begin with the next set.");
  const leaders = set.seeds.slice(0, LEADERS), below = leaders[leaders.length - 1].rank + 1;
  const labels = leaders.map(label).map((text, _, all) => fit(text, all, Math.min(180, size.width / 3), FONT_SIZE));
  const left = 26, right = size.width - 14 - Math.max(...labels.map((text) => textWidth(text, FONT_SIZE)));
  const x = scale(from, to, left, right), y = scale(1, below, 10, size.height - 26);
  const points = thin(all, roundStep((to - from) / Math.max(10, (right - left) / ROOM)));
  const chosen = leaders.find((seed) => seed.id === route().account);

  const lines = leaders.map((seed, i) => {
    const places = points.map((p) => [x(timeOf(p)), y(Math.min(p.seeds.find((s) => s.id === seed.id)?.rank ?? below, below))]);
    const d = curve(places, y(below)), casing = curve(places.slice(0, -1), y(below)); // the outline stops early, or it would cover other lines' dots
    return h("svg:a.series", {
      "data-key": seed.id, href: link({ account: seed.id }), tabindex: -1, style: colour(seed.id),
      class: chosen ? (chosen === seed ? "bold" : "faint") : i < 3 && "bold",
    },
    h("title", null, label(seed)),
    h("path.casing", { d: casing }), h("path.line", { d }),
    h("circle", { cx: right, cy: y(seed.rank), r: 4.5 }),
    h("text", { x: right + 13, y: y(seed.rank), "font-size": FONT_SIZE }, labels[i]));
  });
  return chart(size, `The ranks of the first ${leaders.length} seeds over time`,
    h("g.axis", null, leaders.map(({ rank }) => [
      h("line", { x1: left, x2: right, y1: y(rank), y2: y(rank) }),
      h("text.end", { x: left - 10, y: y(rank) }, rank),
    ])),
    timeAxis(from, to, x, size.height - 8),
    h("g.all-series", null, lines.reverse()));
}

/** Keeps both ends, and the last point of each round period unless it crowds them. @param {Point[]} points @param {number} step */
function thin(points, step) {
  const times = points.map(timeOf), last = times.length - 1;
  return points.filter((_, i) => i === 0 || i === last ||
    (Math.ceil(times[i] / step) < Math.ceil(times[i + 1] / step) && Math.min(times[i] - times[0], times[last] - times[i]) >= step / 2));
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

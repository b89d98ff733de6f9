// An account's neighbourhood: itself at the centre, its first hop on the inner circle and its second on the outer.

import { section } from "./cards.js";
import { chart, fit, legend, textWidth } from "./chart.js";
import { h } from "./dom.js";
import { count, label } from "./format.js";
import { link } from "./route.js";

const WIDTH = 380, INNER = 64, OUTER = 96, FONT_SIZE = 10.5;

/** @param {Explanation} x @param {Seed[]} seeds */
export function neighbourhood(x, seeds) {
  const reached = new Map(x.reaches.map((r) => [r.id, r])), most = Math.max(...x.reaches.map((r) => r.reach));
  // Sorted by id, an account keeps its side of the circle as the figures move. Each is followed by those it leads to.
  const direct = x.links.filter((l) => l.source === x.id).map((l) => l.target).sort();
  const order = [...new Set(direct.flatMap((id) =>
    [id, ...x.links.filter((l) => l.source === id && !direct.includes(l.target)).map((l) => l.target).sort()]))];
  if (order.length === 0) return null;
  const accounts = order.map((id) => reached.get(id) ?? { id }), labels = accounts.map(label);
  const places = new Map(order.map((id, i) => {
    const turn = (i + 0.5) / order.length, radius = direct.includes(id) ? INNER : OUTER, account = accounts[i];
    const text = fit(labels[i], labels, WIDTH / 2 - radius - 14, FONT_SIZE);
    return [id, { account, text, turn, radius, x: radius * Math.sin(2 * Math.PI * turn), y: -radius * Math.cos(2 * Math.PI * turn) }];
  }));

  const strongest = Math.max(...x.links.map((l) => l.strength));
  const edges = x.links.map(({ source, target, strength }) => {
    const a = places.get(source) ?? { x: 0, y: 0 }, b = places.get(target) ?? a;
    const bend = direct.includes(target) ? 0.2 : 0.45;
    return h(`path.edge.${source === x.id ? "first" : "second"}`, {
      d: `M${a.x},${a.y}Q${bend * (a.x + b.x)},${bend * (a.y + b.y)} ${b.x},${b.y}`, "stroke-width": 0.6 + (2.4 * strength) / strongest,
    });
  });
  const nodes = [...places].map(([id, { account, text, turn, radius }]) => {
    const r = 2.5 + 4.5 * Math.sqrt((reached.get(id)?.reach ?? 0) / most || 0), flip = turn > 0.5, seed = seeds.find((s) => s.id === id);
    return h(`svg:a.node.${radius === INNER ? "first" : "second"}`, {
      "data-key": id, href: link({ account: id }), tabindex: -1, class: seed && "seed", transform: `rotate(${360 * turn + (flip ? 90 : -90)})`,
    },
    h("title", null, label(account), seed && `, rank ${seed.rank}`),
    h("circle", { cx: flip ? -radius : radius, r }),
    h("text", { x: (flip ? -1 : 1) * (radius + 12), class: flip && "end", "font-size": FONT_SIZE }, text));
  });
  const outer = order.length > direct.length, caption = `${count(order.length, "account")} on its strongest paths`;
  const extent = Math.max(...[...places.values()].map(({ radius, text }) => radius + 14 + textWidth(text, FONT_SIZE)));
  const height = Math.min(WIDTH, 40 * Math.ceil(extent / 20)); // in steps, so that the panel seldom shifts
  return section("Neighbourhood", caption,
    chart({ width: WIDTH, height }, caption,
      h("g", { transform: `translate(${WIDTH / 2} ${height / 2})` },
        h("circle.orbit", { r: INNER }), outer && h("circle.orbit", { r: OUTER }), edges, nodes, h("circle.centre", { r: 10 }))),
    legend(["first", "Reshares it"], x.links.length > direct.length && ["second", "Reshares one of those"], seeds.some((s) => places.has(s.id)) && ["seed", "A seed"]));
}

// The section "Communities": the groups that mostly reshare one another, and how far the seeds cover them.

import { download } from "./api.js";
import { accountLinks, card, named, rows } from "./cards.js";
import { chart, legend, plot } from "./chart.js";
import { seriesColour } from "./colours.js";
import { h } from "./dom.js";
import { compact, count, percent, whole } from "./format.js";

const DRAWN = 10, CLEAR = 0.3; // a lower modularity is no clear split

/** Each camp has a colour if the accounts are divided, and else each community. @param {Community} community @param {Communities} report */
const tint = ({ id, camp }, { camps }) => seriesColour(camps.length > 1 ? camp - 1 : id <= DRAWN ? id - 1 : -1);

/** @param {Communities} report @param {string} view @param {Child} age */
export function communitiesSection(report, view, age) {
  const { communities, camps, modularity } = report, account = named(report.names), missed = communities.find((c) => c.id === report.missed);
  /** @param {Event} press */
  const save = (press) => download(press, `graph-${view}.gexf`, "graph", { view, nodes: /** @type {HTMLSelectElement} */ (document.querySelector("#nodes")).value });
  return h("div.communities", { "data-key": "communities" },
    card("map", {
      title: "How the seeds cover them", note: age,
      actions: [h("select", { id: "nodes", "aria-label": "Accounts in the graph" },
        [100, 1000, 10_000, 100_000].map((n) => h("option", { value: n, selected: n === 1000 }, count(n, "account")))),
      h("button", { id: "gexf", onclick: save }, "Download for Gephi")],
    },
    h("p.summary", null, `${count(report.accounts, "account")} fall into ${whole(report.count)} ${report.count === 1 ? "community" : "communities"}`,
      modularity < CLEAR ? ", which are not clearly apart. " : ". ",
      camps.length > 1 && [h("b", null, `They form ${camps.length} camps`), " that seldom reshare each other. "],
      missed ? [h("b", null, `The largest with no seed is number ${missed.id}`), `, with ${count(missed.size, "account")}.`,
        missed.best && [" Its best account is ", accountLinks([account(missed.best.id)]), "."]] : "Every large one has a seed."),
    plot("map", (size) => map(report, size)),
    camps.length > 1 && h("ul.legend.camps", null, camps.map((camp) => h("li", { style: seriesColour(camp.id - 1) },
      `${percent(camp.size / report.accounts)} of accounts, ${count(camp.seeds, "seed")}`))),
    legend(["members", "All members"], ["covered", "Seeds and their resharers"], ["between", "Reshares between them"])),
    card("groups", { title: "The largest communities", note: "share that the seeds cover" },
      h("div.list", { id: "groups", tabindex: 0 }, rows(communities.map((c) => h("li.community", { "data-key": c.id, style: tint(c, report) },
        h("div.row", null, h("span.rank", null, c.id),
          h("span.who", null, count(c.size, "account"), h("span.badge", { class: c === missed && "alert" }, c.seeds.length ? count(c.seeds.length, "seed") : "no seed")),
          h("span.value.gain", { style: `--share: ${c.covered.toFixed(3)}` }, percent(c.covered))),
        h("p.note.names", null, h("span", null, "Led by "), accountLinks(c.leaders.slice(0, 2).map(account))),
        c.best && h("p.note.names", null, h("span", null, "Best to add: "), accountLinks([account(c.best.id)]), h("span", null, ` (${whole(c.best.adds)} more)`))))))));
}

/** Discs round a circle, whose areas are the communities' sizes. @param {Communities} report @param {Size} size */
function map(report, size) {
  const { links } = report, drawn = report.communities.filter((c) => c.id <= DRAWN || c.id === report.missed).sort((a, b) => a.camp - b.camp);
  const roots = drawn.map((c) => Math.sqrt(c.size / report.communities[0].size));
  // Each disc gets an arc as wide as itself, and a least width so that the smallest keep room for a label.
  const arcs = roots.map((root) => Math.max(root, 0.25)), total = arcs.reduce((a, b) => a + b, 0);
  const unit = 0.8 * Math.sin(Math.min(Math.PI / 3, Math.PI / total)); // the largest disc's radius, on a circle of radius 1
  const orbit = (Math.min(size.width, size.height) / 2 - 16) / (1 + unit), wide = Math.min(1.35, (size.width / 2 - 30) / orbit - unit);
  let passed = -arcs.filter((_, i) => drawn[i].camp === drawn[0].camp).reduce((a, b) => a + b) / 2; // puts the first camp on the left
  const discs = drawn.map((c, i) => {
    const angle = (2 * Math.PI * (passed + arcs[i] / 2)) / total, dx = -Math.cos(angle), dy = -Math.sin(angle);
    passed += arcs[i];
    return { c, dx, dy, x: wide * orbit * dx, y: orbit * dy, r: Math.max(3, orbit * unit * roots[i]) };
  });
  // A line's width is set against the steps within a community, so that camps that seldom meet look apart.
  const most = Math.max(...links.map((l) => l.steps));
  const lines = links.map(({ a, b, steps }) => {
    const [p, q] = [a, b].map((id) => discs.find(({ c }) => c.id === id));
    return p && q && p !== q && h("path.edge.between", {
      d: `M${p.x},${p.y}Q${0.25 * (p.x + q.x)},${0.25 * (p.y + q.y)} ${q.x},${q.y}`, "stroke-width": 0.4 + (orbit * unit * steps) / most,
      style: report.camps.length > 1 && p.c.camp === q.c.camp && tint(p.c, report),
    },
    h("title", null, `${count(steps, "reshare")} between ${a} and ${b}`));
  });
  return chart(size, `The ${drawn.length} largest communities, and the reshares between them`,
    h("g", { transform: `translate(${size.width / 2} ${size.height / 2})` }, lines, discs.map(({ c, dx, dy, x, y, r }) =>
      h("g.disc", { style: tint(c, report) },
        h("title", null, `${c.id}: ${compact(c.size)} accounts, ${percent(c.covered)} covered`),
        h("circle.members", { cx: x, cy: y, r }), h("circle", { cx: x, cy: y, r: r * Math.sqrt(c.covered) }),
        h("text.middle", { x: x + (r + 10) * dx, y: y + (r + 10) * dy }, c.id)))));
}

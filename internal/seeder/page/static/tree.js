// How a post travelled: a line for its author and for each main carrier, which branches off where that account took it up.
// Everyone else is a mark on the line of the nearest such account, so a million resharers take no more room than ten.

import { chart, fit, scale, textWidth } from "./chart.js";
import { h } from "./dom.js";
import { DAY, HOUR, MINUTE, SECOND, brief, compact, count, label, moment, sum } from "./format.js";
import { link } from "./route.js";

const LINES = 14, WIDTH = 380, LABEL = 112, RIGHT = 340, BIN = 4, FONT_SIZE = 11;
const CROWDED = 1 / 8; // of the width
const MARKS = [SECOND, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY, 2 * DAY, 7 * DAY, 30 * DAY, 365 * DAY];

/** @param {Story} story @param {(community?: number) => string} tint */
export function treeChart({ tree, carriers, first_at, resharers, depth }, tint) {
  const order = lineOrder(tree), rowHeight = Math.max(22, 72 / order.length), floor = order.length * rowHeight;
  const accounts = order.map((index) => ({ id: tree[index].id ?? "", name: tree[index].name }));
  const labels = accounts.map(label).map((text, _, all) => fit(text, all, LABEL, FONT_SIZE));
  const columns = Math.floor((RIGHT - 10 - Math.max(...labels.map((text) => textWidth(text, FONT_SIZE)))) / BIN), left = RIGHT - columns * BIN;
  /** @param {string} time */
  const age = (time) => Math.max(0, Date.parse(time) - Date.parse(first_at));
  const length = Math.max(SECOND, ...tree.map((node) => age(node.until ?? node.at)));
  const warp = timeScale(medianAge(tree, age), order.map((index) => age(tree[index].at)), length), place = scale(0, 1, left, RIGHT);
  /** @param {number} ms */
  const x = (ms) => place(warp(ms));
  /** @param {number} row */
  const y = (row) => (row + 0.5) * rowHeight;

  const bins = binsOf(tree, order, columns, (time) => (x(age(time)) - left) / BIN);
  const fullest = Math.max(6, ...bins.flat().map((bin) => bin.accounts));
  const lines = order.map((index, row) => {
    const node = tree[index], account = accounts[row], start = x(age(node.at));
    // The tree hangs an account from one source only, so a carrier may reach more than lie under it.
    const downstream = carriers.find((carrier) => carrier.id === node.id)?.reach ?? node.below;
    const marks = bins[row].map((bin, i) => {
      const height = Math.min(4, 1 + 3 * bin.accounts) + (rowHeight - 6) * Math.sqrt(Math.max(0, bin.accounts - 1) / fullest);
      return bin.accounts > 0 && h("rect", { x: left + i * BIN + 0.5, width: BIN - 1, y: y(row) - height / 2, height, rx: 1.5, style: tint(bin.community) });
    });
    const end = Math.max(start, left + BIN * (1 + marks.findLastIndex(Boolean)), ...order.filter((i) => tree[i].parent === index).map((i) => x(age(tree[i].at))));
    return h("svg:a.branch", { "data-key": account.id, href: link({ account: account.id }), tabindex: -1, style: tint(node.community) },
      h("title", null, `${label(account)}, from ${moment(node.at)}: ${count(downstream, "account")} downstream`),
      row > 0 && h("path.fork", { d: `M${start},${y(order.indexOf(node.parent))}V${y(row)}`, class: node.gap && "gap" }),
      h("path.fork", { d: `M${start},${y(row)}H${end}` }), h("circle.hollow", { cx: start, cy: y(row), r: 3 }), marks,
      h("text.end", { x: left - 9, y: y(row) }, labels[row]),
      h("text.end", { x: WIDTH, y: y(row) }, compact(downstream)));
  });
  return chart({ width: WIDTH, height: floor + 40 }, `${count(resharers, "resharer")} over ${brief(length)}, up to ${count(depth, "hop")} from the author`,
    h("g.axis", null, axisMarks(length, x).map((ms) => [
      h("line", { x1: x(ms), x2: x(ms), y1: 0, y2: floor }), h("text.middle", { x: x(ms), y: floor + 10 }, ms ? brief(ms) : "0")]),
    h("text.middle", { x: (left + RIGHT) / 2, y: floor + 26 }, "time since the first reshare"),
    h("text.end", { x: WIDTH, y: floor + 26 }, "reach")),
    lines.reverse()); // the author's marks go on top of the forks that start from them
}

/** The age by which half of the resharers had come. @param {TreeNode[]} tree @param {(time: string) => number} age */
function medianAge(tree, age) {
  let left = sum(tree.map((node) => node.accounts)) / 2;
  for (const node of tree.toSorted((a, b) => age(a.at) - age(b.at))) {
    left -= node.accounts;
    if (left <= 0) return age(node.until ?? node.at);
  }
  return 0;
}

/**
 * Gives an age its share of the width. Forks that the resharers' scale would crowd at the start get an equal say in it.
 * @param {number} median the resharers' age @param {number[]} forks their ages @param {number} length @returns {Scale}
 */
function timeScale(median, forks, length) {
  const byResharers = warpFor(median, length);
  const crowded = forks.filter((ms) => ms > 0 && byResharers(ms) < CROWDED).sort((a, b) => a - b);
  if (crowded.length === 0) return byResharers;
  const byForks = warpFor(crowded[crowded.length >> 1], length);
  return (ms) => (byResharers(ms) + byForks(ms)) / 2;
}

/** Most reshares come early and a few very late, so early time is stretched until the median is in the middle. @param {number} median @param {number} length @returns {Scale} */
function warpFor(median, length) {
  if (4 * median >= length) return (ms) => ms / length;
  const unit = Math.max(SECOND, median ** 2 / (length - 2 * median));
  return (ms) => Math.log1p(ms / unit) / Math.log1p(length / unit);
}

/** Round ages that leave room for their labels. @param {number} length @param {Scale} x */
function axisMarks(length, x) {
  const room = 34, marks = [0];
  for (const ms of MARKS) if (x(ms) - x(marks[marks.length - 1]) >= room && x(length) - x(ms) >= room) marks.push(ms);
  return [...marks, length];
}

/** The nodes that get a line, from top to bottom. A later branch lies nearer its parent, so no fork crosses a line. @param {TreeNode[]} tree */
function lineOrder(tree) {
  const drawn = [...tree.keys()].filter((i) => i > 0 && tree[i].id && tree[i].below > 0).sort((a, b) => tree[b].below - tree[a].below).slice(0, LINES - 1);
  drawn.sort((a, b) => Date.parse(tree[b].at) - Date.parse(tree[a].at));
  /** @param {number} index @returns {number[]} */
  const from = (index) => [index, ...drawn.filter((i) => tree[i].parent === index).flatMap(from)];
  return from(0);
}

/**
 * Counts the accounts that have no line into the bins of the nearest line above them. A group is spread evenly over
 * its bins, with no more marks than it has accounts.
 * @param {TreeNode[]} tree @param {number[]} order @param {number} length of a line, in bins @param {(time: string) => number} binAt
 */
function binsOf(tree, order, length, binAt) {
  const bins = order.map(() => Array.from({ length }, () => ({ accounts: 0, most: 0, community: /** @type {number | undefined} */ (undefined) })));
  /** @type {number[]} */
  const rowOf = [];
  for (const [index, node] of tree.entries()) {
    const own = order.indexOf(index);
    rowOf.push(own < 0 ? rowOf[node.parent] : own);
    if (own >= 0) continue;
    const [first, last] = [node.at, node.until ?? node.at].map((time) => Math.min(length - 1, Math.floor(binAt(time))));
    const marks = Math.min(node.accounts, last - first + 1), each = node.accounts / marks;
    for (let mark = 0; mark < marks; mark++) {
      const bin = bins[rowOf[index]][first + Math.round((mark * (last - first)) / Math.max(1, marks - 1))];
      bin.accounts += each;
      if (each > bin.most) Object.assign(bin, { most: each, community: node.community });
    }
  }
  return bins;
}

// What the charts share: scales, axes and lines.

import { h } from "./dom.js";
import { DAY, HOUR, IS_REPORT, MINUTE, SECOND, compact, count, moment, parseDuration, span, tick, whole } from "./format.js";

/** Maps a..b to start..end. If a is b, that is the end. @param {number} a @param {number} b @param {number} start @param {number} end @returns {Scale} */
export const scale = (a, b, start, end) => (value) =>
  Math.round(10 * (a === b ? end : start + (end - start) * Math.max(0, (value - a) / (b - a)))) / 10;

const STEPS = [
  ...[1, 2, 3, 5, 10, 15, 30].flatMap((n) => [n * SECOND, n * MINUTE]),
  ...[1, 2, 3, 6, 12].map((n) => n * HOUR), ...[1, 2, 3, 7, 14].map((n) => n * DAY),
].sort((a, b) => a - b);

/** The shortest round length of time that is at least ms. @param {number} ms */
export const roundStep = (ms) => STEPS.find((step) => step >= ms) ?? 30 * DAY * Math.ceil(ms / (30 * DAY));

/** Round values from 0 to top, about n of them. @param {number} top @param {number} n */
export function roundValues(top, n) {
  if (!(top > 0)) return [0];
  const unit = 10 ** Math.floor(Math.log10(top / n));
  const step = unit * ([1, 2, 5].find((m) => m * unit >= top / n) ?? 10);
  return Array.from({ length: Math.floor(top / step) + 1 }, (_, i) => i * step);
}

/** @param {Size} size @param {string} label for a screen reader @param {Child[]} content */
export const chart = ({ width, height }, label, ...content) =>
  h("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "figure", "aria-label": label }, content);

/** @param {number[]} values @param {Scale} y @param {number} left @param {number} right */
export const valueAxis = (values, y, left, right) =>
  h("g.axis", null, values.map((value) => [
    h("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    h("text.end", { x: left - 8, y: y(value) }, compact(value)),
  ]));

/** @param {number} from @param {number} to @param {Scale} x @param {number} y */
export function timeAxis(from, to, x, y) {
  const step = roundStep((to - from) / Math.max(2, (x(to) - x(from)) / 90));
  const zone = IS_REPORT ? 0 : new Date(from).getTimezoneOffset() * MINUTE;
  const marks = [];
  for (let t = Math.ceil((from - zone) / step) * step + zone; t <= to; t += step) marks.push(t);
  return h("g.axis", null, marks.map((t) => {
    const edge = x(t) - x(from) < 20 ? "start" : x(to) - x(t) < 20 ? "end" : "middle";
    return h(`text.${edge}`, { x: x(t), y }, tick(t, step));
  }));
}

/** A path through the points that breaks at each gap. A point alone is a dot. @param {(XY | undefined)[]} points */
export const line = (points) => points.map((p, i) => (!p ? "" : points[i - 1] ? `L${p}` : `M${p}h0`)).join("");

/** The region between such a path and a floor. @param {(XY | undefined)[]} points @param {number} floor */
export const area = (points, floor) =>
  points.map((p, i) => (p ? `${points[i - 1] ? "" : `M${p[0]},${floor}`}L${p}${points[i + 1] ? "" : `V${floor}Z`}` : "")).join("");

/** A small line of values from zero up, with no axes. @param {number[]} times @param {(number | undefined)[]} values @param {boolean} [filling] the last has more to come */
export function sparkline(times, values, filling) {
  const x = scale(times[0], times[times.length - 1], 1, 99), y = scale(0, Math.max(...values.map((v) => v ?? 0)) || 1, 23, 2);
  /** @type {(XY | undefined)[]} */
  const points = values.map((value, i) => (value === undefined ? undefined : [x(times[i]), y(value)]));
  const settled = filling ? points.slice(0, -1) : points;
  return h("svg.spark", { viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" },
    h("path.line.floor", { d: "M1,24H99" }), h("path.area", { d: area(settled, 24) }), h("path.line", { d: line(settled) }),
    h("g", { class: filling && "open" }, filling && h("path.line", { d: line(points.slice(-2)) }), h("path.line.tip", { d: line(points.slice(-1)) })));
}

/** Bars of accounts over time, as wide as the panel. @param {Axis} axis @param {number[]} counts @param {string} what they count @param {boolean} filling the last has more to come */
export function barChart(axis, counts, what, filling) {
  const step = parseDuration(axis.step), from = Date.parse(axis.from), to = from + step * counts.length, top = Math.max(...counts);
  const size = { width: 380, height: 100 }, left = 38, floor = size.height - 22, width = (size.width - left) / counts.length;
  const x = scale(from, to, left, size.width), y = scale(0, top, floor, 8);
  return chart(size, `${what} in each ${span(step)}, at most ${whole(top)}`,
    valueAxis(roundValues(top, Math.min(top, 3)), y, left, size.width), timeAxis(from, to, x, size.height - 8),
    counts.map((n, i) => {
      const open = filling && i === counts.length - 1;
      return h("rect", { x: x(from + i * step) + 0.12 * width, width: 0.76 * width, y: y(n), height: floor - y(n), rx: 1, class: open && "open" },
        h("title", null, `${count(n, "account")} from ${moment(from + i * step)}`, open && ", so far"));
    }));
}

/** The key to a chart's marks. @param {([string, Child] | false)[]} entries the class and meaning of each */
export const legend = (...entries) => h("ul.legend", null, entries.map((entry) => entry && h(`li.${entry[0]}`, null, entry[1])));

/** @type {Map<string, Size>} */
const sizes = new Map();

/** A box that the layout sizes, with a chart drawn to fill it. @param {string} id @param {(size: Size) => Child} draw */
export function plot(id, draw) {
  const size = sizes.get(id);
  return h("div.plot", { id }, size?.width ? draw(size) : null);
}

/** Notes the size of each plot, and reports whether any must be drawn again. Units grow with the type, for a wall screen. */
export function measurePlots() {
  const before = JSON.stringify([...sizes]), unit = parseFloat(getComputedStyle(document.body).fontSize) / 14;
  for (const box of document.querySelectorAll(".plot")) sizes.set(box.id, { width: box.clientWidth / unit, height: box.clientHeight / unit });
  return JSON.stringify([...sizes]) !== before;
}

const canvas = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
const segmenter = new Intl.Segmenter(), FONT = getComputedStyle(document.body).fontFamily;

/** The width of a label in bold type. @param {string} text @param {number} fontSize */
export function textWidth(text, fontSize) {
  canvas.font = `600 ${fontSize}px ${FONT}`;
  return canvas.measureText(text).width;
}

/**
 * Shortens a label to a width. It keeps the start, and also the place where the label first differs from all the others in its chart.
 * @param {string} text @param {string[]} all @param {number} width @param {number} fontSize
 */
export function fit(text, all, width, fontSize) {
  const letters = Array.from(segmenter.segment(text), (s) => s.segment), others = all.filter((other) => other !== text);
  /** @param {number} from @param {number} n */
  const part = (from, n) => letters.slice(from, from + n).join("");
  const shared = 1 + letters.findLastIndex((_, i) => others.some((other) => other.startsWith(part(0, i + 1))));
  for (let n = Math.min(letters.length - 1, 40); n > 0 && textWidth(text, fontSize) > width; n--) {
    const head = n >> 1, rest = n - head, last = letters.length - rest, from = Math.min(shared - (rest >> 1), last);
    text = shared < n ? `${part(0, n)}…` : `${part(0, head)}…${part(from, rest)}${from < last ? "…" : ""}`;
  }
  return text;
}

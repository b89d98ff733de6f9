// How past sets turned out: the accounts that each reached, beside its forecast and the reach of the accounts with most resharers.

import { blank } from "./cards.js";
import { chart, legend, plot, roundValues, scale, valueAxis } from "./chart.js";
import { h } from "./dom.js";
import { between, moment, sum, whole } from "./format.js";

const NARROWEST = 9, WIDEST = 40; // the width of a round

/** Where an outcome fell, against its range in whole accounts. @param {Round} round */
const outcome = ({ seeds, range }) =>
  !range ? "no range" : seeds < Math.round(range.low) ? "below" : seeds > Math.round(range.high) ? "above" : "within";

/** @param {Round[]} rounds @param {boolean} past whether later rounds have been left out */
export function scoreCard(rounds, past) {
  const finished = rounds.filter((r) => !r.open), forecasts = finished.filter((r) => r.expected !== undefined);
  if (!rounds.some((r) => r.seeds > 0 || !r.open)) {
    return blank(past ? "No outcome is on record from before that time." : "Seeds are scored on the steps that come after them.");
  }
  return [
    h("p.summary", null, forecasts.length > 0 && [record(forecasts), " ", lastForecast(forecasts[forecasts.length - 1]), " "],
      againstCounting(finished.length ? finished : rounds)),
    plot("score", (size) => roundsChart(rounds, size)),
    legend(["reached", "Reached"], finished.length < rounds.length && ["reached.open", "Still open"],
      rounds.some((r) => r.expected) && ["expected", "Forecast"], rounds.some((r) => r.range) && ["likely", "Range"]),
    figures(rounds),
  ];
}

/** Counts every finished forecast. One that had no range did not fall in it. @param {Round[]} forecasts */
function record(forecasts) {
  const held = forecasts.filter((r) => outcome(r) === "within").length, bare = forecasts.filter((r) => !r.range).length;
  const errors = forecasts.map((r) => Math.abs(Math.log(Math.max(1, r.expected ?? 0) / Math.max(1, r.seeds)))).sort((a, b) => a - b).map(Math.exp);
  const median = (errors[(errors.length - 1) >> 1] + errors[errors.length >> 1]) / 2;
  return [h("b", null, `${held} of ${forecasts.length}`), " fell in the likely range", bare > 0 && ` (${bare} had none)`,
    ", and the typical one was off by ", h("b", null, `${median.toFixed(2)}×`), "."];
}

/** @param {Round} round */
const lastForecast = (round) => [
  `The last, of ${moment(round.from)}, expected ${whole(round.expected ?? 0)}; the seeds reached `, h("b", null, whole(round.seeds)),
  round.range && `, ${outcome(round)} its range of ${between(round.range)}`, "."];

/** Compares the seeds with the accounts that had most distinct resharers of late, in the rounds that have both. @param {Round[]} all */
function againstCounting(all) {
  const rounds = all.filter((r) => r.resharers !== undefined);
  const reached = sum(rounds.map((r) => r.seeds)), rival = sum(rounds.map((r) => r.resharers ?? 0));
  return rival > 0 && ["In all they reached ", h("b", null, `${(reached / rival).toFixed(2)}×`), " as many as the accounts with most resharers",
    rounds[0].open ? ", so far." : "."];
}

/** @param {Round[]} rounds */
const figures = (rounds) => h("details.figures", null, h("summary", null, "Figures"),
  h("table", null,
    h("tr", null, ["From", "Forecast", "Range", "Reached", "Most resharers"].map((title) => h("th", null, title))),
    rounds.toReversed().map((r) => h("tr", null, h("td", null, moment(r.from)),
      h("td", null, r.expected !== undefined && whole(r.expected)), h("td", null, r.range ? between(r.range) : "none"),
      h("td", null, whole(r.seeds), r.open && " so far"), h("td", null, r.resharers !== undefined && whole(r.resharers))))));

/** @param {Round[]} all @param {Size} size */
function roundsChart(all, size) {
  const left = 38, floor = size.height - 18, rounds = all.slice(-Math.floor((size.width - left) / NARROWEST));
  const width = Math.min(WIDEST, (size.width - left) / rounds.length);
  // A wide range may run off the top, so that it cannot flatten the bars.
  const tallest = Math.max(...rounds.flatMap((r) => [r.seeds, r.expected ?? 0]));
  const top = Math.min(1.5 * tallest, Math.max(tallest, ...rounds.map((r) => r.range?.high ?? 0))), y = scale(0, top || 1, floor, 6);
  return chart(size, "The accounts that each past set reached, beside its forecast",
    valueAxis(roundValues(top, 3), y, left, size.width),
    h("text", { x: left, y: size.height - 6 }, `since ${moment(rounds[0].from)}`),
    rounds.map(({ from, open, seeds, expected, range }, i) => {
      const x = left + width * (i + 0.5);
      return h("g", null,
        h("title", null, `From ${moment(from)}: reached ${whole(seeds)}`, open && " so far",
          expected !== undefined && `; forecast ${whole(expected)}`, range && ` (${between(range)})`),
        h("rect.reached", { x: x - 0.35 * width, width: 0.7 * width, y: y(seeds), height: floor - y(seeds), rx: 1.5, class: open && "open" }),
        range && h("line.likely", { x1: x, x2: x, y1: y(Math.min(top, range.low)), y2: y(Math.min(top, range.high)) }),
        expected !== undefined && h("circle.expected", { cx: x, cy: y(expected), r: 2.75 }));
    }));
}

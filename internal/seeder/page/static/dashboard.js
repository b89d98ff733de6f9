// The section "Seeds": the set, how it came about, and how past sets turned out.

import { download } from "./api.js";
import { blank, card, growth } from "./cards.js";
import { plot } from "./chart.js";
import { curveChart, halfOfSpread } from "./curve.js";
import { h } from "./dom.js";
import { SECOND, count, duration, parseDuration, printable, span, timeOf, within } from "./format.js";
import { rankChart } from "./ranks.js";
import { Resource } from "./resource.js";
import { pastQuery, pastTime } from "./route.js";
import { scoreCard } from "./score.js";
import { risingList, seedList } from "./seeds.js";
import { tiles } from "./tiles.js";
import { rise, riseHeads } from "./trends.js";

/** @type {Resource<Risers>} */
const risers = new Resource("rising", "The rising accounts");
/** @type {Resource<Score>} */
const scores = new Resource("scores", "The forecasts’ outcomes");

/** @param {Timeline} timeline @param {Stream} live @param {Trends | string} [trends] now, or why they are not known @param {Rings} [rings] now */
export function dashboard(timeline, live, trends, rings) {
  const { set, points, earlier, afterBreak } = timeline, { view } = live;
  const recent = set !== earlier && `the last ${span(timeOf(set) - timeOf(earlier))}`;
  // The present knows every account that is rising. The history knows only the seeds.
  const past = pastTime() !== "";
  const grown = past && recent ? risers.get({ view }, { clock: "steps", from: earlier.as_of ?? "", to: set.as_of ?? "", limit: 5 }) : undefined;
  const unmatched = past ? [] : (live.settings?.pin ?? []).filter((id) => !set.seeds.some((seed) => seed.id === id));
  const score = scores.get({ view }, {}, live.every(3 * SECOND));
  const rounds = score?.rounds.filter((round) => !past || (!round.open && Date.parse(round.to) <= timeOf(set)));
  /** @param {string} format @param {string} text @param {string} title */
  const save = (format, text, title) => h("button", {
    id: format, title, onclick: (press) => download(press, `seeds-${view}.${format}`, "seeds", { view, ...pastQuery(), format }),
  }, text);
  return h("div.dashboard", null,
    tiles(timeline),
    card("seeds", {
      title: "Seeds",
      note: [set.model.ahead ? `Gain: the accounts that each adds ${within(set.model.ahead)}.` : "Gain: what each adds to the spread.",
        recent && h("br"), recent && `Moves are over ${recent}.`],
      actions: [
        save("xlsx", "Workbook for spreadsheets", "Download these seeds, with long ids and accents kept whole"),
        save("csv", "CSV for scripts", "A spreadsheet rounds long ids in a CSV, so give it the workbook")],
    },
    unmatched.length > 0 && h("p.summary.unknown", null, "No recent step has the pinned ids ",
      unmatched.map((id, i) => [i > 0 && ", ", h("bdi.name.bad", null, printable(id))]), "."),
    h("div.list", { id: "seeds" }, seedList(timeline, rings))),
    card("ranks", { title: "Rank over time", note: afterBreak ? "since the settings changed" : points.length > 1 && `over ${duration(timeline.to - timeline.from)}` },
      plot("ranks", (size) => rankChart(timeline, size))),
    card("curve", { title: "Spread by seeds", note: `half comes from ${count(halfOfSpread(set), "seed")}` },
      plot("curve", (size) => curveChart(set, size))),
    card("score", { title: "Forecast and outcome", note: score?.window && `${duration(parseDuration(score.window))} ahead` },
      rounds ? scoreCard(rounds, past) : blank(scores.excuse)),
    past ? card("rising", { title: "Rising fastest", note: recent && `gain over ${recent}` },
      risingList(grown?.rising, set, (seed) => h("span.value", null, growth(seed.growth))))
      : risingNow(trends, set));
}

/** @param {Trends | string | undefined} trends @param {SeedSet} set */
function risingNow(trends, set) {
  if (typeof trends !== "object") return card("rising", { title: "Rising fastest" }, blank(trends));
  const { accounts } = trends.rising;
  return card("rising", { title: "Rising fastest", note: `in the last ${span(parseDuration(trends.window))}` },
    accounts.length > 0 && riseHeads(), risingList(accounts, set, rise));
}

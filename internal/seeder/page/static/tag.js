// The tag panel: the seeds among the steps that have one tag.

import { accountRow, blank, hashtag, name, rows, section } from "./cards.js";
import { h } from "./dom.js";
import { SECOND, count, figure, moment, timeOf, within } from "./format.js";
import { panel } from "./panel.js";
import { Resource } from "./resource.js";
import { route, stepsTime } from "./route.js";
import { starButton } from "./stars.js";

/** @type {Resource<SeedSet>} */
const tagSet = new Resource("seeds", "The tag’s seeds");

/** @param {Timeline} timeline @param {Stream} live */
export function tagPanel(timeline, live) {
  const { tag } = route(), as_of = stepsTime(timeline.set);
  const set = tagSet.get({ view: live.view, tag, as_of }, as_of ? { nearest: "true" } : {}, as_of || live.every(5 * SECOND)), ahead = within(set?.model.ahead);
  const none = as_of ? "The seeder holds no step of that time with this tag." : "No recent step of this view has this tag.";
  return panel(hashtag(tag), starButton({ entry: tag.replace(/^#?/, "#"), title: hashtag(tag) }),
    !set?.seeds.length ? blank(set || tagSet.missing ? none : tagSet.excuse) : [
      h("p.verdict", null, count(set.steps, "step"), ` with this tag, up to ${moment(timeOf(set))}. `,
        ahead && ["Its seeds are expected to reach ", h("b", null, count(set.spread, "account")), ` with it ${ahead}.`]),
      section("Seeds for this tag", "gain", rows(set.seeds.map((seed) =>
        accountRow(seed, h("span.rank", null, seed.rank), h("span.who", null, name(seed)), h("span.value", null, figure(seed.gain)))))),
    ]);
}

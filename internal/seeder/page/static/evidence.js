// Why to believe an account's figure: what its gain is made of, who reshares it, and what for.

import { postLink, rows, section, tagName } from "./cards.js";
import { barChart } from "./chart.js";
import { colour } from "./colours.js";
import { h } from "./dom.js";
import { count, figure, moment, parseDuration, share, span, whole } from "./format.js";
import { SUSPECT } from "./rings.js";
import { link } from "./route.js";

/** What to call each part of a forecast, and what it counts. Resharers fade, so the times are rough. @param {SeedSet} set @returns {Record<string, string[]>} */
function partWords({ model }) {
  const ahead = parseDuration(model.ahead ?? ""), halfLife = parseDuration(model.half_life);
  /** @param {number} length */
  const over = (length) => (length > 0 ? `in about the last ${span(length)}` : "at any time");
  return {
    "latest resharers": ["Burst", `who reshared it ${over(ahead / 16)}`],
    "recent resharers": ["Steady audience", `who reshared it ${over(halfLife)}`],
    "track record": ["Track record", `who reshared it ${over(4 * halfLife)}`],
    "returning resharers": ["Regulars", "who reshared it more than once"],
    "own activity": ["Own activity", "how many accounts it has reshared"],
  };
}

/** The named parts of a gain. What other seeds already cover is a part below zero. @param {Explanation} x @param {SeedSet} set */
export function gainParts({ id, parts, gain, set: explained }, set) {
  const most = Math.max(...parts.map((part) => Math.abs(part.gain))), shown = parts.filter((part) => Math.abs(part.gain) > most / 1000);
  const words = partWords(set), note = [figure(gain), explained?.as_of && ` at ${moment(explained.as_of)}`];
  return shown.length > 0 && section("What its gain is made of", note, rows(shown.map((part) => {
    const [title, meaning] = words[part.name] ?? [part.name.replace(/^./, (first) => first.toUpperCase())];
    return h("li.row.part", { "data-key": part.name, style: part.gain < 0 ? "--colour: var(--plain)" : colour(id) },
      h("span.what", null, title, h("span.note", null, meaning)),
      h("span.bar", { style: `--share: ${(Math.abs(part.gain) / most).toFixed(3)}` }),
      h("span.value", null, part.gain < 0 && "−", figure(Math.abs(part.gain))));
  })));
}

/** @param {Explanation} x @param {SeedSet} set */
export function resharers({ id, audience, history, support }, { model }) {
  if (!history?.counts.some((n) => n > 0)) return null;
  const halfLife = parseDuration(model.half_life);
  return section("Its resharers", halfLife > 0 && `${whole(audience)} in the last ${span(halfLife)}`,
    h("div", { style: colour(id) }, barChart(history, history.counts, "Accounts that reshared it", true)),
    h("p.note.support", null, `Of its ${count(support.resharers, "resharer")} in all, `, h("b", null, share(support.only_here)), " are seen nowhere else, and ",
      support.ring ? h("a", { href: link({ section: "rings" }), class: support.ring >= SUSPECT && "bad" }, `${share(support.ring)} are in a ring`) : "none is in a known ring", "."));
}

/** @param {Explanation} x */
export const topPosts = ({ posts }) =>
  posts.length > 0 && section("Its top posts", "accounts that reshared each", rows(posts.slice(0, 5).map((post) =>
    h("li", { "data-key": post.id }, postLink(post, h("span.value", null, whole(post.audience)))))));

/** @param {Explanation} x */
export const topTags = ({ tags }) =>
  tags.length > 0 && section("Its tags", null, h("p.chips", null, tags.slice(0, 8).map((tag) =>
    h("a.button", { "data-key": tag.id, href: link({ tag: tag.id }) }, tagName(tag), h("b", null, whole(tag.audience))))));

// The section "Trends": the posts and tags that are taking off, and who carries them.

import { accountLinks, blank, card, growth, postLink, rows, tagName } from "./cards.js";
import { sparkline } from "./chart.js";
import { h } from "./dom.js";
import { IS_REPORT, between, estimate, moment, parseDuration, span, whole, within } from "./format.js";
import { link, route } from "./route.js";

/** @param {Trends} trends */
export function trendsSection({ posts, tags, rising, ahead, window, as_of }) {
  // The lists are worked out less often than a post's own panel, so they give their time.
  const time = as_of && moment(as_of);
  const most = `accounts expected ${within(ahead) ?? "next"}, as of ${time}`, lately = `in the last ${span(parseDuration(window))}, against their own past`;
  /** @param {Trend} item */
  const expected = (item) => h("span.value.stack.forecast", null, estimate(item.expected), item.range && h("small", null, between(item.range)));
  /** @param {string} key @param {string} title @param {Child[]} items */
  const top = (key, title, items) => card(key, { title, note: most }, h("div.list", { id: key }, rows(items)));
  /** @param {string} key @param {string} title @param {Child[]} items @param {string} none */
  const risen = (key, title, items, none) =>
    card(key, { title, note: lately }, items.length ? [riseHeads(), h("div.list", { id: key }, rows(items))] : blank(none));
  if (posts.length + tags.length === 0) return h("div.notice", null, h("h2", null, "No posts or tags"), h("p", null, "No recent step of this view names its post, as a cascade, or has a tag."));
  return h("div.trends", { "data-key": "trends" },
    posts.length > 0 && [
      top("posts", "Top posts", posts.map((post) => postRow(post, expected(post)))),
      risen("rising-posts", "Rising posts", rising.posts.map((post) => postRow(post, rise(post))), "No post is rising.")],
    tags.length > 0 && [
      top("tags", "Top tags", tags.map((tag) => tagRow(tag, expected(tag)))),
      risen("rising-tags", "Rising tags", rising.tags.map((tag) => tagRow(tag, rise(tag))), "No tag is rising.")]);
}

/** Names the figures that [rise] gives. */
export const riseHeads = () => h("p.note.heads", null, h("span", null, "Resharers"),
  h("abbr", { title: "How unlikely that many resharers are at its usual pace. It orders the list." }, "Surprise"));

/** @param {Trend} item */
export const rise = (item) => [
  h("span.value.stack.pace", null, whole(item.latest), h("small.up", null, item.new ? "new" : growth(item.growth))),
  h("span.value.surprise", null, estimate(item.surprise))];

/** @param {Trend} post @param {Child} value */
export function postRow(post, value) {
  const author = post.author && [h("span", null, "By "), accountLinks([{ id: post.author, name: post.author_name }])];
  return trendRow(post, postLink(post, history(post), value), author);
}

/** A row that opens the tag's seeds. @param {Trend} tag @param {Child} value */
export const tagRow = (tag, value) => trendRow(tag,
  h("a.row", { href: link({ tag: tag.id }), "aria-current": tag.id === route().tag && "true" }, h("span.who", null, tagName(tag)), history(tag), value));

/** @param {Trend} item */
const history = ({ counts }) => sparkline([...counts.keys()], counts, !IS_REPORT);

/** @param {Trend} item @param {Child} row @param {Child} [author] */
function trendRow(item, row, author) {
  const carriers = item.carriers.filter((carrier) => carrier.id !== item.author).slice(0, author ? 1 : 3);
  return h("li.trend", { "data-key": item.id }, row,
    h("p.note.names", null, author, carriers.length > 0 && [h("span", null, author ? " · carried by " : "Carried by "), accountLinks(carriers)]));
}

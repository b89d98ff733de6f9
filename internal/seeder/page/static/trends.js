// The section "Trends": the posts and tags that are taking off, and who carries them.

import { accountLinks, blank, card, growth, name, postAddress, postLabel, rows } from "./cards.js";
import { sparkline } from "./chart.js";
import { h } from "./dom.js";
import { estimate, printable, whole, within } from "./format.js";
import { link, route } from "./route.js";

/** @param {Trends} trends @param {Links} links */
export function trendsSection({ posts, tags, rising, ahead }, links) {
  const most = `accounts expected ${within(ahead) ?? "next"}`, against = "against their own past";
  /** @param {Trend} item */
  const expected = (item) => h("span.value", { title: `${whole(item.audience)} have reshared it lately` }, estimate(item.expected ?? 0));
  /** @param {Trend} item */
  const rise = (item) => h("span.value.up", { title: `${estimate(item.expected ?? 0)} ${most}` }, growth(item.growth ?? 1));
  /** @param {string} key @param {string} title @param {string} note @param {Child[]} items @param {string} none */
  const list = (key, title, note, items, none) => card(key, { title, note }, items.length ? h("div.list", { id: key }, rows(items)) : blank(none));
  if (posts.length + tags.length === 0) return h("div.notice", null, h("h2", null, "No posts or tags"), h("p", null, "No recent step of this view names its post, as a cascade, or has a tag."));
  return h("div.trends", { "data-key": "trends" },
    posts.length > 0 && [
      list("posts", "Top posts", most, posts.map((post) => postRow(post, links, expected(post))), ""),
      list("rising-posts", "Rising posts", against, rising.posts.map((post) => postRow(post, links, rise(post))), "No post is rising.")],
    tags.length > 0 && [
      list("tags", "Top tags", most, tags.map((tag) => tagRow(tag, expected(tag))), ""),
      list("rising-tags", "Rising tags", against, rising.tags.map((tag) => tagRow(tag, rise(tag))), "No tag is rising.")]);
}

/** A row that leads to the post on its platform, or else to its author. @param {Trend} post @param {Links} links @param {Child} value */
export function postRow(post, links, value) {
  const { id } = post, author = post.author && { id: post.author, name: post.author_name }, href = postAddress(links, id, post.author);
  const target = href ? { href, target: "_blank", rel: "noopener noreferrer" } : { href: author && link({ account: author.id }) };
  return trendRow(post, target, [author && name(author), h("bdi.name", { title: printable(id), class: author && "note" }, postLabel(id)), href && h("span.note", null, "↗")], value);
}

/** A row that opens the tag's seeds. @param {Trend} tag @param {Child} value */
export const tagRow = (tag, value) =>
  trendRow(tag, { href: link({ tag: tag.id, account: "" }), "aria-current": tag.id === route().tag && "true" }, h("bdi.name", null, hashtag(tag.id)), value);

/** @param {string} tag */
export const hashtag = (tag) => printable(tag).replace(/^#?/, "#");

/** @param {Trend} item @param {Attributes} target @param {Child} title @param {Child} value */
function trendRow({ id, counts, carriers: all, author }, target, title, value) {
  const carriers = all.filter((carrier) => carrier.id !== author);
  return h("li.trend", { "data-key": id },
    h("a.row", target, h("span.who", null, title), sparkline([...counts.keys()], counts), value),
    h("p.note.names", null, carriers.length > 0 && [h("span", null, "Carried by "), accountLinks(carriers.slice(0, 3))]));
}

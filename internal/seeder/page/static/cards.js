// The building blocks of the page and the report: cards, lists and their rows.

import { colour } from "./colours.js";
import { h } from "./dom.js";
import { label, percent, printable } from "./format.js";
import { redraw } from "./redraw.js";
import { link, route } from "./route.js";

/**
 * @param {string} key its class, and its place in a grid
 * @param {{title: string, note?: Child, actions?: Child}} header
 * @param {Child[]} content
 */
export const card = (key, { title, note, actions }, ...content) =>
  h(`section.card.${key}`, { "data-key": key, "aria-label": title },
    h("header", null, h("h2", null, title), actions && h("div.actions", null, actions), h("p", null, note)), content);

/** A part of a card or of the panel. @param {string} title @param {Child} note @param {Child[]} content */
export const section = (title, note, ...content) =>
  h("section", { "data-key": title }, h("header", null, h("h3", null, title), h("p", null, note)), content);

/** Says why there is nothing to draw. @param {Child} text */
export const blank = (text) => h("p.blank", null, text);

/** An account's name, isolated so that right-to-left text cannot reorder what stands beside it. @param {Account} account */
export const name = (account) => h("bdi.name", { title: printable(account.id) }, label(account));

/** Finds accounts in an answer's table of handles. @param {Record<string, string>} names @returns {(id: string) => Account} */
export const named = (names) => (id) => ({ id, name: Object.hasOwn(names, id) ? names[id] : undefined });

/** Names in running text, each of which opens its account. @param {Account[]} accounts */
export const accountLinks = (accounts) => accounts.map((account) => h("a.account", { "data-key": account.id, href: link({ account: account.id }) }, name(account)));

/** @param {Child[]} items */
export const rows = (items) => h("ol.rows", null, items);

/** Makes a list that grows a hundred rows at a time, as a thousand would keep a phone busy. */
export function pages() {
  const MORE = 100;
  let listed = MORE;
  const showMore = () => {
    listed += MORE;
    redraw();
  };
  /** @template T @param {T[]} items @param {(shown: T[]) => Child} draw */
  return (items, draw) => [draw(items.slice(0, listed)), items.length > listed && h("button.more", { onclick: showMore }, "Show more")];
}

/** A row that opens an account. @param {Account} account @param {Child[]} cells */
export const accountRow = ({ id }, ...cells) =>
  h("li", { "data-key": id, style: colour(id) },
    h("a.row", { href: link({ account: id }), "aria-current": id === route().account && "true" }, cells));

/** A factor by which something grew. @param {number} factor */
export const growth = (factor) => (factor < 2 ? `+${percent(factor - 1)}` : `×${factor.toFixed(factor < 10 ? 1 : 0)}`);

/** How a figure has moved, if it has. @param {number} now @param {number} before @param {string} [title] */
export function change(now, before, title) {
  const by = now / before - 1;
  return before > 0 && Math.abs(by) >= 0.005 && h(`small.${by > 0 ? "up" : "down"}`, { title }, by > 0 ? growth(1 + by) : `−${percent(-by)}`);
}

/** Fills in a template such as --profile-url. @param {string | undefined} template @param {Record<string, string>} values */
export const address = (template, values) =>
  template?.replace(/\{(\w+)\}/g, (all, key) => (key in values ? encodeURIComponent(values[key]).replaceAll("%3A", ":").replaceAll("%40", "@") : all));

/** What a post is called: by the part of its id that tells it from its author's others. @param {string} id */
export const postLabel = (id) => printable(lastPart(id)).replace(/^(?!post)/i, "post ");

/** What a post says, on one line. Its direction is its own, and it cannot reorder what stands beside it. @param {string} text */
export const postText = (text) => h("bdi.text", null, text.replace(/[\s\p{Cc}]+/gu, " ").replace(/[\u202a-\u202e\u2066-\u2069]/g, ""));

/** A post by its text, or else by its id. @param {Post} post */
export const postName = ({ id, text }) => (text ? postText(text) : h("bdi.name", { title: printable(id) }, postLabel(id)));

/** A row that opens a post. @param {Post} post @param {Child[]} cells */
export const postLink = (post, ...cells) =>
  h("a.row", { href: link({ post: post.id }), "aria-current": post.id === route().post && "true" }, h("span.who", null, postName(post)), cells);

/** @param {string} tag */
export const hashtag = (tag) => printable(tag).replace(/^#?/, "#");

/** A tag in its commonest spelling. @param {Account} tag */
export const tagName = ({ id, name }) => h("bdi.name", null, hashtag(name || id));

/** @param {string} id */
const lastPart = (id) => id.match(/[^/]+(?=\/*$)/)?.[0] ?? id;

/** A Bluesky post's id names its author, who may not be the account that it was reshared from. @param {Links} links @param {string} id @param {string} [source] */
export const postAddress = ({ post_url }, id, source = "") =>
  address(post_url, { id, key: lastPart(id), author: id.match(/^at:\/\/([^/]+)/)?.[1] ?? source });

/** A link to the platform. @param {string | undefined} href @param {string} text */
export const outside = (href, text) => href && h("a.button.outside", { href, target: "_blank", rel: "noopener noreferrer" }, text, " ↗");

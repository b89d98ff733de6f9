// The accounts and tags that the reader has starred. Only this browser keeps them.

import { h } from "./dom.js";
import { redraw } from "./redraw.js";

const KEY = `bellwether-stars ${location.pathname}`; // one proxy may serve several seeders
const MOST_STARS = 200; // so that they fit in a link

/** Reads a list in a link or in storage. Like the API's `of`, it is a line of CSV. @param {string | null} text */
export const entriesOf = (text) => Array.from((text ?? "").matchAll(/"((?:[^"]|"")*)"|[^,]+/g), ([plain, quoted]) => quoted?.replaceAll('""', '"') ?? plain);

/** @param {string[]} entries */
export const listOf = (entries) => entries.map((entry) => (/[",\n]/.test(entry) ? `"${entry.replaceAll('"', '""')}"` : entry)).join(",");

export const stars = () => entriesOf(localStorage.getItem(KEY));

/** @param {string[]} entries */
export function setStars(entries) {
  const distinct = [...new Set(entries)];
  if (distinct.length > MOST_STARS) return alert(`A browser keeps up to ${MOST_STARS} stars. Put a longer list in a view’s watch setting.`);
  localStorage.setItem(KEY, listOf(distinct));
  redraw();
}

/** @param {string} a @param {string} b */
const same = (a, b) => a.replace(/^@/, "").toLowerCase() === b.replace(/^@/, "").toLowerCase();

/** @param {{entry: string, title: string, handle?: string}} item its entry is an account's id, or # and a tag */
export function starButton({ entry, title, handle }) {
  // A star that was typed in may be a handle, or a tag in another letter case.
  const others = stars().filter((other) => other !== entry && !(entry.startsWith("#") ? same(other, entry) : handle && same(other, handle)));
  const starred = others.length < stars().length;
  return h("button.icon.star", {
    "aria-label": `Star ${title}`, "aria-pressed": String(starred), title: starred ? "Take the star off" : "Star it, to follow it under Watchlist",
    onclick: () => setStars(starred ? others : [...others, entry]),
  }, h("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, h("path", { d: "M10 2.5l2.3 5 5.4.6-4 3.7 1.1 5.4-4.8-2.7-4.8 2.7 1.1-5.4-4-3.7 5.4-.6z" })));
}

addEventListener("storage", redraw);

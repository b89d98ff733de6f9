// The side panel, and where the focus goes as it opens and closes.

import { $, h, show } from "./dom.js";
import { CLOSED, link, route } from "./route.js";

const subject = () => Object.entries(route()).filter(([part, value]) => part in CLOSED && value).join();
export const isOpen = () => subject() !== "";

/** @param {string} title @param {Child} action @param {Child[]} content */
export const panel = (title, action, ...content) => [
  h("header", null,
    h("h2", { id: "panel-title" }, h("bdi", null, title)), action,
    h("a.button.icon", { href: link(CLOSED), "aria-label": "Close", title: "Close (Esc)" }, "×")),
  h("div.body", { "data-key": subject() }, content),
];

let shown = "";
/** @type {Element | null} */
let opener = null;

/** @param {Child} content of the panel, or nothing to close it */
export function showPanel(content) {
  const aside = $("panel"), next = content ? subject() : "", focused = document.activeElement;
  aside.hidden = !next;
  show(aside, content);
  // On a narrow screen the panel covers the page, and the focus must not go under it.
  const covers = next !== "" && getComputedStyle(aside).position === "fixed";
  for (const part of document.querySelectorAll("body > :not(#content), main")) part.toggleAttribute("inert", covers);
  if (next === shown) return;
  if (next) {
    if (!aside.contains(focused)) opener = focused;
    aside.scrollTop = 0;
    aside.focus({ preventScroll: true });
  } else if (opener instanceof HTMLElement && focused?.id !== "search") {
    opener.focus({ preventScroll: true });
  }
  shown = next;
}

// The search box, a combobox that opens an account, a tag or a post.

import { name, postName, tagName } from "./cards.js";
import { $, h, show } from "./dom.js";
import { redraw } from "./redraw.js";
import { Resource } from "./resource.js";
import { go } from "./route.js";

const input = /** @type {HTMLInputElement} */ ($("search")), list = $("matches");
/** @type {Resource<Found>} */
const results = new Resource("search");
/** @type {{opens: Partial<Route>, content: Child}[]} */
let matches = [];
let active = 0;
let entered = false; // Enter was pressed, and waits for the results of what is typed
/** @type {EventTarget | null} */
let cameFrom = null;

/** @param {string} view */
export function showSearch(view) {
  const q = input.value.trim(), open = q !== "" && document.activeElement === input;
  const found = open ? results.get({ view, q }, { limit: 6 }) : undefined;
  matches = [
    ...(found?.accounts ?? []).map((a) => ({ opens: { account: a.id }, content: [name(a), a.rank && h("span.badge", null, `rank ${a.rank}`)] })),
    ...(found?.tags ?? []).map((tag) => ({ opens: { tag: tag.id }, content: [tagName(tag), h("span.badge", null, "tag")] })),
    ...(found?.posts ?? []).map((post) => ({ opens: { post: post.id }, content: [postName(post), h("span.badge", null, "post")] })),
  ];
  if (q.startsWith("#")) matches.sort((a, b) => Number("tag" in b.opens) - Number("tag" in a.opens));
  if (entered && matches[active]) return leave(matches[active].opens);
  list.hidden = !open;
  input.ariaExpanded = String(open);
  input.setAttribute("aria-activedescendant", matches.length ? `match-${active}` : "");
  show(list, matches.length
    ? matches.map((m, i) => h("li", { id: `match-${i}`, role: "option", "aria-selected": String(i === active), onclick: () => leave(m.opens) }, m.content))
    : h("li.note", null, found ? "No account, tag or post in this view matches." : results.excuse));
}

/** Empties the box and gives the focus back. @param {Partial<Route>} [chosen] what to open */
function leave(chosen) {
  input.value = "";
  entered = false;
  (cameFrom instanceof HTMLElement && cameFrom.checkVisibility() ? cameFrom : $("main")).focus({ preventScroll: true });
  if (chosen) go(chosen);
}

input.addEventListener("input", () => {
  active = 0;
  entered = false;
  redraw();
});
input.addEventListener("focus", (event) => {
  cameFrom = event.relatedTarget;
  entered = false;
  redraw();
});
input.addEventListener("blur", redraw);
input.addEventListener("keydown", (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return; // the key belongs to an input method, as for Chinese
  if (by) active = (active + by + matches.length) % matches.length || 0;
  else if (event.key === "Enter") entered = true;
  else if (event.key === "Escape") leave();
  else return;
  event.preventDefault();
  list.children[active]?.scrollIntoView({ block: "nearest" });
  redraw();
});
list.addEventListener("mousedown", (event) => event.preventDefault()); // or the blur would close the list before the click

// The search box, a combobox that opens an account.

import { name } from "./cards.js";
import { $, h, show } from "./dom.js";
import { redraw } from "./redraw.js";
import { Resource } from "./resource.js";
import { go } from "./route.js";

const input = /** @type {HTMLInputElement} */ ($("search")), list = $("matches");
/** @type {Resource<{accounts: Match[]}>} */
const results = new Resource("search");
/** @type {Match[]} */
let matches = [];
let active = 0;
let entered = false; // Enter was pressed, and waits for the results of what is typed
/** @type {EventTarget | null} */
let cameFrom = null;

/** @param {string} view */
export function showSearch(view) {
  const q = input.value.trim(), open = q !== "" && document.activeElement === input;
  const found = open ? results.get({ view, q }) : undefined;
  matches = found?.accounts ?? [];
  if (entered && matches[active]) return leave(matches[active]);
  list.hidden = !open;
  input.ariaExpanded = String(open);
  input.setAttribute("aria-activedescendant", matches.length ? `match-${active}` : "");
  show(list, matches.length
    ? matches.map((m, i) => h("li", { id: `match-${i}`, role: "option", "aria-selected": String(i === active), onclick: () => leave(m) },
      name(m), m.rank && h("span.badge", null, `rank ${m.rank}`)))
    : h("li.note", null, found ? "No account in this view matches." : results.excuse));
}

/** Empties the box and gives the focus back. @param {Match} [chosen] the account to open */
function leave(chosen) {
  input.value = "";
  entered = false;
  (cameFrom instanceof HTMLElement && cameFrom.checkVisibility() ? cameFrom : $("main")).focus({ preventScroll: true });
  if (chosen) go({ account: chosen.id });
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
  redraw();
});
list.addEventListener("mousedown", (event) => event.preventDefault()); // or the blur would close the list before the click

// Keyboard shortcuts. Everything can also be reached with Tab.

import { $ } from "./dom.js";
import { isOpen } from "./panel.js";
import { CLOSED, NOW, go, pastTime } from "./route.js";

/** Pauses the page when the keyboard reaches a list, or the row would move away and take the focus out of sight. @param {Stream} live */
export function pauseOnRow(live) {
  if (!pastTime() && document.activeElement?.matches("main .rows a")) live.pause(true);
}

/** Moves the focus along the list that it is in, or else along the seeds. @param {number} by @param {Stream} live */
function step(by, live) {
  const rows = [...(document.activeElement?.closest(".rows") ?? $("main")).querySelectorAll("a")].filter((a) => a.matches(".row"));
  const here = rows.findIndex((row) => row === document.activeElement);
  const from = here < 0 ? rows.findIndex((row) => row.ariaCurrent) : here;
  rows[from < 0 ? 0 : from + by]?.focus();
  pauseOnRow(live);
}

/** Undoes one thing: the panel, a pause or a past time. @param {Stream} live */
function back(live) {
  if (isOpen()) go(CLOSED);
  else if (live.paused) live.pause(false);
  else go(NOW);
}

/** @param {KeyboardEvent} event @param {Stream} live */
export function onKey(event, live) {
  const { key } = event, target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input:not(#slider)")) return;
  if (key === "/") $("search").focus();
  else if (key === "j" || (key === "ArrowDown" && target.matches(".row"))) step(1, live);
  else if (key === "k" || (key === "ArrowUp" && target.matches(".row"))) step(-1, live);
  else if (key === "p") live.pause(!live.paused);
  else if (key === "t") $("slider").focus();
  else if (key === "Escape") back(live);
  else if (/^[1-9]$/.test(key)) $("views").querySelectorAll("a")[Number(key) - 1]?.click();
  else return;
  event.preventDefault();
}

// The time bar: the period, the slider and the date field. The slider's right end is the present.

import { download } from "./api.js";
import { $, h, show } from "./dom.js";
import { MINUTE, moment, timeOf, wholeSecond, zone } from "./format.js";
import { NOW, link, pastTime, replace, route } from "./route.js";
import { RANGES, historySpan, pastSet, period } from "./timeline.js";

const slider = /** @type {HTMLInputElement} */ ($("slider")), field = /** @type {HTMLInputElement} */ ($("date")), END = Number(slider.max);
let from = 0, to = 0;
let slid = ""; // the time that the slider last chose

slider.addEventListener("input", () => {
  const share = slider.valueAsNumber / END;
  slid = share < 1 ? new Date(from + share * (to - from)).toISOString() : "";
  replace({ ...NOW, as_of: slid });
});

field.addEventListener("change", () => {
  // A year that is half typed is not valid.
  if (field.validity.valid) replace({ ...NOW, as_of: field.value && new Date(field.value).toISOString() });
});

/** Makes a link that came from the slider name the very set that it led to, so that the link keeps its meaning. */
export function pinSliderTime() {
  const exact = pastSet.current && pastSet.value?.as_of;
  if (!exact || !slid || pastTime() !== slid || exact === slid) return;
  slid = exact;
  replace({ as_of: exact });
}

/** @param {Stream} live */
export function showTimeBar(live) {
  const past = pastTime(), history = historySpan(), [range, length] = period(live);
  const now = timeOf(live.set) || history?.to || Date.now(), asked = route().as_of;
  const time = wholeSecond(asked || pastSet.value?.as_of || live.set?.as_of || "") || now;
  // The scale holds still while the slider is in use, or the thumb would creep.
  if (!past || past !== slid || document.activeElement !== slider) {
    from = Math.max(history?.from ?? now, Math.min(time, now - length));
    to = now;
    slider.valueAsNumber = past ? Math.max(0, Math.min(END - 1, (END * (time - from)) / (to - from) || 0)) : END;
  }
  if (document.activeElement !== field) field.value = local(time);
  slider.ariaValueText = past ? moment(time) : "Now";
  slider.style.setProperty("--share", String(slider.valueAsNumber / END));
  show($("ranges"), [...RANGES.keys()].map((name) => h("a", { href: link({ range: name }), "aria-current": name === range && "true" }, name)));
  show($("earliest"), moment(from));
  show($("zone"), zone(time));
  // The period ends at the time that was asked for, not at its set's, so that the command gives the same report.
  const name = `report-${live.view}-${range}-to-${local(time).slice(0, 16).replace(":", "")}.html`;
  $("report").onclick = (press) => download(press, name, "report",
    { view: live.view, from: new Date(Math.max(0, time - length)).toISOString(), to: past ? new Date(time).toISOString() : "" });
}

/** A time in the reader's zone, as the date field writes it. @param {number} time */
const local = (time) => new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 19);

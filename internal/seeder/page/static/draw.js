// Draws the whole page from what is known.

import { accountPanel } from "./account.js";
import { hasToken } from "./api.js";
import { measurePlots } from "./chart.js";
import { assignColours } from "./colours.js";
import { $, h, show } from "./dom.js";
import { showPanel } from "./panel.js";
import { postPanel } from "./post.js";
import { redraw } from "./redraw.js";
import { dropUnused } from "./resource.js";
import { CLOSED, NOW, SECTIONS, link, pastTime, route } from "./route.js";
import { showSearch } from "./search.js";
import { currentSection } from "./sections.js";
import { pinSliderTime, showTimeBar } from "./slider.js";
import { conditions, details, notice, source } from "./status.js";
import { tagPanel } from "./tag.js";
import { historySpan, loadTimeline, pastSet } from "./timeline.js";

/** @param {Stream} live */
export function draw(live) {
  const focused = document.activeElement, locked = live.connection === "locked";
  const timeline = loadTimeline(live), full = timeline?.set.seeds.length ? timeline : undefined;
  pinSliderTime();
  if (full) assignColours(full.set.seeds);
  drawLogin(locked);
  showSearch(live.view);
  showPanel(full && currentPanel(full, live));
  show($("main"), full ? currentSection(full, live) : !locked && notice(live, timeline?.set));
  dropUnused();
  drawMasthead(live, timeline?.set);
  $("main").ariaBusy = String(pastTime() !== "" && !pastSet.current && !pastSet.error);
  $("time").hidden = route().section !== "" || !live.views || !(full || pastTime() || historySpan());
  show($("source"), source(live.status));
  if (live.views) showTimeBar(live);
  if (measurePlots()) redraw();
  // If what had the focus has gone, the keyboard goes on from the content and not from the top of the page.
  if (focused !== document.body && document.activeElement === document.body) $("main").focus({ preventScroll: true });
}

/** @param {Timeline} timeline @param {Stream} live */
function currentPanel(timeline, live) {
  const { account, post, tag } = route();
  if (post) return postPanel(timeline, live);
  if (account) return accountPanel(timeline, live);
  return tag && tagPanel(timeline, live);
}

/** @param {Stream} live @param {SeedSet | undefined} shown */
function drawMasthead(live, shown) {
  const all = conditions(live, shown), [{ kind, label }] = all;
  document.body.dataset.state = kind;
  document.title = [kind !== "live" && label, live.view, "Bellwether"].filter(Boolean).join(" · ");
  show($("sections"), live.views && [...SECTIONS].map(([section, title]) =>
    h("a", { href: link({ ...CLOSED, ...NOW, section }), "aria-current": section === route().section && "page" }, title)));
  show($("views"), live.views?.views.map(({ name, tags }) =>
    h("a", { "data-key": name, href: link({ ...CLOSED, view: name }), title: tags?.join(", "), "aria-current": name === live.view && "page" }, name)));
  $("finder").hidden = !live.views;
  $("sign-out").hidden = !live.views || !hasToken();
  $("pause").hidden = !live.set?.seeds.length || pastTime() !== "";
  $("pause").ariaPressed = String(live.paused);
  show($("state"), all.map((c) => h("span.pill", { "data-state": c.kind }, c.label)));
  show($("banner"), all.map((c) => c.banner &&
    h("div", { "data-key": c.label, "data-state": c.kind }, h("p", null, h("strong", null, c.label), " ", c.banner), details(c.details))));
}

/** @param {boolean} locked */
function drawLogin(locked) {
  const appears = locked && $("login").hidden;
  $("login").hidden = !locked;
  $("refused").hidden = !hasToken();
  if (appears) $("token").focus();
}

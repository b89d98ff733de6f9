// The section "Watchlist": some accounts and tags beside their own past, with any of them drawn together.

import { blank, card, hashtag, name, pages, rows, tagName } from "./cards.js";
import { chart, line, plot, roundValues, scale, sparkline, timeAxis, valueAxis } from "./chart.js";
import { seriesColour } from "./colours.js";
import { $, copyButton, h } from "./dom.js";
import { SECOND, count, label, moment, parseDuration, printable, span, whole } from "./format.js";
import { Resource } from "./resource.js";
import { link, replace, route } from "./route.js";
import { entriesOf, listOf, setStars, starButton, stars } from "./stars.js";

const PERIODS = ["10s", "20s", "1m", "10m", "1h", "6h", "24h", "3d", "7d", "30d", "90d"];
const DRAWN = 3, NAMED = 20; // the items that are drawn until the reader chooses, and the unknown entries that are named

/** @type {Resource<Activity>} */
const activity = new Resource("activity", "The watchlist");
const page = pages();

/** An item as a list names it. @param {Item} item */
const entryOf = ({ kind, id }) => (kind === "tag" ? `#${id}` : id);
/** @param {Item} item */
const titleOf = (item) => (item.kind === "tag" ? hashtag(item.name || item.id) : label(item));
/** @param {Item} item */
const changeOf = ({ resharers, before }) => resharers - before.resharers;

/** @param {SeedSet} set @param {Stream} live */
export function watchlistSection({ model }, live) {
  const watched = live.settings?.watched ?? 0, { of } = route();
  const list = of ? "link" : route().list || (watched || stars().length === 0 ? "view" : "stars");
  const entries = list === "stars" ? stars() : entriesOf(of), empty = list === "stars" && entries.length === 0;
  const periods = periodsOf(model), usual = periods.findLast((p) => parseDuration(p) <= parseDuration(model.half_life)) ?? periods[0];
  const period = periods.find((p) => p === route().period) ?? usual;
  const answer = empty ? undefined
    : activity.get({ view: live.view, from: period, of: listOf(entries) }, {}, live.every((watched > 200 ? 30 : 5) * SECOND));
  const compared = !answer?.before.partial;
  const items = (answer?.items ?? []).toSorted((a, b) => (compared && Math.abs(changeOf(b)) - Math.abs(changeOf(a))) || b.resharers - a.resharers);
  const ticked = route().drawn ? entriesOf(route().drawn) : items.slice(0, DRAWN).map(entryOf);
  const drawn = ticked.flatMap((entry) => items.find((item) => entryOf(item) === entry) ?? []);
  const lately = `the ${span(parseDuration(period))}`;
  /** @param {string} key @param {string} title */
  const tab = (key, title) => h("a", { href: link({ list: key, of: "", drawn: "" }), "aria-current": key === list && "true" }, title);

  return h("div.watchlist", { "data-key": "watchlist" },
    card("items", {
      title: "Watchlist", note: answer && summary(answer, list === "view" && !watched, lately),
      actions: h("nav", { "aria-label": "Lists" }, tab("view", watched ? "The view’s" : "Leaders"), tab("stars", "My stars"),
        of && h("a", { href: link({}), "aria-current": "true" }, "Shared")),
    },
    tools(list, entries), unknown(answer?.unknown ?? [], list === "stars"),
    empty ? blank("No stars yet. Star an account or a tag in its panel, or add some above.") : !answer ? blank(activity.excuse) : [
      h("p.note.heads", null, h("span", null, "Resharers"), compared && h("span", null, "Change")),
      h("div.list", { id: "items" }, page(items, (shown) => rows(shown.map((item) => itemRow(item, drawn, compared)))))]),
    card("together", {
      title: "Drawn together", note: answer && `new resharers in each ${span(parseDuration(answer.history.step))}`,
      actions: h("nav", { "aria-label": "Period" }, periods.map((p) => h("a", { href: link({ period: p }), "aria-current": p === period && "true" }, p))),
    },
    answer && drawn.length > 0 ? [
      plot("together", (size) => linesChart(drawn, answer.history, size)),
      h("ul.legend", null, drawn.map((item, i) => h("li", { style: seriesColour(i) }, h("bdi.name", null, titleOf(item)))))]
      : blank("Tick some items to draw them.")));
}

/** The periods that fit twice in the horizon, as each is set beside the one before. @param {SeedSet["model"]} model */
const periodsOf = ({ horizon }) => PERIODS.filter((p, i) => i === 0 || !(2 * parseDuration(p) > parseDuration(horizon))).slice(-5);

/** @param {Activity} answer @param {boolean} leaders the view has no list @param {string} lately */
const summary = ({ items, together, to, before }, leaders, lately) => [
  leaders && "This view has no watch setting, so these are its leading accounts. ",
  `In ${lately} up to ${moment(to)}, ${items.length === 1 ? "this" : `these ${whole(items.length)}`} reached `, h("b", null, count(together, "account")),
  before.partial ? ". Not all of the period before is held, so no change is given." : ". The largest changes from the period before come first."];

/** @param {string} list @param {string[]} entries */
function tools(list, entries) {
  if (list === "link") {
    return h("div.tools", null, h("button", { id: "keep", onclick: () => setStars([...stars(), ...entries]) }, "Add all to my stars"));
  }
  /** @param {Event} event */
  const add = (event) => {
    const field = /** @type {HTMLInputElement} */ ($("add"));
    event.preventDefault();
    setStars([...stars(), ...field.value.split(/,|\s(?=[@#])/).map((entry) => entry.trim()).filter(Boolean)]);
    field.value = "";
  };
  const shared = new URL(`#${new URLSearchParams({ view: route().view, section: "watchlist", of: listOf(entries) })}`.replace("view=&", ""), location.href).href;
  return list === "stars" && h("form.tools", null,
    h("input", { id: "add", placeholder: "ada, @bo.example, #kites", "aria-label": "Accounts and tags to star", autocomplete: "off" }),
    h("button", { onclick: add }, "Add"),
    entries.length > 0 && (copyButton(shared, "Copy a link to them") ?? h("a.button", { href: shared }, "Open as a link")));
}

/** Names the entries that match nothing. @param {string[]} entries @param {boolean} starred */
const unknown = (entries, starred) => entries.length > 0 && h("p.summary.unknown", null, "No step that is held matches ",
  entries.slice(0, NAMED).map((entry, i) => [i > 0 && ", ", h("bdi.name.bad", null, printable(entry))]),
  entries.length > NAMED && ` and ${whole(entries.length - NAMED)} more`, ". ",
  starred && h("button", { onclick: () => setStars(stars().filter((entry) => !entries.includes(entry))) }, "Remove"));

/** @param {Item} item @param {Item[]} drawn @param {boolean} compared with the period before */
function itemRow(item, drawn, compared) {
  const entry = entryOf(item), title = titleOf(item), place = drawn.indexOf(item), change = changeOf(item), tag = item.kind === "tag";
  // A lone comma stands for none, since an empty choice means the first few.
  const toggle = () => replace({ drawn: listOf((place < 0 ? [...drawn, item] : drawn.toSpliced(place, 1)).map(entryOf)) || "," });
  return h("li.item", { "data-key": entry, style: seriesColour(place) },
    h("button.tick", { role: "checkbox", "aria-checked": String(place >= 0), "aria-label": `Draw ${title}`, onclick: toggle }),
    h("a.row", { href: link(tag ? { tag: item.id } : { account: item.id }), "aria-current": item.id === route()[item.kind] && "true" },
      h("span.stack.title", null, tag ? tagName(item) : name(item),
        !tag && h("small", null, `reached ${whole(item.reach)}`, compared && `, was ${whole(item.before.reach)}`)),
      sparkline([...item.counts.keys()], item.counts),
      h("span.value.stack", null, whole(item.resharers), compared && h("small", null, `was ${whole(item.before.resharers)}`)),
      compared && h("span.value.change", { class: change > 0 ? "up" : change < 0 && "down" }, change > 0 ? "+" : change < 0 && "−", whole(Math.abs(change)))),
    starButton({ entry, title, handle: item.name }));
}

/** @param {Item[]} items @param {Axis} axis @param {Size} size */
function linesChart(items, axis, size) {
  const step = parseDuration(axis.step), from = Date.parse(axis.from), to = from + step * items[0].counts.length;
  const top = Math.max(1, ...items.map((item) => Math.max(...item.counts))), left = 38;
  const x = scale(from, to, left, size.width), y = scale(0, top, size.height - 24, 8);
  return chart(size, `The resharers of ${items.map(titleOf).join(", ")} over time`,
    valueAxis(roundValues(top, Math.min(top, 5)), y, left, size.width), timeAxis(from, to, x, size.height - 8),
    items.map((item, i) => h("path.line", { style: seriesColour(i), d: line(item.counts.map((n, bucket) => [x(from + (bucket + 0.5) * step), y(n)])) },
      h("title", null, titleOf(item)))));
}

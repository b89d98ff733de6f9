// What is shown is in the URL's fragment: every state can be linked to, and no id reaches a proxy's log by the link.

import { IS_REPORT } from "./format.js";

/** The change of route that leads back to the present. */
export const NOW = { as_of: "", at: "" };

/** The change of route that closes the panel. */
export const CLOSED = { account: "", tag: "", post: "" };

export const SECTIONS = new Map([["", "Seeds"], ["trends", "Trends"], ["watchlist", "Watchlist"], ["rings", "Rings"], ["communities", "Communities"]]);

/** @returns {Route} */
export function route() {
  const params = new URLSearchParams(location.hash.slice(1));
  /** @param {string} name */
  const text = (name) => params.get(name) ?? "";
  const section = SECTIONS.has(text("section")) ? text("section") : "";
  /** Only the seeds have a past. @param {string} name */
  const time = (name) => (section ? "" : readTime(text(name)));
  return {
    view: text("view"), section, tag: text("tag"), account: text("account"), post: text("post"),
    as_of: time("as_of"), at: time("at"), range: text("range"),
    list: text("list"), of: text("of"), drawn: text("drawn"), period: text("period"),
  };
}

/** Gives a link's time in RFC 3339. Like the API, it takes Unix time, and a time with no zone as UTC. @param {string} text */
function readTime(text) {
  if (/^\d{9,19}(\.\d+)?$/.test(text)) {
    const [digits, fraction = ""] = text.split("."), seconds = digits.length % 3 === 0 ? 9 : 10; // the rest is in ms, µs or ns
    const rest = digits.slice(seconds) + fraction;
    return new Date(1000 * Number(digits.slice(0, seconds))).toISOString().replace(".000", rest && `.${rest}`);
  }
  const [, date, minute, second = ":00", zone = "Z"] = text.match(/^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:[\d.]+)?(Z|[-+ ]\d\d:?\d\d)?$/) ?? [];
  // A fragment reads the + of an offset as a space.
  return date ? `${date}T${minute}${second}${zone.replace(" ", "+").replace(/(\d\d)(\d\d)/, "$1:$2")}` : text;
}

/** The past time that the link asks for, or "". */
export const pastTime = () => route().as_of || route().at;

/** The query that chooses that time's set. In a gap between steps it takes the last one, which the banner then dates. @returns {Query} */
export function pastQuery() {
  const { as_of, at } = route();
  return as_of ? { as_of, nearest: "true" } : { at };
}

/** The past time up to which a panel counts steps, or "". The set shown may be older than the link's time. @param {SeedSet} shown */
export const stepsTime = (shown) => route().as_of || (route().at && (shown.as_of ?? ""));

/** The panel has one subject, so naming one drops the last. @param {Partial<Route>} changes */
function fragment(changes) {
  const opens = Object.keys(CLOSED).some((subject) => subject in changes);
  const parts = Object.entries({ ...route(), ...(opens && CLOSED), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts).toString().replaceAll("%3A", ":").replaceAll("%2C", ",") || "live"}`; // a bare # would scroll to the top
}

/** Returns the link to this page with some parts changed. A report can open only its posts. @param {Partial<Route>} changes */
export const link = (changes) => (!IS_REPORT || "post" in changes) && fragment(changes);

/** @param {Partial<Route>} changes */
export const go = (changes) => location.assign(fragment(changes));

/** Like go, but leaves no entry in the browser's history. @param {Partial<Route>} changes */
export const replace = (changes) => location.replace(fragment(changes));

// Loads the set that is shown and the history that leads up to it. All times are by the steps' own clock.

import { roundStep } from "./chart.js";
import { DAY, HOUR, MINUTE, parseDuration, timeOf } from "./format.js";
import { Resource } from "./resource.js";
import { pastQuery, pastTime, route } from "./route.js";
import { comparable } from "./seeds.js";

const POINTS = 40;
const RECENT = 8; // moves are measured over this many points

export const RANGES = new Map([["10m", 10 * MINUTE], ["1h", HOUR], ["6h", 6 * HOUR], ["24h", DAY], ["7d", 7 * DAY], ["90d", 90 * DAY], ["all", Infinity]]);

/** @type {Resource<SeedSet>} */
export const pastSet = new Resource("seeds");
/** @type {Resource<SetHistory>} */
const history = new Resource("history", "The history");

/** When the history begins and ends, if that is known. The 1 makes up for the microseconds that parsing drops. */
export function historySpan() {
  const { oldest, newest = "" } = history.value ?? {};
  return oldest ? { from: Date.parse(oldest) + 1, to: Date.parse(newest) + 1 } : undefined;
}

/**
 * The name and length of the period shown: the link's, or else enough for a half-life. A replay and a view with only a past show it all.
 * @param {Stream} live
 */
export function period({ set, status }) {
  const all = [...RANGES], enough = status?.source?.file || !set?.seeds.length ? Infinity : parseDuration(set.model.half_life) || DAY;
  return all.find(([name]) => name === route().range) ?? all.find(([, length]) => length >= enough) ?? all[0];
}

/** @param {Stream} live @returns {Timeline | undefined} */
export function loadTimeline(live) {
  const { view, set: latest } = live;
  // A seeder that waits for its first set may have a history. Any other is about to send a set, or has none to give.
  if (!latest && (!live.status?.stale || live.connection === "missing")) return undefined;
  const set = pastTime() ? pastSet.get({ view }, pastQuery()) : latest;
  const to = timeOf(set ?? latest) || 0, from = Math.min(to, Math.max(to - period(live)[1], historySpan()?.from ?? to));
  // Sampling at round times picks the same sets on each update, so the lines keep their shape.
  const step = roundStep((to - from) / POINTS), last = Math.floor(to / step) * step;
  const first = Math.floor(from / step) * step;
  const sampled = history.get({ view }, { clock: "steps", from: iso(first), to: iso(last), points: 1 + (last - first) / step });
  if (!set) return undefined;
  // The set that stood as the period began is drawn at its start, unless it dates from long before.
  const earliest = from - (to - from) / 4;
  const all = [...(sampled?.points ?? []).filter((p) => earliest <= timeOf(p) && timeOf(p) < to && p.seeds.length), set], points = comparable(all);
  const earlier = points[Math.max(0, points.length - 1 - RECENT)];
  return { set, points, from: Math.max(from, timeOf(points[0])), to, earlier, afterBreak: points.length < all.length };
}

/** @param {number} time */
const iso = (time) => new Date(time).toISOString();

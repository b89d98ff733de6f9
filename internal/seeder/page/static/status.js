// Says whether what is shown can be trusted as current, and what to do when there is nothing to show.

import { h } from "./dom.js";
import { SECOND, compact, count, duration, instant, moment, percent, timeOf, whole } from "./format.js";
import { overdue } from "./resource.js";
import { NOW, link, pastTime } from "./route.js";
import { historySpan, pastSet } from "./timeline.js";

const BEHIND = 100_000; // records of lag that are more than a moment's work
const QUIET = 60 * SECOND;

/** Why the sets are stale, by the status's cause. @type {Record<string, string>} */
const CAUSES = {
  starting: "The seeder is starting.",
  loading: "The seeder is loading the stored steps.",
  catching_up: "The seeder is catching up with the steps that it had before.",
  no_ingester: "The seeder cannot reach ingest, the service that stores the steps.",
  no_owner: "Part of the topic is not being read.",
  no_kafka: "Kafka cannot be reached.",
  mismatch: "The ingest services disagree about their settings.",
};

/** @type {Record<string, string>} */
const WARNINGS = { late_steps: "Late steps", clock_jump: "Steps expired", history: "History", publish: "Publishing", trends: "Trends", alerts: "Alerts" };

/** Returns the gravest fault, and whether the page is paused or past. @param {Stream} live @param {SeedSet | undefined} shown @returns {Condition[]} */
export function conditions(live, shown) {
  const input = inputCondition(live), faults = [input, ...warnings(live)].filter((c) => c.banner);
  const still = pastTime() && (live.set || shown) ? pastCondition(live.set, shown) : live.paused && { kind: "past", label: "Paused" };
  const state = still || (input.kind === "waiting" && input);
  if (faults.length === 0) return [still || input];
  // One outage sets off several warnings, so they are folded under it.
  const [first, ...rest] = faults, outage = ["lost", "stale"].includes(first.kind);
  const fault = {
    ...first,
    banner: outage ? first.banner : faults.map((c) => [c.banner, " "]),
    details: [first.details, ...rest.flatMap((c) => [outage && c.banner, c.details])].filter(Boolean).join("\n"),
  };
  return state ? [fault, state] : [fault];
}

/** @param {Stream} live @returns {Condition[]} */
function warnings({ connection, status }) {
  if (connection !== "open") return [];
  return [
    ...overdue().map(({ title, answeredAt, error }) => ({
      kind: "warning", label: "Not updating", banner: `${title} could not be updated since ${moment(answeredAt)}.`, details: error?.message,
    })),
    ...(status?.warnings ?? []).map((w) => ({ kind: "warning", label: WARNINGS[w.kind] ?? "Warning", banner: w.message, details: w.detail })),
  ];
}

/** @param {Stream} live @returns {Condition} */
function inputCondition(live) {
  const { connection, status, set } = live;
  const age = set?.as_of && ` The latest seeds count steps up to ${moment(set.as_of)}.`;
  if (connection === "lost") return { kind: "lost", label: "Disconnected", banner: ["The seeder does not answer. Trying again.", age] };
  if (connection === "locked") return { kind: "waiting", label: "Locked" };
  if (connection !== "open" || !status || !set) return { kind: "waiting", label: "Waiting" };
  if (status.stale) return { kind: "stale", label: "Stale", banner: [CAUSES[status.cause ?? ""] ?? "New steps are not reaching the seeder.", age], details: status.reason };
  if (status.lag > BEHIND) return { kind: "behind", label: "Catching up", banner: `${whole(status.lag)} records have yet to be read.` };
  if (set.partial) return { kind: "behind", label: "Partial", banner: "Some older steps are missing, so gains may be too low.", details: `Partitions ${set.partial.join(", ")}` };
  if (status.source?.done) return { kind: "waiting", label: "Replay ended" };
  if (!status.counted_at) return { kind: "waiting", label: "No new steps" };
  const quiet = live.now() - Date.parse(status.counted_at);
  return quiet > QUIET ? { kind: "waiting", label: `No new steps for ${duration(quiet)}` } : { kind: "live", label: "Live" };
}

/** Names the time of the set that is shown, which may not be the time asked for. @param {SeedSet | undefined} latest @param {SeedSet | undefined} shown */
function pastCondition(latest, shown) {
  const asked = pastTime(), other = shown?.nearest && instant(shown.as_of ?? "") !== instant(asked);
  const caveat = !pastSet.current ? pastSet.error && `Those of ${instant(asked)} could not be loaded. `
    : other && (timeOf(shown) >= timeOf(latest) ? `There is no later set, so none for ${instant(asked)}. ` : `It is the nearest set kept before ${instant(asked)}. `);
  return {
    kind: "past", label: "Past",
    banner: [shown?.as_of && [`The seeds as of ${instant(shown.as_of)}. `, caveat], h("a", { href: link(NOW) }, "Back to now")],
  };
}

/** Says where the steps come from, if that is not a live platform. @param {Status | undefined} status */
export function source(status) {
  const { synthetic, file, speed = 1, sent = 0, total = 1, done } = status?.source ?? {}, share = done ? 1 : Math.min(0.99, sent / total);
  if (synthetic) return h("p.source", { title: "These accounts were generated. They are not people." }, "Synthetic data");
  return file && h("p.source", null, h("bdi.name", null, file), h("progress", { value: share, "aria-label": "Replayed" }),
    h("span", null, percent(share), !done && ` at ${compact(speed)}× speed`));
}

/** Folds away the words that only an operator needs. @param {string | undefined} text */
export const details = (text) => text && h("details", null, h("summary", null, "Details"), h("code", null, text));

/**
 * What stands in place of a section when there are no seeds.
 * @param {Stream} live
 * @param {SeedSet | undefined} set
 * @returns {Child}
 */
export function notice(live, set) {
  /** @param {string} title @param {Child} text @param {Child[]} more */
  const say = (title, text, ...more) => h("div.notice", { id: "notice" }, h("h2", null, title), h("p", null, text), more);
  if (live.connection === "missing") return say("No such view", `This seeder has no view named “${live.view}”. Choose one above.`);
  if (pastTime() && (set || pastSet.missing)) return say("No seeds at that time", "The history has no set with seeds for it.");
  if (pastTime() && pastSet.error) return say("That time cannot be shown", pastSet.excuse);
  if (live.connection === "lost" && !set) return say("Nothing to show yet", "The seeds appear when the seeder is back.");
  // Made-up steps are not offered here: they would move the clock on, and an older file would then be too late to count.
  const commands = [h("pre", null, "bellwether send reshares.csv"),
    h("p", null, "To look around first, ", h("code", null, "bellwether demo --listen 127.0.0.1:8090"), " runs apart from this seeder.")];
  const history = historySpan();
  if (!set) {
    return !live.set && live.status?.stale && say("Waiting for the steps",
      ["The seeder takes them from ", h("code", null, "ingest"), ", which must be running, and whose topic must exist. Sending steps creates it:"],
      commands, details(live.status.reason), history && h("p", null, `This view has a history from ${moment(history.from)}. Choose a time below.`));
  }
  if (set.steps > 0) return say("No seeds", `This view has ${count(set.steps, "step")}, but no account that it may choose reaches another.`);
  const tags = live.settings?.tags;
  if (history) {
    return say("No recent steps", `This view has none within the horizon, but it has a history from ${moment(history.from)}. Choose a time below.`);
  }
  if (tags) return say("No steps in this view yet", ["It counts only steps tagged ", h("b", null, tags.join(" or ")), ". Seeds appear as soon as one arrives."]);
  return say("No steps yet", "Seeds appear here as soon as reshares reach the topic. Send a file:", commands);
}

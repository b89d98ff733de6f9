// The section "Rings": groups of accounts that reshare the same posts together, far more often than chance.

import { accountLinks, accountRow, card, name, named, postLink, rows, section } from "./cards.js";
import { copyButton, h } from "./dom.js";
import { IS_REPORT, SECOND, compact, count, duration, moment, parseDuration, share, whole } from "./format.js";

const MEMBERS = IS_REPORT ? 40 : 300; // the most that are named
export const SUSPECT = 0.25; // a share of resharers in rings that is worth a warning

/** Marks an account that owes much to rings. @param {string} id @param {Rings | undefined} report */
export function ringBadge(id, report) {
  const support = Math.max(0, ...(report?.rings ?? []).map((ring) => ring.support[ring.boosts.indexOf(id)] ?? 0));
  return support >= SUSPECT && h("span.badge.alert", { title: `${share(support)} of its resharers are in rings` }, "ring");
}

/** @param {Rings} report @param {View} view @param {Child} age */
export function ringsSection(report, view, age) {
  const { rings } = report;
  return h("div.column", { "data-key": "rings" },
    card("about", { title: "Coordinated accounts", note: age }, h("p.summary", null, ringsSummary(report, view.ignore?.length)),
      rings.length > 1 && ignoreLine(`Stop counting all ${count(rings.length, "ring")}`, view, rings)),
    rings.map((ring) => ringCard(ring, report.names, ignoreLine("Stop counting this ring", view, [ring]))));
}

/** @param {Rings} report @param {number} [ignored] how many accounts the view ignores */
export function ringsSummary({ rings, coordinated, resharers, window }, ignored) {
  const meaning = `reshare the same posts within ${duration(parseDuration(window))} of each other, far more often than chance`;
  return [
    !!ignored && ["This view ", h("b", null, `ignores ${count(ignored, "account")}`), ", so any ring of theirs is left out. "],
    rings.length === 0
      ? `No ${ignored ? "other " : ""}ring was found among ${count(resharers, "resharer")}. A ring is a group of accounts that ${meaning}.`
      : [h("b", null, whole(coordinated)), ` of ${count(resharers, "resharer")} are in `, h("b", null, count(rings.length, "ring")),
        `: they ${meaning}. That shows coordination, not who is behind it. Fans and colleagues do it too.`]];
}

/** The setting that stops some rings' reshares from counting, and where it goes. @param {string} title @param {View} view @param {Ring[]} rings */
function ignoreLine(title, view, rings) {
  const ids = [...new Set([...(view.ignore ?? []), ...rings.flatMap((ring) => ring.accounts)])];
  // JSON is YAML, once the characters that YAML bars are escaped.
  const text = `ignore: ${JSON.stringify(ids).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)}`;
  return h("details.ignore", { "data-key": "ignore" }, h("summary", null, title),
    h("p.note", null, "Put the last line in the seeder’s ", h("code", null, "--config"), " file as shown, in place of any ", h("code", null, "ignore"),
      " that the view has, and send the seeder SIGHUP. The demo prints its file and that command. ", copyButton(text, "Copy")),
    h("pre", { tabindex: 0 }, `views:\n  ${view.name}:\n    `, h("b", null, text)));
}

/** @param {Ring} ring @param {Record<string, string>} names @param {Child} [action] */
export function ringCard({ accounts, boosts, support, shared_posts, times_chance, posts }, names, action) {
  const account = named(names), title = count(accounts.length, "account");
  return h("section.card.ring", { "data-key": accounts[0], "aria-label": `A ring of ${title}` },
    h("header", null, h("h2", null, title), h("p", null, `reshared together ${count(shared_posts, "time")}, ${compact(times_chance)}× as often as by chance`)),
    h("div.pair", null,
      section("Whom they boost", "share of its resharers in rings", rows(boosts.map((id, i) =>
        accountRow({ id }, h("span.who", null, name(account(id))), h("span.value", null, share(support[i])))))),
      section("Posts that show it", "members who reshared it", rows(posts.map(({ id, text, source, time, accounts: n, seconds }) => {
        const pace = h("span.note", { title: moment(time) }, h("b", null, whole(n)), seconds ? ` in ${duration(seconds * SECOND)}` : " at once");
        return id ? h("li", null, postLink({ id, text }, pace))
          : accountRow({ id: source }, h("span.who", null, name(account(source)), h("span.note", null, moment(time))), pace);
      })))),
    h("details", { open: IS_REPORT }, h("summary", null, "Members"),
      h("p.note.members", null, accountLinks(accounts.slice(0, MEMBERS).map(account)), accounts.length > MEMBERS && ` and ${whole(accounts.length - MEMBERS)} more`)),
    action);
}

// The story of a post: what it says, how far it has gone and will go, and who moved it.

import { accountLinks, accountRow, name, outside, postAddress, postLabel, postText, rows, section } from "./cards.js";
import { barChart, legend } from "./chart.js";
import { seriesColour } from "./colours.js";
import { h } from "./dom.js";
import { between, brief, count, moment, parseDuration, printable, share, span, whole, within } from "./format.js";
import { panel } from "./panel.js";
import { link } from "./route.js";
import { treeChart } from "./tree.js";

/** @param {Story} story @param {Links} links */
export function storyPanel(story, links) {
  const { id, text, author, history, counts, carriers, first, communities } = story;
  /** How long after the first reshare something happened. @param {string} time */
  const after = (time) => h("time.note", { title: moment(time) }, `+${brief(Date.parse(time) - Date.parse(story.first_at))}`);
  const step = parseDuration(history.step), filling = Date.parse(history.from) + step * counts.length > Date.parse(story.as_of);
  const bySize = communities.toSorted((a, b) => b.resharers - a.resharers);
  /** The communities with most of its resharers have a colour. @param {number} [community] */
  const tint = (community) => seriesColour(bySize.length ? bySize.findIndex((c) => c.id === community) : 1);
  return panel(postLabel(id), outside(postAddress(links, id, author), "Open"),
    !postLabel(id).endsWith(printable(id)) && h("p.note.id", null, h("bdi", null, printable(id))),
    text && h("blockquote", null, postText(text)),
    h("p.verdict", null, "By ", accountLinks([{ id: author, name: story.author_name }]), `, first reshared at ${moment(story.first_at)}. `, extent(story)),
    story.rings.map((ring) => h("p.boost", null,
      h("a", { href: link({ section: "rings" }) }, `A ring of ${count(ring.size, "account")}`), ` is behind ${whole(ring.resharers)} of its resharers (`,
      share(ring.resharers / story.resharers), "), from ", after(ring.at), " on: ", accountLinks(ring.first), ".")),
    travel(story, tint),
    section("New resharers", `in each ${span(step)}, up to ${moment(story.last_at)}`,
      h("div", { style: "--colour: var(--series-1)" }, barChart(history, counts, "New resharers", filling))),
    carriers.length > 0 && section("Carriers", "when each moved it, and the accounts downstream", rows(carriers.map((carrier) =>
      accountRow(carrier, h("span.who", null, name(carrier)), after(carrier.moved_at), h("span.value", null, whole(carrier.reach)))))),
    section("First to pick it up", "after the first reshare", rows(first.map((account) =>
      accountRow(account, h("span.who", null, name(account)), after(account.at))))),
    communities.length > 0 && section("Communities crossed", "when it got there, and its resharers in each", rows(communities.map((c) =>
      h("li", { "data-key": c.id, style: tint(c.id) }, h("a.row", { href: link({ section: "communities" }) },
        h("span.rank", null, c.id), h("span.who", null, `Community ${c.id}`, c.id === story.author_community && h("span.badge", null, "the author’s")),
        after(c.at), h("span.value", null, whole(c.resharers))))))));
}

/** @param {Story} story */
const extent = ({ resharers, depth, ahead, expected, range }) => [
  h("b", null, count(resharers, "account")), resharers === 1 ? " has" : " have", " reshared it", depth > 1 && `, up to ${depth} hops from the author`, ". ",
  expected !== undefined && ["It is forecast to reach ", h("b", null, `${whole(expected)} more`), ` ${within(ahead)}`,
    range ? ` (likely ${between(range)}).` : ", with no range yet."]];

/** @param {Story} story @param {(community?: number) => string} tint */
function travel(story, tint) {
  const { tree, star } = story;
  if (star) {
    return section("How it travelled", null, h("p.note", null, "Every reshare is recorded as straight from the author, so there is only a timeline. ",
      "Some platforms, such as X, never say who passed a post on to whom."), treeChart(story, tint));
  }
  return section("How it travelled", "a line for each main carrier", treeChart(story, tint),
    legend(["had", "Had it from that account, or through smaller carriers"], tree.some((node) => node.gap) && ["gap", "How it got there is not known"]),
    story.communities.length > 1 && h("p.note", null, "The colours are those of the communities below."));
}

// The page's sections, and what each of them loads.

import { blank } from "./cards.js";
import { communitiesSection } from "./communities.js";
import { dashboard } from "./dashboard.js";
import { h } from "./dom.js";
import { SECOND, duration } from "./format.js";
import { Resource } from "./resource.js";
import { ringsSection } from "./rings.js";
import { pastTime, route } from "./route.js";
import { trendsSection } from "./trends.js";
import { watchlistSection } from "./watchlist.js";

/** @type {Resource<Trends>} */
const trends = new Resource("trends", "The trends");
/** @type {Resource<Rings>} */
const rings = new Resource("rings", "The rings");
/** @type {Resource<Communities>} */
const communities = new Resource("communities", "The communities");

/** Draws the section that the link names. @param {Timeline} timeline @param {Stream} live */
export function currentSection(timeline, live) {
  const { view } = live;
  /** @template T @param {Resource<T>} resource @param {Query} [query] */
  const load = (resource, query) => resource.get({ view }, query, live.every(3 * SECOND));
  /** @template T @param {Resource<T>} resource @param {(answer: T) => Child} draw @param {Query} [query] */
  const drawn = (resource, draw, query) => {
    const answer = load(resource, query);
    return answer ? draw(answer) : h("div", { "data-key": "waiting" }, blank(resource.excuse));
  };
  /** @param {{computed_at: string}} report */
  const age = ({ computed_at }) => h("span.age", null, `found ${duration(live.now() - Date.parse(computed_at))} ago`);

  switch (route().section) {
    case "trends": return drawn(trends, trendsSection, { limit: 20 });
    case "watchlist": return watchlistSection(timeline.set, live);
    case "rings": return drawn(rings, (answer) => ringsSection(answer, live.settings ?? { name: view }, age(answer)));
    case "communities": return drawn(communities, (answer) => communitiesSection(answer, view, age(answer)));
  }
  if (pastTime()) return dashboard(timeline, live);
  return dashboard(timeline, live, load(trends, { limit: 20 }) ?? trends.excuse, load(rings));
}

// The post panel: loads the story of the post that the link names.

import { blank, postLabel } from "./cards.js";
import { SECOND } from "./format.js";
import { panel } from "./panel.js";
import { Resource } from "./resource.js";
import { pastTime, route } from "./route.js";
import { storyPanel } from "./story.js";

/** @type {Resource<Story>} */
const stories = new Resource("post", "The post’s panel");

/** @param {Timeline} timeline @param {Stream} live */
export function postPanel({ set }, live) {
  const id = route().post, as_of = pastTime() && (set.as_of ?? "");
  const story = stories.get({ view: live.view, id, as_of }, {}, as_of || live.every(5 * SECOND));
  if (story) return storyPanel(story, live.views ?? {});
  return panel(postLabel(id), null,
    blank(stories.missing ? "This view holds no step of this post. They may have expired, or the post may have been deleted." : stories.excuse));
}

// The post panel: loads the story of the post that the link names.

import { blank, postLabel } from "./cards.js";
import { SECOND, instant } from "./format.js";
import { panel } from "./panel.js";
import { Resource } from "./resource.js";
import { route, stepsTime } from "./route.js";
import { storyPanel } from "./story.js";

/** @type {Resource<Story>} */
const stories = new Resource("post", "The post’s panel");

/** @param {Timeline} timeline @param {Stream} live */
export function postPanel({ set }, live) {
  const id = route().post, as_of = stepsTime(set);
  const story = stories.get({ view: live.view, id, as_of }, {}, as_of || live.every(5 * SECOND));
  if (story) return storyPanel(story, live.views ?? {});
  const none = as_of ? ` up to ${instant(as_of)}. It may not have been posted or reshared yet, or may have expired or been deleted.`
    : ". They may have expired, or the post may have been deleted.";
  return panel(postLabel(id), null, blank(stories.missing ? `This view holds no step of this post${none}` : stories.excuse));
}

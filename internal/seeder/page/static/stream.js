// Reads one view's server-sent events, and reconnects when they stop.

import { HTTPError, events, get, request } from "./api.js";
import { redraw } from "./redraw.js";
import { noteRemovals } from "./resource.js";

const SILENCE = 8000; // the seeder sends its status every two seconds
const RETRY = 1500;

export class Stream {
  /** @type {"connecting" | "open" | "lost" | "locked" | "missing"} */
  connection = "connecting";
  view = "";
  /** @type {Views | undefined} */ views;
  /** @type {Status | undefined} */ status;
  /** @type {SeedSet | undefined} */ #latest;
  /** @type {{set: SeedSet, time: number} | undefined} */ #held;
  #skew = 0;
  #wanted = "";
  #following = new AbortController();

  /** The latest set, or the one that stood when the page was paused. */
  get set() {
    return this.#held?.set ?? this.#latest;
  }

  get paused() {
    return this.#held !== undefined;
  }

  /** Holds what is shown still, or lets it move again. @param {boolean} paused */
  pause(paused) {
    this.#held = paused && this.#latest ? this.#held ?? { set: this.#latest, time: this.now() } : undefined;
    redraw();
  }

  /** The time by the seeder's clock. */
  now() {
    return Date.now() + this.#skew;
  }

  /** A value that changes once in each period, unless the page is paused. @param {number} period */
  every(period) {
    return Math.floor((this.#held?.time ?? this.now()) / period);
  }

  /** The settings of the view that is shown. */
  get settings() {
    return this.views?.views.find((v) => v.name === this.view);
  }

  /** Switches to a view, or to the first if the name is "". @param {string} view */
  want(view) {
    this.#wanted = view;
    if ((view || this.views?.views[0].name) === this.view) return;
    this.view = view;
    this.#latest = this.#held = undefined;
    this.start();
  }

  stop() {
    this.#following.abort();
  }

  async start() {
    this.stop();
    this.#following = new AbortController();
    const { signal } = this.#following;
    while (!signal.aborted) {
      const error = await this.#listen(signal).catch((e) => e);
      if (signal.aborted) return;
      const status = error instanceof HTTPError ? error.status : 0;
      this.connection = status === 401 ? "locked" : status === 404 ? "missing" : "lost";
      if (this.connection !== "lost") this.#latest = this.#held = undefined;
      redraw();
      if (this.connection === "locked") {
        this.views = this.status = undefined;
        this.view = "";
        return;
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY));
    }
  }

  /** @param {AbortSignal} stopped */
  async #listen(stopped) {
    const silent = new AbortController(), giveUp = () => silent.abort();
    let watchdog = setTimeout(giveUp, SILENCE);
    try {
      /** @type {Views} */
      const views = await get("views");
      this.views = views;
      stopped.throwIfAborted();
      this.view = this.#wanted || views.views[0].name;
      const stream = await request("seeds/stream", { view: this.view }, AbortSignal.any([stopped, silent.signal]));
      for await (const [name, data] of events(stream)) {
        stopped.throwIfAborted();
        clearTimeout(watchdog);
        watchdog = setTimeout(giveUp, SILENCE);
        if (name === "views") this.views = data;
        if (name === "set") this.#latest = data;
        if (name === "status") this.#noteStatus(data);
        this.connection = "open";
        redraw();
      }
    } finally {
      clearTimeout(watchdog);
    }
  }

  /** @param {Status} status */
  async #noteStatus(status) {
    const held = this.#held, removed = status.removals !== this.status?.removals;
    this.status = status;
    this.#skew = Date.parse(status.now) - Date.now();
    noteRemovals(status.removals);
    if (!held || !removed) return;
    // The history has the paused set without the account that was removed.
    held.set = await get("seeds", { view: this.view, at: held.set.version ?? "" }).catch(() => this.#latest);
    redraw();
  }
}

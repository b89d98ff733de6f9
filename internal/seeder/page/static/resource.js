// Keeps the latest answer of one API route, with at most one request in flight.

import { HTTPError, failure, request } from "./api.js";
import { redraw } from "./redraw.js";

const RETRY = 3000, TIMEOUT = 30_000;
const PATIENCE = 6000; // how long a newer answer may be overdue before the reader is told

/** @type {Resource<any>[]} */
const all = [];
let removals = 0;

/** Takes the status's count of removals. A new one fetches everything again, as any answer may name a removed account. @param {number} count */
export function noteRemovals(count) {
  removals = count;
}

/** Forgets the answers that were not asked for since the last call, so that none is shown later when it is out of date. */
export function dropUnused() {
  for (const resource of all) {
    if (!resource.used) resource.clear();
    resource.used = false;
  }
}

/** The answers that are still shown, although newer ones have failed or hung. */
export const overdue = () => all.filter((r) => r.title && r.value && r.awaitedSince && Date.now() - r.awaitedSince > PATIENCE);

/** @template T */
export class Resource {
  /** @type {T | undefined} */ value;
  /** @type {Error | undefined} */ error;
  used = false;
  answeredAt = 0;
  awaitedSince = 0;
  #subject = "";
  #asked = "";
  #wanted = "";
  #answered = "";
  #removals = 0; // as the value was asked for
  /** @type {AbortController | undefined} */ #flight;
  #route;

  /** @param {string} route @param {string} [title] what a warning calls the answer */
  constructor(route, title) {
    this.#route = route;
    this.title = title;
    all.push(this);
  }

  /**
   * Returns what is known so far, and fetches again if an argument has changed.
   * @param {Query} subject an answer about another subject is dropped at once
   * @param {Query} detail an answer with other details is shown until the next arrives
   * @param {unknown} revision a new value fetches the same query again
   */
  get(subject, detail = {}, revision = 0) {
    const query = { ...subject, ...detail }, question = JSON.stringify([query, revision, removals]);
    if (JSON.stringify(subject) !== this.#subject) this.clear();
    this.used = true;
    this.#subject = JSON.stringify(subject);
    this.#wanted = JSON.stringify(query);
    if (question !== this.#asked && !this.#flight) {
      this.#asked = question;
      this.#fetch(query);
    }
    return this.value;
  }

  clear() {
    this.#flight?.abort();
    this.#flight = this.value = this.error = undefined;
    this.#subject = this.#asked = this.#answered = "";
    this.awaitedSince = 0;
  }

  /** Whether the seeder has said that there is no such thing. */
  get missing() {
    return this.error instanceof HTTPError && this.error.status === 404;
  }

  /** Whether the value answers the latest query, and not one with other details. */
  get current() {
    return this.#answered === this.#wanted;
  }

  /** What to say while there is no value. */
  get excuse() {
    return this.error ? failure(this.error) : "Working it out…";
  }

  /** @param {Query} query */
  async #fetch(query) {
    const flight = new AbortController(), known = removals;
    this.#flight = flight;
    this.awaitedSince ||= Date.now();
    try {
      const response = await request(this.#route, query, AbortSignal.any([flight.signal, AbortSignal.timeout(TIMEOUT)]));
      const value = await response.json();
      flight.signal.throwIfAborted();
      this.value = value;
      this.error = undefined;
      this.answeredAt = Date.now();
      this.awaitedSince = 0;
      this.#answered = JSON.stringify(query);
      this.#removals = known;
    } catch (/** @type {any} */ error) {
      if (flight.signal.aborted) return;
      this.error = error;
      // The last answer stays up through a fault, unless it may name a removed account.
      if (this.missing || this.#removals !== removals) this.value = undefined;
      setTimeout(() => {
        this.#asked = "";
        redraw();
      }, RETRY);
    }
    this.#flight = undefined;
    redraw();
  }
}

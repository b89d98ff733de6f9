// Requests to the seeder, with the token. URLs are relative, so the page also works under a proxy's prefix.

export class HTTPError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

const TOKEN = "bellwether-token";
export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;
/** @param {string} token */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);
export const dropToken = () => sessionStorage.removeItem(TOKEN);

/** Why a request failed, in words for the reader. The server's own are written for programmers. @param {Error} error */
export function failure(error) {
  if (!(error instanceof HTTPError)) return "The seeder does not answer.";
  return { 400: "The link asks for something that the seeder does not understand.", 429: "The seeder is busy.", 503: "The seeder is not ready to answer yet." }[error.status] ?? "The seeder could not answer.";
}

/** @param {string} route @param {Query} query @param {AbortSignal} signal */
export async function request(route, query = {}, signal = AbortSignal.timeout(30_000)) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  const headers = new Headers();
  if (hasToken()) headers.set("Authorization", `Bearer ${sessionStorage.getItem(TOKEN)}`);
  const response = await fetch(`v1/${route}?${search}`, { headers, signal });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({})); // a proxy's error is not JSON
  throw new HTTPError(response.status, body.error ?? `the server answered ${response.status}`);
}

/** @param {string} route @param {Query} [query] */
export const get = async (route, query) => (await request(route, query)).json();

const SAVED = 2000; // how long a button stays busy after its file is saved

/**
 * Saves an answer as a file. A plain link could not send the token. The button ignores presses meanwhile.
 * @param {Event} press @param {string} name @param {string} route @param {Query} query
 */
export async function download(press, name, route, query) {
  const button = /** @type {HTMLElement} */ (press.currentTarget);
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  try {
    const response = await request(route, query, AbortSignal.timeout(600_000));
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (/** @type {any} */ error) {
    alert(`The download failed. ${error.status === 404 ? "There is nothing for that time." : failure(error)}`);
  }
  setTimeout(() => button.removeAttribute("aria-busy"), SAVED);
}

/**
 * Yields the name and the data of each server-sent event. EventSource could not send the token either.
 * @param {Response} response
 * @returns {AsyncGenerator<[string, any]>}
 */
export async function* events(response) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      const [, name, data] = block.match(/^event: (\w+)\ndata: (.*)$/s) ?? [];
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

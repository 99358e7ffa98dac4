// The HTTP API. Paths are relative to the page, so the console works under any proxy's prefix.
import { setClock } from './clock.js';
import { capitalised } from './format.js';

const PAGE_SIZE = 100;
const SILENCE_MS = 25_000; // longer than the default between a stream's heartbeats

/** Its message is a sentence for the user. The status is 0 if no reply came. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

let credentials = { token: '', onRefused() {} };

/** `onRefused` is called when the server no longer knows the token. */
export function useToken(token, onRefused = () => {}) {
  credentials = { token, onRefused };
}

/** "?a=1", without the parameters that have no value; "" if none has. An array repeats its parameter. */
export function queryString(parameters) {
  const given = Object.entries(parameters)
    .flatMap(([name, values]) => [values].flat().map((value) => [name, value]))
    .filter(([, value]) => (value ?? '') !== '');
  return given.length ? `?${new URLSearchParams(given)}` : '';
}

/** The path of a record that is known by its name. The browser would resolve a name of dots as a folder. */
export function pathTo(list, name) {
  if (/^\.\.?$/.test(name)) throw new ApiError(400, `“${name}” cannot be a name.`);
  return `${list}/${encodeURIComponent(name)}`;
}

/** A connection can die without closing. Its signal aborts with `signal`, or if `reset()` is overdue. */
export function watchdog(signal) {
  const silence = new AbortController();
  let timer;
  function reset() {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(new ApiError(0, 'The server does not answer.')), SILENCE_MS);
  }
  reset();
  return { signal: signal ? AbortSignal.any([signal, silence.signal]) : silence.signal, reset };
}

async function errorOf(response) {
  const problem = await response.json().catch(() => ({}));
  return new ApiError(
    response.status,
    capitalised(problem.detail ?? `The server answered ${response.status}.`),
  );
}

/** Gives the Response if it is a success, and throws an ApiError if not. A File is sent as it is. */
export async function request(method, path, { query = {}, body, signal, condition } = {}) {
  const headers = { ...condition, Authorization: `Bearer ${credentials.token}` };
  if (body && !(body instanceof File)) {
    headers['Content-Type'] = 'application/json';
    body = JSON.stringify(body);
  }

  let response;
  try {
    response = await fetch(`v1/${path}${queryString(query)}`, {
      method,
      headers,
      body,
      signal,
      cache: 'no-store',
    });
  } catch (error) {
    throw signal?.aborted ? error : new ApiError(0, 'The server cannot be reached. Is tidings running?');
  }
  setClock(response.headers.get('Date'));
  if (response.status === 401) credentials.onRefused();
  if (!response.ok) throw await errorOf(response);
  return response;
}

async function json(method, path, options) {
  const response = await request(method, path, options);
  return response.status === 204 ? null : response.json();
}

export const api = {
  get: (path, query, signal) => json('GET', path, { query, signal: watchdog(signal).signal }),
  post: (path, body, options) => json('POST', path, { body, ...options }),
  put: (path, body, options) => json('PUT', path, { body, ...options }),
  patch: (path, body) => json('PATCH', path, { body }),
  delete: (path, options) => json('DELETE', path, options),

  /** The records of a list, one by one. A page is fetched only when the one before it is used up. */
  async *each(list, query, signal) {
    const onwards = list === 'items' ? 'before' : 'after';
    let next;
    do {
      const page = await api.get(list, { ...query, limit: PAGE_SIZE, [onwards]: next }, signal);
      yield* page[list];
      next = page.next;
    } while (next);
  },

  async all(list, query) {
    const records = [];
    for await (const record of api.each(list, query)) records.push(record);
    return records;
  },
};

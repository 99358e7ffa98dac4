// The HTTP API. Paths are relative to the page, so the console works under any proxy's prefix.
import { setClock } from './clock.js';
import { capitalised } from './format.js';

const PAGE_SIZE = 100;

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

/** "?a=1", without the parameters that have no value; "" if none has. */
export function queryString(parameters) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? '') !== '');
  return given.length ? `?${new URLSearchParams(given)}` : '';
}

async function errorOf(response) {
  const problem = await response.json().catch(() => ({}));
  return new ApiError(
    response.status,
    capitalised(problem.detail ?? `The server answered ${response.status}.`),
  );
}

/** Gives the Response if it is a success, and throws an ApiError if not. A File is sent as it is. */
export async function request(method, path, { query = {}, body, signal } = {}) {
  const headers = { Authorization: `Bearer ${credentials.token}` };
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
  get: (path, query, signal) => json('GET', path, { query, signal }),
  post: (path, body, query) => json('POST', path, { body, query }),
  put: (path, body) => json('PUT', path, { body }),
  patch: (path, body) => json('PATCH', path, { body }),
  delete: (path) => json('DELETE', path),

  /** The records of a list, one by one. A page is fetched only when the one before it is used up. */
  async *each(list, query, signal) {
    let after;
    do {
      const page = await api.get(list, { ...query, limit: PAGE_SIZE, after }, signal);
      yield* page[list];
      after = page.next;
    } while (after);
  },
};

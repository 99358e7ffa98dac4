// Who is signed in. The token stays in this tab, or in this browser if the user asks for that.
import { api, ApiError, useToken } from './api.js';

// Several servers may share an origin, each under its own path.
const TOKEN_KEY = `tidings token ${location.pathname}`;
// A random mark that all tabs share. Signing out removes it, which signs out those that noted it.
const MARK_KEY = `tidings session ${location.pathname}`;
const PROBLEM_KEY = `tidings problem ${location.pathname}`;
const SCOPES = ['read', 'write', 'admin'];

export const session = {
  id: null,
  scope: null,
  subscriber: null,

  /** `need` is a scope, or "operator" for an admin who is not bound to one subscriber. */
  may(need) {
    if (need === 'operator') return this.scope === 'admin' && !this.subscriber;
    return SCOPES.indexOf(this.scope) >= SCOPES.indexOf(need);
  },
};

function forgetInThisTab() {
  sessionStorage.removeItem(TOKEN_KEY);
  sessionStorage.removeItem(MARK_KEY);
}

function forgetToken() {
  forgetInThisTab();
  localStorage.removeItem(TOKEN_KEY);
}

/** Reloads the page, so that nothing that the token fetched stays in it. */
function leave(problem) {
  if (problem) sessionStorage.setItem(PROBLEM_KEY, problem);
  else history.replaceState(null, '', location.pathname);
  location.reload();
}

export function signOut() {
  forgetToken();
  localStorage.removeItem(MARK_KEY);
  leave();
}

const wasSignedOut = () => sessionStorage.getItem(MARK_KEY) !== localStorage.getItem(MARK_KEY);

function joinOtherTabs() {
  const mark = localStorage.getItem(MARK_KEY) ?? Math.random();
  for (const storage of [localStorage, sessionStorage]) storage.setItem(MARK_KEY, mark);
  for (const type of ['storage', 'pageshow']) addEventListener(type, () => wasSignedOut() && leave());
}

async function identify(token) {
  const refusal = new ApiError(401, 'The server does not know this token.');
  if (/[^ -~]/.test(token)) throw refusal; // it could not even be sent in a header
  useToken(token);
  const { id, scope, subscriber } = await api.get('token').catch((error) => {
    if (error.status === 403) throw new ApiError(403, 'This token is only for reading the metrics.');
    throw error.status === 401 ? refusal : error;
  });
  Object.assign(session, { id, scope, subscriber });
  useToken(token, () => {
    forgetToken();
    leave('Your token is no longer valid.');
  });
}

export async function signIn(token, remember) {
  await identify(token);
  forgetToken();
  (remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, token);
  joinOtherTabs();
}

/** Signs in with the kept token. If that fails, `problem` may say why. */
export async function resumeSession() {
  const problem = sessionStorage.getItem(PROBLEM_KEY);
  sessionStorage.removeItem(PROBLEM_KEY);
  if (wasSignedOut()) forgetInThisTab();
  const token = sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
  if (!token) return { resumed: false, problem };
  try {
    await identify(token);
    joinOtherTabs();
    return { resumed: true };
  } catch (error) {
    if (error.status === 401) forgetToken();
    return { resumed: false, problem: error.message };
  }
}

// Who is signed in. The token stays in this tab, or in this browser if the user asks for that.
import { api, ApiError, useToken } from './api.js';

// Several servers may share an origin, each under its own path.
const TOKEN_KEY = `tidings token ${location.pathname}`;
const PROBLEM_KEY = `tidings problem ${location.pathname}`;
const SCOPES = ['read', 'write', 'admin'];

export const session = {
  scope: null,
  subscriber: null,

  /** `need` is a scope, or "operator" for an admin who is not bound to one subscriber. */
  may(need) {
    if (need === 'operator') return this.scope === 'admin' && !this.subscriber;
    return SCOPES.indexOf(this.scope) >= SCOPES.indexOf(need);
  },
};

function forgetToken() {
  sessionStorage.removeItem(TOKEN_KEY);
  localStorage.removeItem(TOKEN_KEY);
}

/** Reloads the page, so that nothing that the token fetched stays in it. */
export function signOut(problem) {
  forgetToken();
  if (problem) sessionStorage.setItem(PROBLEM_KEY, problem);
  location.reload();
}

async function identify(token) {
  const refusal = new ApiError(401, 'The server does not know this token.');
  if (/[^ -~]/.test(token)) throw refusal; // it could not even be sent in a header
  useToken(token);
  const { scope, subscriber } = await api.get('token').catch((error) => {
    throw error.status === 401 ? refusal : error;
  });
  Object.assign(session, { scope, subscriber });
  useToken(token, () => signOut('Your token is no longer valid.'));
}

export async function signIn(token, remember) {
  await identify(token);
  forgetToken();
  (remember ? localStorage : sessionStorage).setItem(TOKEN_KEY, token);
}

/** Signs in with the kept token. If that fails, `problem` may say why. */
export async function resumeSession() {
  const problem = sessionStorage.getItem(PROBLEM_KEY);
  sessionStorage.removeItem(PROBLEM_KEY);
  const token = sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
  if (!token) return { resumed: false, problem };
  try {
    await identify(token);
    return { resumed: true };
  } catch (error) {
    if (error.status === 401) forgetToken();
    return { resumed: false, problem: error.message };
  }
}

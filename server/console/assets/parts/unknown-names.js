// The API takes a tag or a subscriber that does not exist yet, but more often such a name is mistyped.
import { api, ApiError, pathTo } from '../core/api.js';
import { capitalised } from '../core/format.js';
import { session } from '../core/session.js';

async function hasSubscription(query, signal) {
  const { subscriptions } = await api.get('subscriptions', { ...query, limit: 1 }, signal);
  return subscriptions.length > 0;
}

/** Only an operator can see a subscriber who has no subscriptions. */
export async function isSubscriber(name, signal) {
  if (!session.may('operator')) return hasSubscription({ subscriber: name }, signal);
  try {
    return Boolean(await api.get(pathTo('subscribers', name), {}, signal));
  } catch (error) {
    if (error.status === 404) return false;
    throw error;
  }
}

/** Null if the name exists. Otherwise a sentence, which offers the name in another case if that exists. */
async function doubt(name, exists, words) {
  if (await exists(name)) return null;
  const lower = name.toLowerCase();
  for (const other of new Set([lower, capitalised(lower), name.toUpperCase()]))
    if (other !== name && (await exists(other))) return `${words} “${name}”, but there is “${other}”.`;
  return `${words} “${name}”.`;
}

async function doubts({ tag, subscriber }, signal) {
  const unknown =
    subscriber && (await doubt(subscriber, (name) => isSubscriber(name, signal), 'There is no subscriber'));
  const isTag = (name) => hasSubscription({ tag: name, subscriber: unknown ? null : subscriber }, signal);
  const tags = [tag ?? []].flat().map((name) => doubt(name, isTag, 'No feed has the tag'));
  return [unknown, ...(await Promise.all(tags))].filter(Boolean).join(' ');
}

/**
 * Gives a dialog's `prepare` step, which stops once at an unknown `tag` or `subscriber` among the values. The
 * same names pass when they are sent again, and so do those that the edited record, `before`, has already.
 */
export function warnOfUnknownNames(before = {}) {
  const namesIn = ({ tag, subscriber }) => JSON.stringify([[tag ?? []].flat(), subscriber ?? null]);
  const accepted = new Set([namesIn(before)]);
  return async (values, signal) => {
    const warning = !accepted.has(namesIn(values)) && (await doubts(values, signal));
    if (!warning) return values;
    accepted.add(namesIn(values));
    throw new ApiError(422, `${warning} Correct it, or send the form again to keep it.`);
  };
}

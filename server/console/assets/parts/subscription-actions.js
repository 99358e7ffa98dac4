// What can be done to one subscriber's subscription.
import { api, ApiError } from '../core/api.js';
import { capitalised, feedName } from '../core/format.js';
import { go, reload } from '../core/router.js';
import { session } from '../core/session.js';
import { hint } from './blocks.js';
import { smallButton } from './controls.js';
import { ask, confirm } from './dialog.js';
import { field, folded, listField, pair } from './form.js';

export const AFTER_THE_LAST = 'A feed without subscriptions is no longer fetched. Its items stay.';

export function passwordFields(summary, help) {
  return folded(
    summary,
    pair(
      field('User name', { name: 'username' }),
      field('Password', { name: 'password', type: 'password', autocomplete: 'new-password' }),
    ),
    help && hint(help),
  );
}

export const authOf = ({ username, password }) => (username || password ? { username, password } : undefined);

/** The feeds that an address leads to. It stores nothing, so it can be cancelled. */
export async function findFeeds(url, auth, signal) {
  const { feeds, detail } = await api.post('discover', { url, auth }, { signal });
  if (feeds.length === 0) throw new ApiError(422, capitalised(detail));
  return feeds;
}

function askForChanges(feed, { id, subscriber, title, tags }) {
  // It is tried first, so that a mistyped password cannot replace one that works.
  async function tryPassword(values, signal) {
    const auth = authOf(values);
    if (auth) await findFeeds(feed.url, auth, signal);
    return auth;
  }
  ask(`The subscription of ${subscriber}`, {
    fields: [
      field('Title', { name: 'title', value: title, placeholder: feed.title }),
      listField('Tags', 'tags', tags, 'news, weather'),
      feed.private
        ? passwordFields('Change its password', 'Give both. They are tried before they are kept.')
        : passwordFields('It needs a password', 'This moves the subscription to a private feed of its own.'),
    ],
    submit: 'Save',
    prepare: tryPassword,
    action: (auth, changed) =>
      api.patch(`subscriptions/${id}`, { title: changed.title, tags: changed.tags, auth }),
    onDone: (changed) => go(`feeds/${changed.feed.id}`),
  });
}

function askToUnsubscribe(feed, { id, subscriber }) {
  confirm('Unsubscribe', `${subscriber} from ${feedName(feed)}`, {
    consequence: AFTER_THE_LAST,
    action: () => api.delete(`subscriptions/${id}`),
    onDone: () => (session.subscriber ? go('feeds') : reload()), // a bound token sees the feed no more
  });
}

export function subscriptionActions(feed, subscription) {
  const { id, boost } = subscription;
  const toggleBoost = () => api.patch(`subscriptions/${id}`, { boost: !boost }).then(reload);
  return (
    session.may('write') && [
      smallButton(boost ? 'End boost' : 'Boost', toggleBoost, `boost ${id}`),
      smallButton('Edit', () => askForChanges(feed, subscription)),
      smallButton('Unsubscribe', () => askToUnsubscribe(feed, subscription)),
    ]
  );
}

// What can be done to one subscriber's subscription.
import { api } from '../core/api.js';
import { feedName } from '../core/format.js';
import { go, reload, returnTo } from '../core/router.js';
import { session } from '../core/session.js';
import { smallButton } from './controls.js';
import { ask, confirm } from './dialog.js';
import { authOf, passwordFields, tryPassword } from './discovery.js';
import { field, listField } from './form.js';

export const afterUnsubscribing = () =>
  session.subscriber
    ? 'You will no longer see the feed or its items.'
    : 'A feed without subscriptions is no longer fetched. Its items stay, but a token that is bound to a ' +
      'subscriber sees only the feeds that they follow.';

function askForChanges(feed, { id, subscriber, title, tags }) {
  // It is tried first, so that a mistyped password cannot replace one that works.
  async function prepare(values, signal) {
    const auth = authOf(values);
    if (auth) await tryPassword(feed, auth, signal);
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
    prepare,
    action: (auth, changed) =>
      api.patch(`subscriptions/${id}`, { title: changed.title, tags: changed.tags, auth }),
    onDone: (changed) => go(`feeds/${changed.feed.id}`),
  });
}

function askToUnsubscribe(feed, { id, subscriber }) {
  confirm('Unsubscribe', `${subscriber} from ${feedName(feed)}`, {
    consequence: afterUnsubscribing(),
    action: () => api.delete(`subscriptions/${id}`),
    onDone: () => (session.subscriber ? returnTo('feeds') : reload()), // a bound token sees the feed no more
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

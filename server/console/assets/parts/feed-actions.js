// What can be done to a feed: refresh it, and boost or remove its subscriptions.
import { api } from '../core/api.js';
import { foreign } from '../core/dom.js';
import { counted } from '../core/format.js';
import { go, reload } from '../core/router.js';
import { session } from '../core/session.js';
import { button, toast } from './controls.js';
import { askToRemove } from './dialog.js';

const AFTER_THE_LAST = 'A feed without subscriptions is no longer fetched. Its items stay.';

async function refresh(feed) {
  const { items, poll } = await api.post(`feeds/${feed.id}/refresh`);
  if (poll.last_error) toast(['The poll failed: ', foreign(poll.last_error)], 'bad');
  else toast(`Refreshed: ${items > feed.items ? counted(items - feed.items, 'new item') : 'nothing new'}.`);
  reload();
}

/** One boosted subscription boosts the feed for everyone. */
async function boost(subscription) {
  await api.patch(`subscriptions/${subscription.id}`, { boost: true });
  reload();
}

async function endBoost(feed) {
  for await (const { id, boost: boosted } of api.each('subscriptions', { feed: feed.id })) {
    if (boosted) await api.patch(`subscriptions/${id}`, { boost: false });
  }
  reload();
}

async function removeAll(feed) {
  for await (const { id } of api.each('subscriptions', { feed: feed.id }))
    await api.delete(`subscriptions/${id}`);
}

function askToRemoveFeed(feed, subscriptions) {
  const whose = subscriptions.length > 1 && !session.subscriber ? 'every subscriber’s' : 'the';
  askToRemove(
    'Remove this feed?',
    `This removes ${whose} subscription to it. ${AFTER_THE_LAST}`,
    () => removeAll(feed),
    () => {
      toast('Removed.');
      go('feeds');
    },
  );
}

async function subscribeAgain(feed) {
  await api.post('subscriptions', { url: feed.url });
  reload();
}

export function feedActions(feed, subscriptions) {
  if (!session.may('write') || feed.merged_into) return null;
  if (subscriptions.length === 0) {
    return (
      !feed.private && button('Subscribe', () => subscribeAgain(feed), { iconName: 'add', kind: 'primary' })
    );
  }
  const boosted = subscriptions.some((subscription) => subscription.boost);
  return [
    button('Refresh', () => refresh(feed), { iconName: 'refresh', name: 'refresh' }),
    button(boosted ? 'End boost' : 'Boost', () => (boosted ? endBoost(feed) : boost(subscriptions[0])), {
      iconName: 'boost',
      name: 'boost',
    }),
    button('Remove', () => askToRemoveFeed(feed, subscriptions), { iconName: 'remove', name: 'remove' }),
  ];
}

export function unsubscribeButton({ id, subscriber }) {
  const confirm = () =>
    askToRemove(
      `Unsubscribe ${subscriber}?`,
      AFTER_THE_LAST,
      () => api.delete(`subscriptions/${id}`),
      reload,
    );
  return session.may('write') && button('Unsubscribe', confirm, { kind: 'small' });
}

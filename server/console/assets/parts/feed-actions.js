// What can be done to a feed as a whole.
import { api, ApiError } from '../core/api.js';
import { foreign } from '../core/dom.js';
import { counted, feedName, listed } from '../core/format.js';
import { go, reload, returnTo } from '../core/router.js';
import { session } from '../core/session.js';
import { explained } from './advice.js';
import { button, toast } from './controls.js';
import { ask, confirm } from './dialog.js';
import { field, numberField, pair } from './form.js';
import { askToSubscribe } from './subscribe.js';
import { afterUnsubscribing } from './subscription-actions.js';

/** Reports from the poll's own record, since pushes change the feed's counts too. */
async function refresh({ id }) {
  const { poll, merged_into: target } = await api.post(`feeds/${id}/refresh`);
  if (target) {
    toast('It has moved, and was merged into this feed.');
    return go(`feeds/${target}`);
  }
  if (poll.last_error) {
    toast(['The poll failed: ', explained(poll.last_error)], 'bad');
  } else {
    const { history } = await api.get(`feeds/${id}/history`);
    const { items } = history.find(({ kind }) => kind === 'poll');
    const changes = Object.entries(items)
      .filter(([, count]) => count > 0)
      .map(([change, count]) => counted(count, `${change} item`));
    toast(`Refreshed: ${listed(changes) || 'nothing new'}.`);
  }
  reload();
}

function askForSettings(feed) {
  const usual = { placeholder: 'as usual' };
  const override = (text, name) =>
    field(text, { name, value: feed.push.overridden && feed.push[name], placeholder: 'as the feed says' });
  ask(`Settings of ${feedName(feed)}`, {
    fields: [
      pair(
        numberField('Seconds between polls', 'interval_s', feed.interval_s, { ...usual, min: 60 }),
        numberField('Days to keep items (0: for ever)', 'keep_days', feed.keep_days, usual),
      ),
      !feed.private && [override('Hub', 'hub'), override('Topic', 'topic')],
    ],
    submit: 'Save',
    action: (_, changed) => api.patch(`feeds/${feed.id}`, changed),
    onDone: reload,
  });
}

function leave(text) {
  toast(text);
  returnTo('feeds');
}

/** Ends the subscriptions that it names, and so none that is made while the user reads it. */
async function askToRemove(feed) {
  const subscriptions = await api.all('subscriptions', { feed: feed.id });
  if (subscriptions.length === 0) return reload();
  const names = listed(subscriptions.map(({ subscriber }) => subscriber));
  confirm('Remove', feedName(feed), {
    consequence: ['This unsubscribes ', foreign(names), `. ${afterUnsubscribing()}`],
    async action() {
      for (const { id } of subscriptions) await api.delete(`subscriptions/${id}`).catch(unlessGone);
    },
    onDone: () => leave(['Unsubscribed ', foreign(names), '.']),
  });
}

function unlessGone(error) {
  if (error.status !== 404) throw error;
}

function askToErase(feed) {
  confirm('Erase', feedName(feed), {
    consequence: `This deletes the feed and its ${counted(feed.items, 'item')} for good.`,
    async prepare() {
      const { subscriptions } = await api.get('subscriptions', { feed: feed.id, limit: 1 });
      if (subscriptions.length > 0) throw new ApiError(409, 'Someone has subscribed to it meanwhile.');
    },
    action: () => api.delete(`feeds/${feed.id}`),
    onDone: () => leave('Erased.'),
  });
}

export function feedActions(feed) {
  if (!session.may('write')) return null;
  const action = (text, act, iconName, kind) => button(text, () => act(feed), { iconName, kind });
  if (feed.subscriptions.length === 0) {
    return [
      session.may('operator') && action('Erase', askToErase, 'remove'),
      !feed.private && !feed.merged_into && action('Subscribe', askToSubscribe, 'add', 'primary'),
    ];
  }
  return [
    action('Refresh', refresh, 'refresh'),
    session.may('operator') && action('Settings', askForSettings, 'settings'),
    action('Remove', askToRemove, 'remove'),
  ];
}

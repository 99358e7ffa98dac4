// Subscribers: whose subscriptions they are, and what each may have.
import { api, ApiError, pathTo } from '../core/api.js';
import { moment } from '../core/clock.js';
import { foreign, html } from '../core/dom.js';
import { counted, label, listed } from '../core/format.js';
import { address, reload } from '../core/router.js';
import { badge } from '../parts/blocks.js';
import { smallButton } from '../parts/controls.js';
import { ask, confirm } from '../parts/dialog.js';
import { checkbox, choiceField, field, numberField, pair } from '../parts/form.js';
import { listPage } from '../parts/list.js';
import { controlsColumn } from '../parts/table.js';
import { isSubscriber } from '../parts/unknown-names.js';

const TIERS = { free: 'Free', pro: 'Pro: polled at least hourly', team: 'Team: polled at least hourly' };
const LIMITS = { max_subscriptions: 'subscription', max_boosts: 'boost', max_webhooks: 'webhook' };

const pathOf = (name) => pathTo('subscribers', name);

/** The request that adds a subscriber would change one that is there. */
async function refuseIfKnown(values, signal) {
  if (await isSubscriber(values.name, signal))
    throw new ApiError(409, 'There is a subscriber of that name already; edit that one.');
  return values;
}

function askForSubscriber(subscriber = { active: true }) {
  const isNew = !subscriber.name;
  const limit = ([name, noun]) =>
    numberField(`Most ${noun}s`, name, subscriber[name], { placeholder: 'no limit' });
  ask(isNew ? 'Add a subscriber' : `The subscriber ${subscriber.name}`, {
    fields: [
      isNew && field('Name', { name: 'name', required: true }),
      choiceField('Tier', 'tier', TIERS, subscriber.tier),
      checkbox('Active: their feeds are fetched', 'active', subscriber.active),
      pair(Object.entries(LIMITS).map(limit)),
    ],
    submit: 'Save',
    prepare: isNew ? refuseIfKnown : undefined,
    action: (_, { name = subscriber.name, ...changed }) => api.put(pathOf(name), changed),
    onDone: reload,
  });
}

async function askToRemove({ name }) {
  const tokens = (await api.all('tokens')).filter(({ subscriber }) => subscriber === name);
  const names = listed(tokens.map((token) => token.name ?? `token ${token.id}`));
  confirm('Remove', `the subscriber ${name}`, {
    consequence: [
      'This ends all their subscriptions, and revokes the tokens that are bound to them',
      tokens.length > 0
        ? [' (', foreign(names), '), with the webhooks and outputs that those made.']
        : ' (there are none).',
    ],
    fields: checkbox(
      'Also erase, for good, their other webhooks and outputs, ' +
        'and each feed that they follow or once did and no one else follows, with its items',
      'purge',
    ),
    action: (query) => api.delete(pathOf(name), { query }),
  });
}

function summary(subscriber) {
  const limits = Object.entries(LIMITS)
    .filter(([name]) => subscriber[name] !== null)
    .map(([name, noun]) => counted(subscriber[name], noun));
  return [
    html.a(
      { class: 'name', href: address('feeds', { subscriber: subscriber.name }) },
      foreign(subscriber.name),
    ),
    html.small(limits.length > 0 ? `At most ${listed(limits)}` : 'No limits'),
  ];
}

export const subscribersPage = listPage('subscribers', {
  title: 'Subscribers',
  lead: 'Each has subscriptions of their own. A feed that several follow is fetched once.',
  add: { text: 'Add subscriber', action: askForSubscriber },
  search: 'Search subscribers',
  query: { order: 'name' },
  columns: [
    { title: 'Subscriber', kind: 'main', cell: summary },
    { title: 'State', cell: ({ active }) => (active ? badge('Active', 'push') : badge('Inactive')) },
    { title: 'Tier', cell: ({ tier }) => label(tier) },
    { title: 'Since', kind: 'number', cell: (subscriber) => moment(subscriber.created_at) },
    controlsColumn((subscriber) => [
      smallButton('Edit', () => askForSubscriber(subscriber)),
      smallButton('Remove', () => askToRemove(subscriber)),
    ]),
  ],
  empty: ['No subscribers yet', 'The first subscription under a name makes one.'],
});

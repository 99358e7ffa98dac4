// The webhooks that this token may see, and how their deliveries are going.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { foreign, html } from '../core/dom.js';
import { counted } from '../core/format.js';
import { reload } from '../core/router.js';
import { badge, emptyState, pageHead } from '../parts/blocks.js';
import { button, checkbox, field } from '../parts/controls.js';
import { ask, askToRemove, tell } from '../parts/dialog.js';
import { pagedTable } from '../parts/table.js';

const FILTERS = {
  feed: 'feed',
  subscriber: 'subscriber',
  tag: 'tag',
  q: 'search',
  since: 'since',
  until: 'until',
};

function showSecret({ secret }) {
  reload();
  tell(
    'Webhook added',
    html.p('Deliveries are signed with this secret. Copy it now: it is not shown again.'),
    field('Secret', {
      name: 'secret',
      readonly: true,
      value: secret,
      onfocus: ({ target }) => target.select(),
    }),
  );
}

function askForWebhook() {
  ask('Add a webhook', {
    fields: [
      field(
        'Address',
        { name: 'url', type: 'url', required: true, placeholder: 'https://' },
        'New items are posted there in order, and retried until it accepts them.',
      ),
      html.div(
        { class: 'pair' },
        field('Only items that match', { name: 'q', placeholder: 'any words' }),
        field('Only feeds with the tag', { name: 'tag', placeholder: 'any tag' }),
      ),
      checkbox('Send edits and deletions too', 'updates'),
    ],
    submit: 'Add',
    action: ({ url, q, tag, updates }) =>
      api.post('webhooks', {
        url,
        q: q.trim() || undefined,
        tag: tag.trim() || undefined,
        updates: Boolean(updates),
      }),
    onDone: showSecret,
  });
}

function askToRemoveWebhook({ id }) {
  askToRemove(
    'Remove this webhook?',
    'What it has not been sent yet never will be.',
    () => api.delete(`webhooks/${id}`),
    reload,
  );
}

function summary(webhook) {
  const { last_error: error, next_attempt_at: next, gap } = webhook.status;
  const filters = Object.entries(FILTERS)
    .filter(([name]) => webhook[name])
    .map(([name, words]) => `${words}: ${webhook[name]}`);
  return [
    html.span({ class: 'name' }, foreign(webhook.url)),
    html.small(foreign(filters.join(' · ') || 'Every new item')),
    error && html.small({ class: 'error' }, foreign(error), next && [' · next try ', moment(next)]),
    gap && html.small({ class: 'error' }, `Retention overtook it: ${counted(gap.events, 'event')} missed`),
  ];
}

const COLUMNS = [
  { title: 'Webhook', kind: 'main', cell: summary },
  {
    title: 'State',
    cell: ({ status }) => (status.state === 'ok' ? badge('Delivering', 'push') : badge('Failing', 'bad')),
  },
  { title: 'Behind by', kind: 'number', cell: ({ status }) => counted(status.lag, 'event') },
  { title: 'Last delivery', kind: 'number', cell: ({ status }) => moment(status.last_success_at) },
  {
    title: 'Actions',
    kind: 'controls',
    cell: (webhook) => button('Remove', () => askToRemoveWebhook(webhook), { kind: 'small' }),
  },
];

export function webhooksPage({ signal }) {
  return [
    pageHead('Webhooks', {
      lead: 'Items posted to your own services, signed and in order.',
      actions: button('Add webhook', askForWebhook, { iconName: 'add', kind: 'primary', name: 'add' }),
    }),
    pagedTable({
      columns: COLUMNS,
      records: () => api.each('webhooks', {}, signal),
      empty: emptyState(
        'webhooks',
        'No webhooks yet',
        'Add one to have new items posted to a service of yours. With a search, it makes a keyword alert.',
      ),
    }),
  ];
}

// The tokens that programs and people sign in with. The server's own admin token is not among them.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { foreign, html } from '../core/dom.js';
import { bareUrl, label, listed } from '../core/format.js';
import { session } from '../core/session.js';
import { badge } from '../parts/blocks.js';
import { smallButton } from '../parts/controls.js';
import { ask, confirm, tellSecret } from '../parts/dialog.js';
import { choiceField, field } from '../parts/form.js';
import { listPage } from '../parts/list.js';
import { controlsColumn } from '../parts/table.js';
import { warnOfUnknownNames } from '../parts/unknown-names.js';

const SCOPES = {
  read: 'Read feeds and items',
  write: 'Also subscribe, and make webhooks and outputs',
  admin: 'Everything',
  metrics: 'Only read the metrics',
};

const nameOf = ({ id, name }) => (name ? `the token ${name}` : `token ${id}`);

const showToken = (title, { token }) => tellSecret(title, 'It is sent as a bearer token.', 'Token', token);

function askForToken() {
  ask('Add a token', {
    fields: [
      field('Name', { name: 'name' }, 'What it is for.'),
      choiceField('It may', 'scope', SCOPES),
      field('Subscriber', { name: 'subscriber', placeholder: 'anyone' }, 'It then sees only their feeds.'),
    ],
    submit: 'Add',
    prepare: warnOfUnknownNames(),
    action: (values) => api.post('tokens', values),
    onDone: (token) => showToken('Token added', token),
  });
}

function askToRotate(token) {
  confirm('Replace', nameOf(token), {
    consequence: 'The old one stops working at once. Its webhooks and outputs stay.',
    action: () => api.post(`tokens/${token.id}/rotate`),
    onDone: (rotated) => showToken('Token replaced', rotated),
  });
}

async function askToRevoke(token) {
  const madeByIt = async (list) => (await api.all(list)).filter((made) => made.token_id === token.id);
  const names = [
    ...(await madeByIt('webhooks')).map(({ url }) => `the webhook to ${bareUrl(url)}`),
    ...(await madeByIt('outputs')).map(({ title }) => `the output ${title}`),
  ];
  confirm('Revoke', nameOf(token), {
    consequence: [
      'It stops working at once. ',
      names.length > 0
        ? ['This also removes ', foreign(listed(names)), '.']
        : 'It has no webhooks or outputs.',
    ],
    action: () => api.delete(`tokens/${token.id}`),
  });
}

/** Replacing one's own token would end the session before the new one could be copied. */
function controls(token) {
  if (token.id === session.id) return html.small('You are signed in with it');
  return [smallButton('Replace', () => askToRotate(token)), smallButton('Revoke', () => askToRevoke(token))];
}

export const tokensPage = listPage('tokens', {
  title: 'Tokens',
  lead: 'Give each program its own, with no more rights than it needs.',
  add: { text: 'Add token', action: askForToken },
  columns: [
    {
      title: 'Token',
      kind: 'main',
      cell: ({ id, name }) => html.span({ class: 'name' }, foreign(name ?? `Token ${id}`)),
    },
    { title: 'Scope', cell: ({ scope }) => badge(label(scope), scope === 'admin' ? 'warn' : 'quiet') },
    { title: 'Subscriber', cell: ({ subscriber }) => foreign(subscriber ?? 'anyone') },
    { title: 'Made', kind: 'number', cell: (token) => moment(token.created_at) },
    controlsColumn(controls),
  ],
  empty: ['No tokens yet', 'The server’s own admin token works without being listed here.'],
});

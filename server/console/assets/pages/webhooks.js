// The webhooks that this token may see, to programs and to chats, and how their deliveries are going.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { fill, foreign, html } from '../core/dom.js';
import { bareUrl, counted, duration, label } from '../core/format.js';
import { reload } from '../core/router.js';
import { errorLine } from '../parts/advice.js';
import { badge, notice } from '../parts/blocks.js';
import { smallButton, toast } from '../parts/controls.js';
import { ask, confirm, tell, tellSecret } from '../parts/dialog.js';
import { filterFields, filterLine } from '../parts/filters.js';
import { checkbox, choiceField, field, folded, linesField, pair } from '../parts/form.js';
import { listPage } from '../parts/list.js';
import { controlsColumn } from '../parts/table.js';

const FORMATS = {
  tidings: { words: 'A program', help: 'New items are posted there in order, until it accepts them.' },
  slack: { words: 'Slack', help: 'An incoming webhook’s address.' },
  discord: { words: 'Discord', help: 'A channel’s webhook address.' },
  ntfy: { words: 'ntfy', help: 'The topic’s address.' },
  matrix: { words: 'Matrix', help: '…/rooms/ROOM/send/m.room.message, with “Bearer TOKEN” under More.' },
  telegram: { words: 'Telegram', help: '…/botTOKEN/sendMessage?chat_id=CHAT' },
  teams: { words: 'Teams', help: 'A workflow’s address.' },
  mattermost: { words: 'Mattermost', help: 'An incoming webhook’s address.' },
  custom: { words: 'Another service', help: 'Its body and escape are set through the API.' },
};
const PACES = { 0: 'At once', 3600: 'Hourly digest', 86400: 'Daily digest', 604800: 'Weekly digest' };

const isChat = ({ format }) => format !== 'tidings';

/** A chat's address is shown without its secret part, so two may look alike. */
const nameOf = ({ id, url }) => `webhook ${id} to ${bareUrl(url)}`;

function webhookFields(webhook) {
  const { url, format, every, template } = webhook;
  const kinds = Object.fromEntries(Object.entries(FORMATS).map(([name, { words }]) => [name, words]));
  const paces = { ...(every && { [every]: `Digest every ${duration(every)}` }), ...PACES };
  const kind = choiceField('Send to', 'format', kinds, format);
  const help = html.span();
  const message = linesField(
    'Message',
    'template',
    template,
    'With {title}, {url}, {feed_title}, {author} and {summary}.',
  );
  function adapt() {
    fill(help, FORMATS[kind.control.value].help);
    message.hidden = kind.control.value === 'tidings';
  }
  kind.addEventListener('change', adapt);
  adapt();
  return [
    pair(kind, choiceField('When', 'every', paces, String(every ?? 0))),
    field(
      'Address',
      { name: 'url', value: url, required: true, inputmode: 'url', placeholder: 'https://' },
      help,
    ),
    filterFields(webhook),
    checkbox('Send edits and deletions too', 'updates', webhook.updates),
    webhook.id && checkbox('Pause it: send nothing, and keep its place', 'paused', webhook.paused),
    folded(
      'More',
      message,
      field(
        'Authorization header',
        { name: 'headers', type: 'password', autocomplete: 'new-password' },
        webhook.id && 'It replaces all its headers. Left empty, they stay.',
      ),
    ),
  ];
}

function bodyOf({ every, headers, ...values }) {
  if (values.format === 'tidings') values.template = null;
  return {
    ...values,
    every: every && (Number(every) || null),
    headers: headers && { Authorization: headers },
  };
}

const showSecret = (title, { secret }) =>
  tellSecret(title, 'Deliveries are signed with this secret.', 'Secret', secret);

function askForWebhook() {
  ask('Add a webhook', {
    fields: webhookFields({ format: 'tidings' }),
    submit: 'Add',
    action: (_, given) => api.post('webhooks', bodyOf(given)),
    onDone(webhook) {
      if (!isChat(webhook)) return showSecret('Webhook added', webhook);
      toast('Added. Test sends it a sample.');
      reload();
    },
  });
}

function askForChanges(webhook) {
  ask(`Webhook ${webhook.id}`, {
    fields: webhookFields(webhook),
    submit: 'Save',
    action: (_, changed) => api.patch(`webhooks/${webhook.id}`, bodyOf(changed)),
    onDone: reload,
  });
}

async function test(webhook) {
  const { status, body, error } = await api.post(`webhooks/${webhook.id}/test`);
  const accepted = status >= 200 && status < 300;
  tell(
    accepted ? 'The sample was accepted' : 'The sample was not delivered',
    html.p(foreign(`It was sent by ${nameOf(webhook)}.`), status && ` The answer was HTTP ${status}.`),
    error && notice('bad', foreign(error)),
    body && html.pre({ class: 'scroll' }, body),
  );
}

function askToRotate(webhook) {
  confirm('Replace', `the secret of ${nameOf(webhook)}`, {
    consequence: 'For a day, deliveries are signed with the old secret as well.',
    action: () => api.post(`webhooks/${webhook.id}/rotate`),
    onDone: (rotated) => showSecret('Secret replaced', rotated),
  });
}

function askToRemove(webhook) {
  confirm('Remove', nameOf(webhook), {
    consequence: 'What it has not been sent yet never will be.',
    action: () => api.delete(`webhooks/${webhook.id}`),
  });
}

function summary(webhook) {
  const { last_error: error, next_attempt_at: next, next_digest_at: digest, gap, skipped } = webhook.status;
  return [
    html.span(
      { class: 'name' },
      isChat(webhook) && `${FORMATS[webhook.format].words}: `,
      foreign(webhook.url),
    ),
    filterLine(webhook),
    digest && html.small(`A digest every ${duration(webhook.every)}, next `, moment(digest)),
    errorLine(error, next && [' · next try ', moment(next)]),
    gap && errorLine(`Retention overtook it: ${counted(gap.events, 'event')} missed`),
    skipped > 0 && errorLine(`The chat refused ${counted(skipped, 'item')} for good`),
  ];
}

function stateBadge({ status }) {
  if (status.state !== 'ok') return badge(label(status.state), status.state === 'paused' ? 'quiet' : 'bad');
  if (!status.last_attempt_at) return badge('Not tried yet');
  return status.last_success_at && !status.last_error
    ? badge('Delivering', 'push')
    : badge('Trying again', 'warn');
}

export const webhooksPage = listPage('webhooks', {
  title: 'Webhooks',
  lead: 'Items sent to your own programs and to chats, in order.',
  add: { text: 'Add webhook', action: askForWebhook },
  columns: [
    { title: 'Webhook', kind: 'main', cell: summary },
    { title: 'State', cell: stateBadge },
    { title: 'Waiting', kind: 'number', cell: ({ status }) => counted(status.lag, 'item') },
    { title: 'Last delivery', kind: 'number', cell: ({ status }) => moment(status.last_success_at) },
    controlsColumn((webhook) => [
      !isChat(webhook) && smallButton('New secret', () => askToRotate(webhook)),
      smallButton('Test', () => test(webhook)),
      smallButton('Edit', () => askForChanges(webhook)),
      smallButton('Remove', () => askToRemove(webhook)),
    ]),
  ],
  empty: [
    'No webhooks yet',
    'Add one to have new items sent to a program or a chat. With a search, it makes a keyword alert.',
  ],
});

// The webhooks that this token may see, to programs and to chats, and how their deliveries are going.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { foreign, html, outsideLink } from '../core/dom.js';
import { bareUrl, counted, duration, label } from '../core/format.js';
import { reload } from '../core/router.js';
import { errorLine } from '../parts/advice.js';
import { badge, notice } from '../parts/blocks.js';
import { smallButton, toast } from '../parts/controls.js';
import { ask, confirm, tell, tellSecret } from '../parts/dialog.js';
import { filterLine } from '../parts/filters.js';
import { listPage } from '../parts/list.js';
import { controlsColumn } from '../parts/table.js';
import { FORMATS, isChat, webhookForm } from '../parts/webhook-form.js';

/** A chat's address is shown without its secret part, so only a name or an id tells two apart. */
const titleOf = ({ id, name }) => name ?? `Webhook ${id}`;
const nameOf = ({ id, name, url }) => `webhook ${name ? `“${name}”` : id} to ${bareUrl(url)}`;

const isStuck = ({ status }) => status.state === 'gone' || status.state === 'failing';

/** Any change, even an empty one, ends the wait after a failure. */
const endWait = ({ id }) => api.patch(`webhooks/${id}`, {});

const showSecret = (title, { secret }) =>
  tellSecret(title, 'Deliveries are signed with this secret.', 'Secret', secret);

function askForWebhook() {
  ask('Add a webhook', {
    ...webhookForm({ format: 'tidings', minor: true }),
    onDone(webhook) {
      if (!isChat(webhook)) return showSecret('Webhook added', webhook);
      toast('Added. Test sends it a sample.');
      reload();
    },
  });
}

function askForChanges(webhook) {
  ask(titleOf(webhook), { ...webhookForm(webhook), onDone: reload });
}

async function retry(webhook) {
  await endWait(webhook);
  toast('Trying again now.');
  reload();
}

async function test(webhook) {
  const { status, body, error } = await api.post(`webhooks/${webhook.id}/test`);
  const accepted = status >= 200 && status < 300;
  const resumes = accepted && isStuck(webhook);
  if (resumes) await endWait(webhook);
  tell(
    accepted ? 'The sample was accepted' : 'The sample was not delivered',
    html.p(foreign(`It was sent by ${nameOf(webhook)}.`), status && ` The answer was HTTP ${status}.`),
    resumes && html.p('So the items that waited are being sent now.'),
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

function showSkipped({ status: { skipped, last_skipped: last } }) {
  tell(
    `${counted(skipped, 'item')} could not be delivered`,
    html.p(
      'The latest was ',
      outsideLink(last.url, last.title ?? last.url ?? 'an item that is no longer stored'),
      ', ',
      moment(last.at),
      '.',
    ),
    html.pre({ class: 'scroll' }, last.error),
  );
}

function summary(webhook) {
  const { next_attempt_at: next, next_digest_at: digest, gap, skipped, last_skipped: last } = webhook.status;
  return [
    html.span({ class: 'name' }, foreign(titleOf(webhook))),
    html.small(isChat(webhook) && `${FORMATS[webhook.format].words}: `, foreign(webhook.url)),
    filterLine(webhook),
    digest && html.small(`A digest every ${duration(webhook.every)}, next `, moment(digest)),
    errorLine(webhook.status.last_error),
    next && !webhook.paused && html.small('Next try ', moment(next)),
    gap && errorLine(`Retention overtook it: ${counted(gap.events, 'event')} missed`),
    skipped > 0 &&
      errorLine(`Skipped ${counted(skipped, 'item')}`, last?.title && foreign(`, last “${last.title}”`)),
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
      isStuck(webhook) && smallButton('Try now', () => retry(webhook)),
      webhook.status.last_skipped && smallButton('Skipped', () => showSkipped(webhook)),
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

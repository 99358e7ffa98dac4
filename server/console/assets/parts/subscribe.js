// The two ways to subscribe: one feed by its address, or many from an OPML file.
import { api, request } from '../core/api.js';
import { foreign, html } from '../core/dom.js';
import { bareUrl, capitalised, counted, feedName, number } from '../core/format.js';
import { go, reload } from '../core/router.js';
import { session } from '../core/session.js';
import { explained } from './advice.js';
import { badge, facts, hint, notice } from './blocks.js';
import { button, toast } from './controls.js';
import { ask, tell } from './dialog.js';
import { authOf, findChoices, passwordFields } from './discovery.js';
import { checkbox, field, listField, pair } from './form.js';

const PREVIEWED_ITEMS = 3;

const subscriberField = (value) =>
  !session.subscriber && field('Subscriber', { name: 'subscriber', placeholder: 'default', value });

async function discover(values, signal) {
  const feeds = await findChoices(values.url, authOf(values), signal);
  return { ...values, auth: authOf(values), choices: (feeds.length > 1 || feeds[0].isPublic) && feeds };
}

async function subscribe({ url, auth, subscriber, tags, boost }) {
  const body = { url, auth, subscriber, tags, boost, keep_existing: true };
  const response = await request('POST', 'subscriptions', { body });
  const subscription = await response.json();
  const name = foreign(feedName({ ...subscription.feed, subscriptions: [subscription] }));
  if (response.status === 201) toast(['Subscribed to ', name]);
  else toast([foreign(subscription.subscriber), ' follows ', name, ' already. Nothing was changed.']);
  go(`feeds/${subscription.feed.id}`);
}

function preview(feed, index) {
  return html.label(
    { class: 'check preview' },
    html.input({ type: 'radio', name: 'choice', value: index, checked: index === 0 }),
    html.div(
      html.span({ class: 'name' }, foreign(feedName(feed))),
      feed.hub && [' ', badge('Has a hub', 'push')],
      feed.isPublic && [' ', badge('Public', 'warn')],
      html.small(bareUrl(feed.url)),
      feed.description && html.small(foreign(feed.description)),
      html.ul(feed.items.slice(0, PREVIEWED_ITEMS).map((item) => html.li(foreign(item.title || 'Untitled')))),
    ),
  );
}

function askWhich({ choices, subscriber, tags, boost }) {
  const doubt =
    'The password may be wrong: the site gave a page that leads only to feeds that anyone can read.';
  ask(`This site has ${counted(choices.length, 'feed')}`, {
    fields: [
      choices.every(({ isPublic }) => isPublic) && notice('warn', doubt),
      html.div({ class: 'scroll' }, choices.map(preview)),
    ],
    submit: 'Subscribe',
    action: ({ choice }) => subscribe({ ...choices[choice].source, subscriber, tags, boost }),
  });
}

/** For a feed that is stored, but that nobody follows. */
export function askToSubscribe(feed) {
  ask(`Subscribe to ${feedName(feed)}`, {
    fields: pair(subscriberField(), listField('Tags', 'tags', [], 'news, weather')),
    submit: 'Subscribe',
    action: (values) => subscribe({ ...values, url: feed.url }),
  });
}

function askForFeed(subscriber) {
  ask('Add a feed', {
    fields: [
      field(
        'Address',
        { name: 'url', required: true, inputmode: 'url', placeholder: 'https://' },
        'A feed, or a page that links to one.',
      ),
      pair(subscriberField(subscriber), listField('Tags', 'tags', [], 'news, weather')),
      checkbox('Boost it, so that it is polled more often', 'boost'),
      passwordFields('It needs a password'),
    ],
    submit: 'Subscribe',
    prepare: discover,
    action: async (values) => (values.choices ? values : subscribe(values)),
    onDone: (unsettled) => unsettled && askWhich(unsettled),
  });
}

function entryRow({ url, title, line, detail }, tone) {
  return html.li(
    html.span({ class: 'name' }, foreign(title || url || 'An outline')),
    title && url && html.small(foreign(url)),
    html.small({ class: tone }, line && `Line ${number(line)}: `, explained(capitalised(detail))),
  );
}

function entryList(title, entries, tone) {
  const rows = entries.map((entry) => entryRow(entry, tone));
  return (
    rows.length > 0 &&
    html.div(html.h3(title), html.ul({ class: 'rows scroll', tabindex: 0, 'aria-label': title }, rows))
  );
}

function reportImport({ added, existing, rejected, ignored, repairs }) {
  reload();
  tell(
    `${counted(added, 'feed')} added`,
    facts(
      [
        ['Added', number(added)],
        ['Already there', number(existing)],
        ['Rejected', number(rejected.length)],
      ],
      'figures',
    ),
    entryList('Rejected', rejected, 'error'),
    entryList('Settings that were left out', ignored),
    repairs && hint('The file was damaged, and read as far as possible: ', repairs),
    added > 0 && hint('They are being fetched now, at the pace that each host allows.'),
  );
}

function askForOpml(subscriber) {
  ask('Import OPML', {
    fields: [
      field(
        'File',
        { name: 'file', type: 'file', required: true },
        'The export of another reader. Its folders become tags.',
      ),
      subscriberField(subscriber),
    ],
    submit: 'Import',
    action: ({ file, ...query }) => api.post('opml', file, { query }),
    onDone: reportImport,
  });
}

/** Nothing for a token that may not subscribe. */
export function subscribeButtons(subscriber) {
  return (
    session.may('write') && [
      button('Import OPML', () => askForOpml(subscriber), { iconName: 'import' }),
      button('Add feed', () => askForFeed(subscriber), { iconName: 'add', kind: 'primary' }),
    ]
  );
}

// The two ways to subscribe: one feed by its address, or many from an OPML file.
import { api, request } from '../core/api.js';
import { foreign, html } from '../core/dom.js';
import { bareUrl, counted, feedName, number } from '../core/format.js';
import { go, reload } from '../core/router.js';
import { session } from '../core/session.js';
import { errorLine } from './advice.js';
import { badge, facts, hint } from './blocks.js';
import { button, toast } from './controls.js';
import { ask, tell } from './dialog.js';
import { checkbox, field, listField, pair } from './form.js';
import { authOf, findFeeds, passwordFields } from './subscription-actions.js';

const REJECTIONS_SHOWN = 200;
const PREVIEWED_ITEMS = 3;

const subscriberField = (value) =>
  !session.subscriber && field('Subscriber', { name: 'subscriber', placeholder: 'default', value });

async function discover(values, signal) {
  const feeds = await findFeeds(values.url, authOf(values), signal);
  // Credentials are for the address that was typed. The server knows how far they may follow from there.
  const isPrivate = authOf(values) || /^(\w+:\/\/)?[^/]*@/.test(values.url);
  return { ...values, choices: feeds.length > 1 && !isPrivate && feeds };
}

async function subscribe(values) {
  const { url, subscriber, tags, boost } = values;
  const body = { url, subscriber, tags, boost, auth: authOf(values), keep_existing: true };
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
    html.input({ type: 'radio', name: 'url', value: feed.url, checked: index === 0 }),
    html.div(
      html.span({ class: 'name' }, foreign(feedName(feed))),
      feed.hub && [' ', badge('Has a hub', 'push')],
      html.small(bareUrl(feed.url)),
      feed.description && html.small(foreign(feed.description)),
      html.ul(feed.items.slice(0, PREVIEWED_ITEMS).map((item) => html.li(foreign(item.title || 'Untitled')))),
    ),
  );
}

function askWhich(values) {
  ask(`This site has ${values.choices.length} feeds`, {
    fields: html.div({ class: 'scroll' }, values.choices.map(preview)),
    submit: 'Subscribe',
    action: ({ url }) => subscribe({ ...values, url }),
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

function reportImport({ added, existing, rejected, ignored, repairs }) {
  const unshown = rejected.length - REJECTIONS_SHOWN;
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
    rejected.length > 0 &&
      html.ul(
        { class: 'rows scroll', tabindex: 0, 'aria-label': 'Rejected' },
        rejected
          .slice(0, REJECTIONS_SHOWN)
          .map(({ url, title, detail }) => html.li(foreign(url || title || 'An outline'), errorLine(detail))),
      ),
    unshown > 0 && hint(`And ${number(unshown)} more, which \`tidings import\` lists.`),
    ignored.some(({ setting }) => setting === 'filters') && hint("The other reader's filters were not imported."),
    ignored.some(({ setting }) => setting === 'disabled') && hint('Feeds marked as disabled were imported too.'),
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

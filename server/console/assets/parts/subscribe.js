// The two ways to subscribe: one feed by its address, or many from an OPML file.
import { api } from '../core/api.js';
import { foreign, html } from '../core/dom.js';
import { counted, feedName, number } from '../core/format.js';
import { go } from '../core/router.js';
import { session } from '../core/session.js';
import { facts, hint } from './blocks.js';
import { button, checkbox, field, toast } from './controls.js';
import { ask, tell } from './dialog.js';

const REJECTIONS_SHOWN = 200;

const subscriberField = () =>
  !session.subscriber && field('Subscriber', { name: 'subscriber', placeholder: 'default' });

function subscribe({ url, subscriber, tags, boost, username, password }) {
  return api.post('subscriptions', {
    url: /^\s*(\w+:\/\/|feed:)/.test(url) ? url : `https://${url.trim()}`,
    subscriber: subscriber?.trim() || undefined,
    tags: tags
      .split(',')
      .map((tag) => tag.trim())
      .filter(Boolean),
    boost: Boolean(boost),
    auth: username || password ? { username, password } : undefined,
  });
}

function askForFeed() {
  ask('Add a feed', {
    fields: [
      field(
        'Address',
        { name: 'url', required: true, inputmode: 'url', placeholder: 'https://' },
        'A feed, or a page that links to one.',
      ),
      html.div(
        { class: 'pair' },
        subscriberField(),
        field('Tags', { name: 'tags', placeholder: 'news, weather' }),
      ),
      checkbox('Boost it, so that it is polled more often', 'boost'),
      html.details(
        html.summary('It needs a password'),
        html.div(
          { class: 'pair' },
          field('User name', { name: 'username' }),
          field('Password', { name: 'password', type: 'password', autocomplete: 'new-password' }),
        ),
      ),
    ],
    submit: 'Subscribe',
    action: subscribe,
    onDone({ feed }) {
      toast(['Subscribed to ', foreign(feedName(feed))]);
      go(`feeds/${feed.id}`);
    },
  });
}

function reportImport({ added, existing, rejected, repairs }) {
  const unshown = rejected.length - REJECTIONS_SHOWN;
  go('feeds');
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
          .map(({ url, title, detail }) =>
            html.li(foreign(url || title || 'An outline'), html.small({ class: 'error' }, detail)),
          ),
      ),
    unshown > 0 && hint(`And ${number(unshown)} more, which \`tidings import\` lists.`),
    repairs && hint('The file was damaged, and read as far as possible: ', repairs),
    added > 0 && hint('They are being fetched now, at the pace that each host allows.'),
  );
}

function askForOpml() {
  ask('Import OPML', {
    fields: [
      field(
        'File',
        { name: 'file', type: 'file', required: true },
        'The export of another reader. Its folders become tags.',
      ),
      subscriberField(),
    ],
    submit: 'Import',
    action: ({ file, subscriber }) => api.post('opml', file, { subscriber: subscriber?.trim() }),
    onDone: reportImport,
  });
}

/** Nothing for a token that may not subscribe. */
export function subscribeButtons() {
  return (
    session.may('write') && [
      button('Import OPML', askForOpml, { iconName: 'import' }),
      button('Add feed', askForFeed, { iconName: 'add', kind: 'primary' }),
    ]
  );
}

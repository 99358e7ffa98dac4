// All feeds, failing ones first. The server searches and pages, so their number does not matter.
import { api } from '../core/api.js';
import { hasPassed, moment } from '../core/clock.js';
import { foreign, html } from '../core/dom.js';
import { bareUrl, number } from '../core/format.js';
import { address, noteQuery } from '../core/router.js';
import { session } from '../core/session.js';
import { emptyState, pageHead } from '../parts/blocks.js';
import { searchBox, select } from '../parts/controls.js';
import { liveList } from '../parts/list.js';
import { feedBadges, feedSummary, isPolledOnly, PUSH_STATES, SUBSCRIPTIONS_NAMED } from '../parts/status.js';
import { subscribeButtons } from '../parts/subscribe.js';
import { table } from '../parts/table.js';

const CHOICES = {
  followed: 'Followed',
  all: 'All, removed too',
  failing: 'Failing',
  ...Object.fromEntries(Object.entries(PUSH_STATES).map(([state, { words }]) => [state, words])),
};

const COLUMNS = [
  { title: 'Feed', kind: 'main', cell: feedSummary },
  { title: 'State', cell: feedBadges },
  { title: 'Items', kind: 'number', cell: (feed) => number(feed.items) },
  { title: 'Last new item', kind: 'number', cell: (feed) => moment(feed.last_new_at) },
  {
    title: 'Next poll',
    kind: 'number',
    cell: ({ poll }) => (hasPassed(poll.next_at) ? 'due' : moment(poll.next_at)),
  },
];

/** A feed outlives its last reader. It is left out unless it is asked for, by a choice, a search or a domain. */
function isWanted(feed, { q, domain, show }) {
  if (show === 'polled') return isPolledOnly(feed) && feed.poll.interval_s;
  return q || domain || show === 'all' || feed.subscriptions.length > 0;
}

/** The second pass reads all feeds, so that one that fails or recovers in between is listed, and once. */
async function* failingFirst(filters, signal) {
  const { show, ...query } = { ...filters, subscriptions: SUBSCRIPTIONS_NAMED };
  if (Object.hasOwn(PUSH_STATES, show) && show !== 'polled') query.push = show;
  const seen = new Set();
  for (const failing of show === 'failing' ? [true] : [true, null]) {
    for await (const feed of api.each('feeds', { ...query, failing }, signal)) {
      if (!seen.has(feed.id) && isWanted(feed, filters)) yield feed;
      seen.add(feed.id);
    }
  }
}

function nothingFound({ q, domain, show }) {
  if (q) return emptyState('search', 'No feed matches', 'The search looks at titles, addresses and tags.');
  if (show === 'failing')
    return emptyState('overview', 'No feed is failing', 'One whose last poll failed is listed here.');
  if (Object.hasOwn(PUSH_STATES, show))
    return emptyState('search', 'No feed is in this state', 'Choose another above.');
  if (domain)
    return emptyState('search', 'No feed is in this domain', 'A domain covers every name below it.');
  return emptyState(
    'feeds',
    'No feeds yet',
    session.may('write')
      ? 'Add a feed by its address, or import an OPML file from another reader.'
      : 'This token can read feeds, but it takes a write token to add them.',
  );
}

function lead({ hub, domain, subscriber }) {
  if (!hub && !domain && !subscriber) return 'Failing ones come first.';
  return [
    'Only those',
    subscriber && [' of ', foreign(subscriber)],
    domain && [' in the domain ', foreign(domain)],
    hub && [' at the hub ', foreign(bareUrl(hub))],
    '. ',
    html.a({ href: address('feeds') }, 'Show every feed'),
  ];
}

export async function feedsPage(visit) {
  const { query, signal } = visit;
  const filters = {
    q: query.q,
    show: query.show,
    hub: query.hub,
    domain: query.domain,
    subscriber: query.subscriber,
  };
  const list = await liveList(visit, {
    records: () => failingFirst({ ...filters }, signal),
    draw: (feeds) => table(COLUMNS, feeds),
    empty: () => nothingFound(filters),
  });

  function filter(change) {
    noteQuery(Object.assign(filters, change));
    list.startOver();
  }

  return [
    pageHead('Feeds', { lead: lead(filters), actions: subscribeButtons(filters.subscriber) }),
    html.div(
      { class: 'toolbar' },
      searchBox({ text: 'Search feeds', value: filters.q, signal, onSearch: (q) => filter({ q }) }),
      select('Show', CHOICES, filters.show, (show) => filter({ show })),
    ),
    list.element,
  ];
}

// All feeds, failing ones first. The server searches and pages, so their number does not matter.
import { api } from '../core/api.js';
import { hasPassed, moment } from '../core/clock.js';
import { fill, html } from '../core/dom.js';
import { number } from '../core/format.js';
import { noteQuery } from '../core/router.js';
import { session } from '../core/session.js';
import { emptyState, pageHead } from '../parts/blocks.js';
import { searchBox, select } from '../parts/controls.js';
import { feedBadges, feedSummary, PUSH_STATES } from '../parts/status.js';
import { subscribeButtons } from '../parts/subscribe.js';
import { pagedTable } from '../parts/table.js';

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

async function* failingFirst({ q, show }, signal) {
  const filters = { q, push: Object.hasOwn(PUSH_STATES, show) ? show : null };
  yield* api.each('feeds', { ...filters, failing: true }, signal);
  if (show !== 'failing') yield* api.each('feeds', { ...filters, failing: false }, signal);
}

/** A feed outlives its last reader. It is left out unless it is asked for, by a choice or by a search. */
async function* chosenFeeds(filters, signal) {
  const onlyFollowed = !filters.q && (filters.show ?? 'followed') === 'followed';
  for await (const feed of failingFirst(filters, signal)) {
    if (!onlyFollowed || feed.poll.reason !== 'no_readers') yield feed;
  }
}

function nothingFound({ q, show }) {
  if (q) return emptyState('search', 'No feed matches', 'The search looks at titles and addresses.');
  if (show === 'failing')
    return emptyState('overview', 'No feed is failing', 'Every feed answered its last poll.');
  if (Object.hasOwn(PUSH_STATES, show))
    return emptyState('search', 'No feed is in this state', 'Choose another above.');
  return emptyState(
    'feeds',
    'No feeds yet',
    session.may('write')
      ? 'Add a feed by its address, or import an OPML file from another reader.'
      : 'This token can read feeds, but it takes a write token to add them.',
  );
}

export function feedsPage({ query, signal }) {
  const filters = { q: query.q, show: query.show };
  const results = html.div();

  function filter(change) {
    Object.assign(filters, change);
    noteQuery(filters);
    const records = () => chosenFeeds(filters, signal);
    fill(results, pagedTable({ columns: COLUMNS, records, empty: nothingFound(filters) }));
  }
  filter({});

  return [
    pageHead('Feeds', { lead: 'Failing ones come first.', actions: subscribeButtons() }),
    html.div(
      { class: 'toolbar' },
      searchBox({
        text: 'Search feeds',
        value: filters.q,
        signal,
        onSearch: (q) => filter({ q }),
      }),
      select('Show', CHOICES, filters.show, (show) => filter({ show })),
    ),
    results,
  ];
}

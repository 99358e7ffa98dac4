// Items, as they arrive or by their dates. A search narrows the past and the stream alike.
import { api } from '../core/api.js';
import { fill, foreign, html } from '../core/dom.js';
import { feedName } from '../core/format.js';
import { address, noteQuery } from '../core/router.js';
import { Arrivals } from '../parts/arrivals.js';
import { badge, emptyState, errorState, loading, pageHead } from '../parts/blocks.js';
import { button, pauseButton, searchBox, select } from '../parts/controls.js';
import { askForFilters, describeFilters, filtersIn } from '../parts/item-filters.js';
import { itemRow } from '../parts/item.js';
import { liveList } from '../parts/list.js';

const ORDERS = { received: 'As they arrive', published: 'By date' };

function nothingYet(filters) {
  if (filters.q || describeFilters(filters))
    return emptyState('search', 'No item matches yet', 'One that does will appear here as it arrives.');
  return emptyState('items', 'Waiting for the first item', 'Items appear here as they are stored.');
}

async function byDate(filters, visit) {
  let paused = false;
  const { element, redraw } = await liveList(visit, {
    records: () => api.each('items', { ...filters, order: 'published' }, visit.signal),
    draw: (items) =>
      html.ol(
        { class: 'rows' },
        items.map((item) => itemRow(item, { withFeed: true, byDate: true })),
      ),
    empty: () => nothingYet(filters),
    isPaused: () => paused,
  });
  const status = html.span({ role: 'status' });
  const toggle = pauseButton((wanted) => {
    paused = wanted;
    fill(status, paused && badge('Paused'));
    if (!paused) redraw();
  });
  return { element, controls: [status, toggle] };
}

/** The list itself stays in the place, so that Back finds it as it was left, and it catches up from there. */
async function asTheyArrive(filters, { signal, place }, onRefused) {
  const list = place.arrivals ?? new Arrivals(filters, nothingYet(filters));
  if (!place.arrivals) await list.loadOlder(signal);
  signal.throwIfAborted();
  place.arrivals = list;
  list.follow(signal).catch(onRefused);
  return list;
}

async function lead(id, signal) {
  if (!id) return 'From every feed, newest first.';
  const feed = await api.get(`feeds/${encodeURIComponent(id)}`, {}, signal);
  return [
    'Only those of ',
    html.a({ href: address(`feeds/${feed.id}`) }, foreign(feedName(feed))),
    '. ',
    html.a({ href: address('items') }, 'Show every feed'),
  ];
}

export async function itemsPage({ query, signal, place }) {
  const chosen = { q: query.q, feed: query.feed, order: query.order, ...filtersIn(query) };
  const [controls, results] = [html.div({ class: 'actions' }), html.div()];
  const filtered = html.p({ class: 'hint' });
  let search = new AbortController();

  function present(view) {
    fill(controls, view.controls);
    fill(results, view.element);
  }

  async function show() {
    const { order, ...filters } = chosen;
    const words = describeFilters(filters);
    fill(filtered, words && [words, ' ', button('Clear', () => change(filtersIn({})), { kind: 'small' })]);
    const visit = { signal: AbortSignal.any([signal, search.signal]), place };
    const fail = (error) => visit.signal.aborted || present({ element: errorState(error, () => change({})) });
    const view = order === 'published' ? byDate(filters, visit) : asTheyArrive(filters, visit, fail);
    await view.then((ready) => visit.signal.aborted || present(ready), fail);
  }

  function change(choice) {
    noteQuery(Object.assign(chosen, choice));
    search.abort();
    search = new AbortController();
    place.arrivals = place.rows = null;
    present({ element: loading() });
    show();
  }

  const [words] = await Promise.all([lead(query.feed, signal), show()]);
  const text = 'Search: words, "a phrase", OR, -word';
  return [
    pageHead('Items', { lead: words, actions: controls }),
    html.div(
      { class: 'toolbar' },
      searchBox({ text, value: query.q, signal, onSearch: (q) => change({ q }) }),
      select('Order', ORDERS, query.order, (order) => change({ order })),
      button('Filters', () => askForFilters(chosen, change), { iconName: 'settings' }),
    ),
    filtered,
    results,
  ];
}

// Items as they arrive, newest first. A search narrows the past and the stream alike.
import { api } from '../core/api.js';
import { fill, html } from '../core/dom.js';
import { number } from '../core/format.js';
import { address, noteQuery } from '../core/router.js';
import { followItems } from '../core/stream.js';
import { badge, emptyState, errorState, loading, pageHead } from '../parts/blocks.js';
import { button, searchBox } from '../parts/controls.js';
import { feedLinker, itemRow } from '../parts/item.js';

const PAGE_SIZE = 30;
const ROWS_KEPT = 200;
const DRAW_MS = 250;

/** A list that grows at both ends, and drops its oldest rows so that it can stay open for days. */
class ItemList {
  #rows = html.ol({ class: 'rows' });
  #more = html.div(
    { class: 'more' },
    button('Show older', () => this.loadOlder()),
  );
  #older;
  #filters;
  #signal;
  #linkToFeed;

  capacity = ROWS_KEPT;

  constructor(filters, signal, empty) {
    this.#filters = filters;
    this.#signal = signal;
    this.#linkToFeed = feedLinker(signal);
    this.element = html.div({ class: 'items' }, html.div({ class: 'sheet' }, this.#rows, this.#more), empty);
  }

  /** Gives the log's end at that moment. */
  async loadOlder() {
    const query = { ...this.#filters, limit: PAGE_SIZE, before: this.#older };
    const { items, next, head } = await api.get('items', query, this.#signal);
    if (query.before !== this.#older) return head; // rows were dropped meanwhile, so these no longer join on
    this.#rows.append(...items.map((item) => this.#row(item)));
    this.capacity += items.length;
    this.#continueAt(next);
    return head;
  }

  addNewer(items) {
    for (const item of items) {
      const row = this.#row(item);
      row.classList.add('fresh');
      this.#rows.prepend(row);
    }
    while (this.#rows.childElementCount > this.capacity) {
      this.#rows.lastChild.remove();
      this.#continueAt(this.#rows.lastChild.dataset.cursor);
    }
  }

  #row(item) {
    return itemRow(item, this.#linkToFeed(item.feed));
  }

  #continueAt(cursor) {
    this.#older = cursor;
    this.#more.hidden = !cursor;
  }
}

/** Holds arrivals until the next drawing, or for as long as the reader has paused. */
class Arrivals {
  #waiting = [];
  #count = 0;
  #paused = false;
  #connected = true;
  #list;
  #timer;

  status = html.span({ role: 'status' });
  toggle = button('Pause', () => this.#togglePause());

  startOver(list) {
    this.#list = list;
    this.#waiting = [];
    this.#count = 0;
    fill(this.status);
  }

  add(item) {
    this.#count += 1;
    // One more than the list holds pushes out all that it has, so no gap can open in it.
    if (this.#waiting.push(item) > this.#list.capacity + 1) this.#waiting.shift();
    this.#timer ??= setTimeout(() => this.#draw(), DRAW_MS);
  }

  setConnected(connected) {
    this.#connected = connected;
    this.#draw();
  }

  #togglePause() {
    this.#paused = !this.#paused;
    fill(this.toggle, this.#paused ? 'Resume' : 'Pause');
    this.#draw();
  }

  #draw() {
    this.#timer = null;
    if (!this.#paused) {
      this.#list?.addNewer(this.#waiting.splice(0));
      this.#count = 0;
    }
    const state = this.#badge();
    if (state.textContent !== this.status.textContent) fill(this.status, state);
  }

  #badge() {
    if (!this.#connected) return badge('Reconnecting…', 'warn');
    return this.#paused ? badge(`Paused, ${number(this.#count)} waiting`) : badge('Live', 'push live');
  }
}

function nothingYet({ q }) {
  if (q) return emptyState('search', 'No item matches yet', 'One that does will appear here as it arrives.');
  return emptyState(
    'items',
    'Waiting for the first item',
    'Items appear here the moment that they are stored.',
  );
}

export function itemsPage({ query, signal }) {
  const results = html.div();
  const arrivals = new Arrivals();
  let search = new AbortController();
  signal.addEventListener('abort', () => search.abort());

  async function follow(q) {
    search.abort();
    search = new AbortController();
    const ended = search.signal;
    const filters = { q, feed: query.feed };
    const list = new ItemList(filters, ended, nothingYet(filters));
    noteQuery(filters);
    arrivals.startOver(list);
    fill(results, loading());
    try {
      const after = await list.loadOlder();
      fill(results, list.element);
      await followItems({
        filters,
        after,
        signal: ended,
        onItem: (item) => arrivals.add(item),
        onConnected: (connected) => arrivals.setConnected(connected),
      });
    } catch (error) {
      if (ended.aborted) return;
      arrivals.startOver(null);
      fill(
        results,
        errorState(error, () => follow(q)),
      );
    }
  }
  follow(query.q);

  const lead = query.feed
    ? [
        'Only those of ',
        feedLinker(signal)(encodeURIComponent(query.feed)),
        '. ',
        html.a({ href: address('items') }, 'Show every feed'),
      ]
    : 'From every feed, newest first, as they arrive.';
  return [
    pageHead('Items', { lead, actions: [arrivals.status, arrivals.toggle] }),
    html.div(
      { class: 'toolbar' },
      searchBox({ text: 'Search: words, "a phrase", OR, -word', value: query.q, signal, onSearch: follow }),
    ),
    results,
  ];
}

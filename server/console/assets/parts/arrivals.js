// Items as they arrive, newest first, with their edits and deletions. The list grows at both ends, and drops
// its oldest rows so that it can stay open for days.
import { api } from '../core/api.js';
import { fill, html, noteRows } from '../core/dom.js';
import { number } from '../core/format.js';
import { followEvents } from '../core/stream.js';
import { badge } from './blocks.js';
import { button, pauseButton } from './controls.js';
import { itemRow } from './item.js';

const PAGE_SIZE = 30;
const ROWS_KEPT = 200;
const DRAW_MS = 250;
const KEYS_AT_A_TIME = 50;

// A stream with one of these filters would be silent about an edit after which an item no longer passes.
const CONTENT_FILTERS = ['q', 'url', 'since', 'until'];

export class Arrivals {
  #filters;
  #capacity = ROWS_KEPT;
  #older; // the cursor from which the list goes on into the past
  #newest; // the cursor of the last event that it has heard of

  #rows = html.ol({ class: 'rows' });
  #shown = new Map(); // each row's { item, row }, by key
  #more = html.div(
    { class: 'more' },
    button('Show older', () => this.loadOlder()),
  );

  // Items wait, by key, until the next drawing or for as long as the reader has paused.
  #waiting = new Map();
  #waitingCount = 0;
  #paused = false;
  #connected = null;
  #timer;

  #status = html.span({ role: 'status' });
  controls = [this.#status, pauseButton((paused) => this.#setPaused(paused))];

  constructor(filters, empty) {
    this.#filters = filters;
    this.element = html.div({ class: 'items' }, html.div({ class: 'sheet' }, this.#rows, this.#more), empty);
  }

  async loadOlder(signal) {
    const query = { ...this.#filters, limit: PAGE_SIZE, before: this.#older };
    const { items, next, head } = await api.get('items', query, signal);
    if (query.before !== this.#older) return; // rows were dropped meanwhile, so these no longer join on
    this.#rows.append(...items.map((item) => this.#makeRow(item)));
    this.#capacity = this.#shown.size + ROWS_KEPT;
    this.#newest ??= head;
    this.#continueAt(next);
  }

  /** Goes on from the last event heard, until `signal` aborts. */
  follow(signal) {
    this.#setConnected(null);
    const filters = Object.entries(this.#filters).filter(([name]) => !CONTENT_FILTERS.includes(name));
    return followEvents({
      filters: { ...Object.fromEntries(filters), updates: true },
      after: this.#newest,
      signal,
      onEvents: async (events) => {
        const matches = await this.#findMatches(events, signal);
        signal.throwIfAborted();
        for (const event of events) this.#hear(event, matches);
      },
      onConnected: (connected) => this.#setConnected(connected),
    });
  }

  /** Those of the events' items that pass the filters now, by key. Null if the stream has applied them all. */
  async #findMatches(events, signal) {
    if (!CONTENT_FILTERS.some((name) => this.#filters[name])) return null;
    const keys = [...new Set(events.map(({ key }) => key))];
    const matches = new Map();
    while (keys.length > 0) {
      const query = { ...this.#filters, key: keys.splice(0, KEYS_AT_A_TIME) };
      for await (const item of api.each('items', query, signal)) matches.set(item.key, item);
    }
    return matches;
  }

  #hear(event, matches) {
    const { key } = event;
    this.#newest = event.cursor;
    if (event.event === 'deleted') this.#revise(event);
    else if (matches && !matches.has(key)) this.#drop(key);
    else if (event.event === 'new') this.#add(event);
    else {
      if (matches && !this.#shown.has(key) && !this.#waiting.has(key)) this.#insert(matches.get(key));
      this.#revise(event);
    }
  }

  #drop(key) {
    if (this.#waiting.delete(key)) this.#waitingCount -= 1;
    this.#shown.get(key)?.row.remove();
    this.#shown.delete(key);
    this.#drawStatus();
  }

  /** Puts an item where it arrived, unless that is past the list's end. Cursors sort as the log does. */
  #insert(item) {
    if (this.#older && item.cursor < this.#older) return;
    const isOlder = (row) => this.#shown.get(row.dataset.key).item.cursor < item.cursor;
    const next = [...this.#rows.children].find(isOlder) ?? null;
    this.#rows.insertBefore(this.#makeRow(item), next);
  }

  #add(item) {
    this.#waitingCount += 1;
    this.#waiting.set(item.key, item);
    // One more than the list holds pushes out all that it has, so no gap can open in it.
    if (this.#waiting.size > this.#capacity + 1) this.#waiting.delete(this.#waiting.keys().next().value);
    this.#timer ??= setTimeout(() => this.#draw(), DRAW_MS);
  }

  /** The item keeps its place, and what is said of its arrival. A deleted one keeps its title. */
  #revise(change) {
    const revised = ({ cursor, via, received_at, backfill, title }) => ({
      ...(change.event === 'deleted' && { title }),
      ...change,
      ...{ cursor, via, received_at, backfill },
    });
    const waiting = this.#waiting.get(change.key);
    const shown = this.#shown.get(change.key);
    if (waiting) this.#waiting.set(change.key, revised(waiting));
    else shown?.row.replaceWith(this.#makeRow(revised(shown.item)));
  }

  #makeRow(item) {
    const row = itemRow(item, { withFeed: true });
    row.dataset.key = item.key;
    this.#shown.set(item.key, { item, row });
    return row;
  }

  #continueAt(cursor) {
    this.#older = cursor;
    this.#more.hidden = !cursor;
  }

  #showWaiting() {
    const restoreRows = noteRows(this.element);
    for (const item of this.#waiting.values()) {
      this.#shown.get(item.key)?.row.remove(); // it was deleted, and has come back
      const row = this.#makeRow(item);
      row.classList.add('fresh');
      row.addEventListener('animationend', () => row.classList.remove('fresh'));
      this.#rows.prepend(row);
    }
    this.#waiting.clear();
    this.#waitingCount = 0;
    while (this.#shown.size > this.#capacity) {
      this.#shown.delete(this.#rows.lastChild.dataset.key);
      this.#rows.lastChild.remove();
      this.#continueAt(this.#shown.get(this.#rows.lastChild.dataset.key).item.cursor);
    }
    restoreRows();
  }

  #setConnected(connected) {
    this.#connected = connected;
    this.#drawStatus();
  }

  #setPaused(paused) {
    this.#paused = paused;
    this.#draw();
  }

  #draw() {
    this.#timer = null;
    if (!this.#paused) this.#showWaiting();
    this.#drawStatus();
  }

  #drawStatus() {
    const state = this.#badge();
    if (state.textContent !== this.#status.textContent) fill(this.#status, state);
  }

  #badge() {
    if (this.#connected === null) return badge('Connecting…');
    if (!this.#connected) return badge('Reconnecting…', 'warn');
    return this.#paused ? badge(`Paused, ${number(this.#waitingCount)} waiting`) : badge('Live', 'push live');
  }
}

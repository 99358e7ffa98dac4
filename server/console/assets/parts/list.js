// Lists that keep themselves up to date, and fetch only as many records as the user has asked to see.
import { api } from '../core/api.js';
import { html } from '../core/dom.js';
import { noteQuery } from '../core/router.js';
import { emptyState, pageHead } from './blocks.js';
import { button, searchBox } from './controls.js';
import { live } from './live.js';
import { table } from './table.js';

const ROWS_AT_A_TIME = 50;
const MOST_ROWS_UNASKED = 500;

/**
 * `records()` gives a generator, `draw` the elements for some of its records, and `empty()` those for none.
 * A list of records with a `key` grows while it is scrolled, so that new ones push none off its end.
 */
export async function liveList({ signal, place }, { records, draw, empty, isPaused }) {
  place.rows ??= ROWS_AT_A_TIME;
  let lastKey;

  async function fetchRows() {
    const found = [];
    let sought = scrollY > 0 && lastKey;
    for await (const record of records()) {
      found.push(record);
      if (sought && record.key === sought) {
        place.rows = Math.max(place.rows, found.length);
        sought = null;
      }
      if (found.length > Math.max(place.rows, sought ? MOST_ROWS_UNASKED : 0)) break;
    }
    lastKey = found.slice(0, place.rows).at(-1)?.key;
    return found;
  }

  async function render() {
    const found = await fetchRows();
    const { rows } = place;
    if (found.length === 0) return empty();
    const more = found.length > rows && html.div({ class: 'more' }, button('Show more', showMore));
    return html.div({ class: 'sheet' }, draw(found.slice(0, rows)), more);
  }

  async function showMore() {
    const firstNew = place.rows;
    place.rows += ROWS_AT_A_TIME;
    await redraw();
    const row = element.querySelector('tbody, ol')?.children[firstNew];
    row?.querySelector('a, button')?.focus({ preventScroll: true });
  }

  function startOver() {
    place.rows = ROWS_AT_A_TIME;
    redraw();
  }

  const { element, redraw } = await live(render, signal, isPaused);
  return { element, redraw, startOver };
}

/**
 * A page that is one table of the API's list `name`, fetched with `query`. `add` is a button's words and
 * action, and `search` the words of a search box.
 */
export function listPage(name, { title, lead, add, search, query, columns, empty }) {
  return async (visit) => {
    const { signal } = visit;
    let q = search && visit.query.q;
    const list = await liveList(visit, {
      records: () => api.each(name, { ...query, q }, signal),
      draw: (records) => table(columns, records),
      empty: () =>
        q ? emptyState('search', 'Nothing matches', 'Try a part of a name.') : emptyState(name, ...empty),
    });
    function onSearch(words) {
      q = words;
      noteQuery({ q });
      list.startOver();
    }
    const actions = add && button(add.text, () => add.action(), { iconName: 'add', kind: 'primary' });
    return [
      pageHead(title, { lead, actions }),
      search && html.div({ class: 'toolbar' }, searchBox({ text: search, value: q, signal, onSearch })),
      list.element,
    ];
  };
}

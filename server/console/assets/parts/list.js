// Lists that keep themselves up to date, and fetch only as many records as the user has asked to see.
import { api } from '../core/api.js';
import { html } from '../core/dom.js';
import { emptyState, pageHead } from './blocks.js';
import { button } from './controls.js';
import { live } from './live.js';
import { table } from './table.js';

const ROWS_AT_A_TIME = 50;

/** `records()` gives a generator, `draw` the elements for some of its records, and `empty()` those for none. */
export async function liveList({ signal, place }, { records, draw, empty }) {
  place.rows ??= ROWS_AT_A_TIME;

  async function render() {
    const { rows } = place;
    const found = [];
    for await (const record of records()) if (found.push(record) > rows) break;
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

  const { element, redraw } = await live(render, signal);
  return { element, startOver };
}

/** A page that is one table of the API's list `name`. `add` is a button's words and action. */
export function listPage(name, { title, lead, add, columns, empty }) {
  return async (visit) => {
    const { element } = await liveList(visit, {
      records: () => api.each(name, {}, visit.signal),
      draw: (records) => table(columns, records),
      empty: () => emptyState(name, ...empty),
    });
    const actions = add && button(add.text, () => add.action(), { iconName: 'add', kind: 'primary' });
    return [pageHead(title, { lead, actions }), element];
  };
}

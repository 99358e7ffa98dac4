// Tables. A column is { title, cell(record), kind }; at a phone's width each row becomes a small card.
import { fill, html } from '../core/dom.js';
import { errorState, loading } from './blocks.js';
import { button } from './controls.js';

const ROWS_AT_A_TIME = 50;

function row(columns, record) {
  return html.tr(
    columns.map(({ title, kind, cell }) =>
      html.td({ class: kind, 'data-title': title }, html.div(cell(record))),
    ),
  );
}

export function table(columns, records = []) {
  return html.table(
    html.thead(
      html.tr(columns.map(({ title, kind }) => html.th({ scope: 'col', class: kind }, html.span(title)))),
    ),
    html.tbody(records.map((record) => row(columns, record))),
  );
}

/** A table that takes records from the generator that `records()` gives only as they are asked for. */
export function pagedTable({ columns, records, empty }) {
  const element = html.div();

  async function start() {
    fill(element, loading());
    const source = records();
    const grid = table(columns);
    let ahead;

    async function extend() {
      const rows = [];
      ahead ??= await source.next();
      for (; !ahead.done && rows.length < ROWS_AT_A_TIME; ahead = await source.next()) {
        rows.push(row(columns, ahead.value));
      }
      grid.tBodies[0].append(...rows);
      if (ahead.done) footer.remove();
      return rows;
    }

    const fail = (error) => fill(element, errorState(error, start));
    const focusFirst = (rows) => rows[0].querySelector('a, button')?.focus({ preventScroll: true });
    const footer = html.div(
      { class: 'more' },
      button('Show more', () => extend().then(focusFirst, fail)),
    );
    const sheet = html.div({ class: 'sheet' }, grid, footer);
    await extend().then((rows) => fill(element, rows.length ? sheet : empty), fail);
  }

  start();
  return element;
}

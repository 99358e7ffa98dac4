// Tables. A column is { title, cell(record), kind }; at a phone's width each row becomes a small card.
import { html } from '../core/dom.js';

function row(columns, record) {
  return html.tr(
    columns.map(({ title, kind, cell }) =>
      html.td({ class: kind, 'data-title': title }, html.div(cell(record))),
    ),
  );
}

export function table(columns, records) {
  return html.table(
    html.thead(
      html.tr(columns.map(({ title, kind }) => html.th({ scope: 'col', class: kind }, html.span(title)))),
    ),
    html.tbody(records.map((record) => row(columns, record))),
  );
}

/** A row's buttons. */
export const controlsColumn = (cell) => ({ title: 'Actions', kind: 'controls', cell });

// Each WebSub hub, and how the leases at it are doing.
import { api } from '../core/api.js';
import { foreign, html } from '../core/dom.js';
import { bareUrl, label, number } from '../core/format.js';
import { emptyState, pageHead } from '../parts/blocks.js';
import { HUB_TROUBLES, stateBar } from '../parts/status.js';
import { pagedTable } from '../parts/table.js';

function countColumn(state, troubled) {
  function cell({ leases }) {
    const count = leases[state] ?? 0;
    return html.span({ class: count === 0 ? 'muted' : troubled && 'error' }, number(count));
  }
  return { title: label(state), kind: 'number', cell };
}

const COLUMNS = [
  {
    title: 'Hub',
    kind: 'main',
    cell: ({ url, leases }) => [html.span({ class: 'name' }, foreign(bareUrl(url))), stateBar(leases)],
  },
  ...['active', 'pending'].map((state) => countColumn(state, false)),
  ...HUB_TROUBLES.map((state) => countColumn(state, true)),
];

export function hubsPage({ signal }) {
  return [
    pageHead('Hubs', {
      lead: 'The leases at each hub. A feed whose hub lets it down is polled as if it had none.',
    }),
    pagedTable({
      columns: COLUMNS,
      records: () => api.each('hubs', {}, signal),
      empty: emptyState(
        'hubs',
        'No hubs yet',
        'When a feed names a hub and this server has a public URL, tidings subscribes there by itself.',
      ),
    }),
  ];
}

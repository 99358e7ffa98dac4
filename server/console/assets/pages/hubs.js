// Each WebSub hub, and how the leases at it are doing.
import { foreign, html } from '../core/dom.js';
import { bareUrl, label, number } from '../core/format.js';
import { address } from '../core/router.js';
import { badge } from '../parts/blocks.js';
import { listPage } from '../parts/list.js';
import { HUB_TROUBLES, stateBar } from '../parts/status.js';

function countColumn(state) {
  function cell({ url, leases }) {
    if (!leases[state]) return html.span({ class: 'muted' }, '0');
    const href = address('feeds', { hub: url, show: state });
    return html.a({ class: HUB_TROUBLES.includes(state) && 'error', href }, number(leases[state]));
  }
  return { title: label(state), kind: 'number', cell };
}

function standstill({ blocked_by: blocker, leases }) {
  if (blocker) {
    const rule = html.a({ href: address('domains') }, `the rule for ${blocker}`);
    return html.small(badge('Blocked', 'bad'), ' by ', rule, ', so its feeds are only polled');
  }
  return !Object.values(leases).some(Boolean) && html.small('Its leases are being ended');
}

const summary = (hub) => [
  html.a({ class: 'name', href: address('feeds', { hub: hub.url }) }, foreign(bareUrl(hub.url))),
  standstill(hub),
  Object.values(hub.leases).some(Boolean) && stateBar(hub.leases),
];

export const hubsPage = listPage('hubs', {
  title: 'Hubs',
  lead: 'The leases at each hub. A feed whose hub lets it down is polled as if it had none.',
  columns: [
    { title: 'Hub', kind: 'main', cell: summary },
    ...['active', 'pending', ...HUB_TROUBLES].map(countColumn),
  ],
  empty: [
    'No hubs yet',
    'When a feed names a hub and this server has a public URL, tidings subscribes there by itself.',
  ],
});

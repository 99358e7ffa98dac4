// The members of a cluster, for the overview.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { html } from '../core/dom.js';
import { number } from '../core/format.js';
import { badge, card, notice } from './blocks.js';
import { table } from './table.js';

const COLUMNS = [
  {
    title: 'Member',
    kind: 'main',
    cell: ({ name, self }) => [html.span({ class: 'name' }, name), self && html.small('This node')],
  },
  { title: 'State', cell: ({ alive }) => (alive ? badge('Alive', 'push') : badge('Down', 'bad')) },
  { title: 'Lag', kind: 'number', cell: ({ lag }) => (Number.isFinite(lag) ? number(lag) : '–') },
  { title: 'Last seen', kind: 'number', cell: (member) => moment(member.last_seen_at) },
];

/** Null for a server that runs alone. */
export async function fetchCluster(signal) {
  try {
    const cluster = await api.get('cluster', {}, signal);
    return cluster.clustered ? cluster : null;
  } catch (error) {
    if (error.status === 404) return null;
    throw error;
  }
}

export function quorumNotice({ quorum }) {
  return !quorum && notice('bad', 'The cluster has no quorum. Reads go on; writes get 503 until it is back.');
}

export function clusterCard({ members, quorum }) {
  return card(
    'Cluster',
    table(COLUMNS, members),
    quorum ? badge('Quorum', 'push') : badge('No quorum', 'bad'),
  );
}

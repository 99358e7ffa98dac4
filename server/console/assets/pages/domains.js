// The rules for domains: blocks, limits, and how tidings presents itself there.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { html } from '../core/dom.js';
import { counted, number } from '../core/format.js';
import { reload } from '../core/router.js';
import { badge, emptyState, pageHead } from '../parts/blocks.js';
import { button, checkbox, field } from '../parts/controls.js';
import { ask, askToRemove } from '../parts/dialog.js';
import { pagedTable } from '../parts/table.js';

const pathOf = (domain) => `domains/${encodeURIComponent(domain.trim())}`;

function save({ domain, blocked, browser, retry, connections, rate }) {
  return api.put(pathOf(domain), {
    blocked: Boolean(blocked),
    user_agent: browser ? 'browser' : 'default',
    browser_retry: Boolean(retry),
    connections: connections ? Number(connections) : undefined,
    rate: rate ? Number(rate) : undefined,
  });
}

function askForRule(rule = {}) {
  const limit = { type: 'number', placeholder: 'default' };
  ask(rule.domain ? 'Edit the rule' : 'Add a rule', {
    fields: [
      field(
        'Domain',
        { name: 'domain', required: true, value: rule.domain, readonly: Boolean(rule.domain) },
        'It covers every name below it. An IP address works too.',
      ),
      checkbox('Block it: no fetches, redirects or hubs', 'blocked', rule.blocked),
      checkbox('Send a browser’s user agent', 'browser', rule.user_agent === 'browser'),
      checkbox('Retry refused fetches through the browser', 'retry', rule.browser_retry),
      html.div(
        { class: 'pair' },
        field('Connections', { ...limit, name: 'connections', min: 1, value: rule.connections }),
        field('Requests a second', { ...limit, name: 'rate', min: 0, step: 'any', value: rule.rate }),
      ),
    ],
    submit: 'Save',
    action: save,
    onDone: reload,
  });
}

function askToRemoveRule({ domain }) {
  askToRemove(
    `Remove the rule for ${domain}?`,
    'Its feeds go back to the defaults, or to a rule above it.',
    () => api.delete(pathOf(domain)),
    reload,
  );
}

function ruleBadges(rule) {
  return html.span(
    { class: 'badges' },
    rule.blocked && badge('Blocked', 'bad'),
    rule.user_agent === 'browser' && badge('Browser agent'),
    rule.browser_retry && badge('Browser retry'),
    rule.connections && badge(counted(rule.connections, 'connection')),
    rule.rate !== null && badge(rule.rate ? `${rule.rate} a second` : 'No rate limit'),
  );
}

const COLUMNS = [
  {
    title: 'Domain',
    kind: 'main',
    cell: (rule) => [
      html.span({ class: 'name' }, rule.domain),
      rule.held_until &&
        html.small({ class: 'error' }, 'Told to wait; the hold ends ', moment(rule.held_until)),
    ],
  },
  { title: 'Rule', cell: ruleBadges },
  { title: 'Feeds', kind: 'number', cell: (rule) => number(rule.feeds) },
  { title: 'Failing', kind: 'number', cell: (rule) => number(rule.failing) },
  {
    title: 'Actions',
    kind: 'controls',
    cell: (rule) => [
      button('Edit', () => askForRule(rule), { kind: 'small' }),
      button('Remove', () => askToRemoveRule(rule), { kind: 'small' }),
    ],
  },
];

export function domainsPage({ signal }) {
  return [
    pageHead('Domains', {
      lead: 'Rules for the sites that need their own.',
      actions: button('Add rule', () => askForRule(), { iconName: 'add', kind: 'primary', name: 'add' }),
    }),
    pagedTable({
      columns: COLUMNS,
      records: () => api.each('domains', {}, signal),
      empty: emptyState(
        'domains',
        'No rules yet',
        'Every host gets the default limits. A rule blocks a domain, or changes its limits or user agent.',
      ),
    }),
  ];
}

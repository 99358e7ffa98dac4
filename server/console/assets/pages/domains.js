// The rules for domains: blocks, limits, and how tidings presents itself there.
import { api, pathTo } from '../core/api.js';
import { moment } from '../core/clock.js';
import { html } from '../core/dom.js';
import { counted, number } from '../core/format.js';
import { address, reload } from '../core/router.js';
import { badge } from '../parts/blocks.js';
import { smallButton } from '../parts/controls.js';
import { ask, confirm } from '../parts/dialog.js';
import { checkbox, field, numberField, pair } from '../parts/form.js';
import { listPage } from '../parts/list.js';
import { controlsColumn } from '../parts/table.js';

const pathOf = (domain) => pathTo('domains', domain);

/**
 * The server refuses the change unless the rule is still as the user saw it, or still absent. After a refusal
 * too the list is read again, for the next try.
 */
const asSeen = ({ etag }) => ({ condition: etag ? { 'If-Match': etag } : { 'If-None-Match': '*' } });

function askForRule(rule = {}) {
  const usual = { placeholder: 'default' };
  ask(rule.domain ? `The rule for ${rule.domain}` : 'Add a rule', {
    fields: [
      !rule.domain &&
        field(
          'Domain',
          { name: 'domain', required: true },
          'It covers every name below it. An IP address works too.',
        ),
      checkbox('Block it: no fetches, redirects or hubs', 'blocked', rule.blocked),
      checkbox('Send a browser’s user agent', 'browser', rule.user_agent === 'browser'),
      checkbox('Retry refused fetches through the browser', 'browser_retry', rule.browser_retry),
      pair(
        numberField('Connections', 'connections', rule.connections, { ...usual, min: 1 }),
        numberField('Requests a second', 'rate', rule.rate, { ...usual, step: 'any' }),
      ),
    ],
    submit: 'Save',
    action: ({ domain = rule.domain, browser, ...values }) =>
      api
        .put(pathOf(domain), { ...values, user_agent: browser ? 'browser' : 'default' }, asSeen(rule))
        .finally(reload),
  });
}

function askToRemove(rule) {
  confirm('Remove', `the rule for ${rule.domain}`, {
    consequence: [
      rule.blocked && 'This lifts its block. ',
      'Its feeds go back to the defaults, or to a rule above it.',
    ],
    action: () => api.delete(pathOf(rule.domain), asSeen(rule)).finally(reload),
  });
}

function ruleBadges(rule) {
  const overruled = rule.blocked_by && !rule.blocked;
  if (overruled)
    return [
      badge('Blocked', 'bad'),
      html.small(`by the rule for ${rule.blocked_by}, so this one has no effect`),
    ];
  return html.span(
    { class: 'badges' },
    rule.blocked && badge('Blocked', 'bad'),
    rule.user_agent === 'browser' && badge('Browser agent'),
    rule.browser_retry && badge('Browser retry'),
    rule.connections && badge(counted(rule.connections, 'connection')),
    rule.rate !== null && badge(rule.rate ? `${rule.rate} a second` : 'No rate limit'),
  );
}

const summary = ({ domain, held_until: held }) => [
  html.span({ class: 'name' }, domain),
  held && html.small({ class: 'error' }, 'Told to wait; the hold ends ', moment(held)),
];

const feedsLink = (count, query) => (count ? html.a({ href: address('feeds', query) }, number(count)) : '0');

export const domainsPage = listPage('domains', {
  title: 'Domains',
  lead: 'Rules for the sites that need their own.',
  add: { text: 'Add rule', action: askForRule },
  columns: [
    { title: 'Domain', kind: 'main', cell: summary },
    { title: 'Rule', cell: ruleBadges },
    { title: 'Feeds', kind: 'number', cell: ({ domain, feeds }) => feedsLink(feeds, { domain }) },
    {
      title: 'Failing',
      kind: 'number',
      cell: ({ domain, failing }) => feedsLink(failing, { domain, show: 'failing' }),
    },
    controlsColumn((rule) => [
      smallButton('Edit', () => askForRule(rule)),
      smallButton('Remove', () => askToRemove(rule)),
    ]),
  ],
  empty: [
    'No rules yet',
    'Every host gets the default limits. A rule blocks a domain, or changes its limits or user agent.',
  ],
});

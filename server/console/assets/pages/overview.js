// Whether all is well, at a glance: a verdict, the figures, the plots, and the feeds that need a look.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { html } from '../core/dom.js';
import { counted, duration, number, size } from '../core/format.js';
import { address, noteQuery, reload } from '../core/router.js';
import { card, emptyState, facts, hint, notice, pageHead } from '../parts/blocks.js';
import { clusterCard, fetchCluster, quorumNotice } from '../parts/cluster.js';
import { select } from '../parts/controls.js';
import { live } from '../parts/live.js';
import { countPlot, delayPlot } from '../parts/plot.js';
import { feedSummary, HUB_TROUBLES, PUSH_STATES, stateBar, SUBSCRIPTIONS_NAMED } from '../parts/status.js';
import { subscribeButtons } from '../parts/subscribe.js';

const PERIODS = { '6h': 'Last 6 hours', '24h': 'Last 24 hours', '7d': 'Last 7 days' };
const FAILING_SHOWN = 4;

function verdict({ feeds: { total, fetched, failing, push }, store }, cluster) {
  if (store.error) return 'The store cannot write.';
  if (cluster && !cluster.quorum) return 'The cluster has no quorum.';
  if (total === 0) return 'Ready for its first feed.';
  if (fetched === 0) return 'No feed is being fetched.';
  // A feed that was failing when it was blocked still is.
  const all = counted(Math.max(fetched, failing), 'feed');
  if (failing > 0) return `${number(failing)} of ${all} ${failing === 1 ? 'is' : 'are'} failing.`;
  const letDown = HUB_TROUBLES.reduce((sum, state) => sum + push[state], 0);
  return letDown > 0 ? `Hubs are letting ${counted(letDown, 'feed')} down.` : 'All is well.';
}

function arrivals({ sum: { items } }, period) {
  const total = items.push + items.poll;
  const when = `in the ${PERIODS[period].toLowerCase()}`;
  if (total === 0) return `No new item arrived ${when}.`;
  return `${counted(total, 'new item')} arrived ${when}, ${Math.round((100 * items.push) / total)}% by push.`;
}

function warnings(stats, cluster) {
  return [
    stats.store.error && notice('bad', `Pushes get 503 until it can write again: ${stats.store.error}`),
    cluster && quorumNotice(cluster),
    !stats.public_url &&
      notice(
        'warn',
        'This server only polls. Set ',
        html.code('public-url'),
        ' to an address that hubs can reach, and they will push new items within seconds.',
      ),
  ];
}

function figures({ feeds, items, store, sum: { median_delay_s: delay } }) {
  return facts(
    [
      ['Feeds', number(feeds.fetched)],
      ['Items kept', number(items)],
      ['Store', size(store.size_bytes)],
      ['Delay by push', delay.push === null ? '–' : duration(delay.push)],
      ['Delay by poll', delay.poll === null ? '–' : duration(delay.poll)],
    ],
    'figures',
  );
}

function plots(stats) {
  const byWay = (part) => [
    { name: 'Push', tone: 'push', value: (step) => step[part].push },
    { name: 'Poll', tone: 'poll', value: (step) => step[part].poll },
  ];
  const failures = [
    { name: 'Polls', tone: 'bad', value: (step) => step.failures.poll },
    { name: 'Pushes', tone: 'warn', value: (step) => step.failures.push },
    { name: 'Leases', tone: 'pending', value: (step) => step.failures.lease },
  ];
  return [
    countPlot({ title: 'New items', stats, series: byWay('items'), nothing: 'Nothing new in this period' }),
    html.div(
      { class: 'columns' },
      delayPlot({
        title: 'Median delay from publication',
        stats,
        series: byWay('median_delay_s'),
        nothing: 'No dated items yet',
      }),
      countPlot({ title: 'Failures', stats, series: failures, nothing: 'Nothing failed' }),
    ),
  ];
}

function failingCard(feeds, total) {
  const rows = feeds.map((feed) =>
    html.li(
      { class: 'split' },
      html.div(feedSummary(feed)),
      html.small('began ', moment(feed.poll.failing_since)),
    ),
  );
  return card(
    'Failing feeds',
    rows.length
      ? html.ul({ class: 'rows' }, rows)
      : hint('None. A feed whose last poll failed is listed here.'),
    total > rows.length &&
      html.a({ href: address('feeds', { show: 'failing' }) }, `See all ${number(total)}`),
  );
}

function statesCard({ total, fetched, push }) {
  const leased = total - push.none - push.off;
  const counts = { ...push, polled: Math.max(fetched - leased, 0) };
  return card('How feeds are followed', [
    stateBar(counts),
    html.ul(
      { class: 'rows' },
      Object.entries(PUSH_STATES)
        .filter(([state]) => counts[state])
        .map(([state, { words, tone }]) =>
          html.li(
            { class: 'split' },
            html.a({ class: `key ${tone}`, href: address('feeds', { show: state }) }, words),
            html.b(number(counts[state])),
          ),
        ),
    ),
  ]);
}

async function overview(period, signal) {
  const [stats, { feeds: failing }, cluster] = await Promise.all([
    api.get('stats', { period }, signal),
    api.get('feeds', { failing: true, limit: FAILING_SHOWN, subscriptions: SUBSCRIPTIONS_NAMED }, signal),
    fetchCluster(signal),
  ]);
  const followsAny = stats.feeds.total > 0;
  const periods = select('Period', PERIODS, period, (chosen) => {
    noteQuery({ period: chosen });
    reload();
  });
  return [
    pageHead(verdict(stats, cluster), followsAny ? { lead: arrivals(stats, period), actions: periods } : {}),
    warnings(stats, cluster),
    followsAny
      ? [
          figures(stats),
          plots(stats),
          html.div({ class: 'columns' }, failingCard(failing, stats.feeds.failing), statesCard(stats.feeds)),
        ]
      : emptyState(
          'overview',
          'Nothing has come in yet',
          'Add a feed by its address, or bring your whole list from another reader.',
          subscribeButtons(),
        ),
    cluster && clusterCard(cluster),
    hint(`tidings ${stats.version}`),
  ];
}

export async function overviewPage({ query, signal }) {
  const period = Object.hasOwn(PERIODS, query.period) ? query.period : '24h';
  return (await live(() => overview(period, signal), signal)).element;
}

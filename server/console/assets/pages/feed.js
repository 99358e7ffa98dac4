// One feed: why it is as it is, then the facts behind that.
import { api } from '../core/api.js';
import { hasPassed, moment } from '../core/clock.js';
import { foreign, html, outsideLink } from '../core/dom.js';
import { bareUrl, counted, duration, feedName, label, number, size } from '../core/format.js';
import { address } from '../core/router.js';
import { explained } from '../parts/advice.js';
import { archiveCard } from '../parts/archive.js';
import { backLink, badge, card, facts, hint, pageHead } from '../parts/blocks.js';
import { feedActions } from '../parts/feed-actions.js';
import { itemRow } from '../parts/item.js';
import { live } from '../parts/live.js';
import { feedBadges, HUB_TROUBLES, tagLine } from '../parts/status.js';
import { subscriptionActions } from '../parts/subscription-actions.js';
import { timeline } from '../parts/timeline.js';

const ITEMS_SHOWN = 5;

const errorText = (text) => text && html.span({ class: 'error' }, explained(text));

function whyCard(feed) {
  const troubled = feed.poll.failing_since || HUB_TROUBLES.includes(feed.push.state);
  const tone = !feed.poll.interval_s ? 'quiet' : troubled ? 'bad' : 'push';
  return html.section(
    { class: `why ${tone}`, 'aria-label': 'Why' },
    feedBadges(feed),
    html.p(explained(feed.why)),
    feed.merged_into &&
      html.a({ href: address(`feeds/${feed.merged_into}`) }, `Go to feed ${feed.merged_into}`),
  );
}

function aboutCard(feed) {
  const site = feed.home_page_url;
  return card('About', [
    feed.description && html.p({ class: 'description', dir: 'auto' }, feed.description),
    facts([
      ['Its own title', feed.title && feed.title !== feedName(feed) && foreign(feed.title)],
      ['Site', site && outsideLink(site, bareUrl(site))],
      ['Language', feed.language],
      ['Stored', [counted(feed.items, 'item'), feed.bytes > 0 && `, ${size(feed.bytes)}`]],
      ['Kept for', feed.keep_days === 0 ? 'ever' : feed.keep_days && counted(feed.keep_days, 'day')],
    ]),
  ]);
}

function pollCard({ url, poll, last_new_at: lastNew }) {
  return card(
    'Polling',
    facts([
      ['Pace', [label(poll.reason), poll.interval_s && `, every ${duration(poll.interval_s)}`]],
      ['Next poll', hasPassed(poll.next_at) ? 'due' : moment(poll.next_at)],
      ['Last poll', [moment(poll.last_at), poll.last_status ? `, HTTP ${poll.last_status}` : null]],
      ['Last new item', moment(lastNew)],
      ['Began failing', poll.failing_since && moment(poll.failing_since)],
      ['Error', errorText(poll.last_error)],
      ['Fetched from', poll.fetch_url && poll.fetch_url !== url && outsideLink(poll.fetch_url)],
    ]),
  );
}

function pushCard({ push }) {
  return (
    push.hub &&
    card(
      'Push',
      facts([
        ['State', label(push.state)],
        ['Hub', outsideLink(push.hub, bareUrl(push.hub))],
        ['Topic', push.topic && outsideLink(push.topic, bareUrl(push.topic))],
        ['Lease ends', push.expires_at && moment(push.expires_at)],
        ['Last push', moment(push.last_push_at)],
        ['Error', errorText(push.last_error)],
      ]),
    )
  );
}

function subscriptionRow(feed, subscription) {
  return html.li(
    { class: 'split wrapping' },
    html.div(
      html.span({ class: 'name' }, foreign(subscription.subscriber)),
      ' ',
      subscription.boost && badge('Boosted'),
      subscription.title && html.small('Title: ', foreign(subscription.title)),
      tagLine(subscription.tags),
    ),
    html.div({ class: 'actions' }, subscriptionActions(feed, subscription)),
  );
}

function subscriptionsCard(feed, areMore) {
  const rows = feed.subscriptions.map((subscription) => subscriptionRow(feed, subscription));
  return card('Subscribers', [
    rows.length ? html.ul({ class: 'rows scroll' }, rows) : hint('Nobody subscribes to it.'),
    areMore && hint(`These are the first ${rows.length}.`),
  ]);
}

function itemsCard(feed, items) {
  if (items.length === 0) return card('Latest items', hint('It has brought no items.'));
  return card(
    'Latest items',
    html.ol(
      { class: 'rows' },
      items.map((item) => itemRow(item)),
    ),
    html.a({ href: address('items', { feed: feed.id }) }, `See all ${number(feed.items)}`),
  );
}

async function describeFeed(id, signal) {
  const feed = await api.get(`feeds/${id}`, {}, signal);
  const [{ history }, { subscriptions, next }, { items }] = await Promise.all([
    api.get(`feeds/${id}/history`, {}, signal),
    api.get('subscriptions', { feed: id }, signal),
    api.get('items', { feed: id, limit: ITEMS_SHOWN }, signal),
  ]);
  feed.subscriptions = subscriptions;
  return [
    pageHead(foreign(feedName(feed)), {
      above: backLink('feeds', 'Feeds'),
      lead: outsideLink(feed.url),
      actions: feedActions(feed),
    }),
    whyCard(feed),
    html.div(
      { class: 'columns uneven' },
      html.div(
        { class: 'stack' },
        subscriptionsCard(feed, Boolean(next)),
        card('Timeline', timeline(history)),
      ),
      html.div({ class: 'stack' }, aboutCard(feed), pollCard(feed), pushCard(feed), archiveCard(feed)),
    ),
    itemsCard(feed, items),
  ];
}

export async function feedPage({ id, signal }) {
  return (await live(() => describeFeed(id, signal), signal)).element;
}

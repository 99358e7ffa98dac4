// One feed: why it is as it is, then the facts behind that.
import { api } from '../core/api.js';
import { hasPassed, moment } from '../core/clock.js';
import { foreign, html, outsideLink } from '../core/dom.js';
import { bareUrl, duration, feedName, label, number } from '../core/format.js';
import { address } from '../core/router.js';
import { badge, card, facts, hint, pageHead } from '../parts/blocks.js';
import { feedActions, unsubscribeButton } from '../parts/feed-actions.js';
import { icon } from '../parts/icons.js';
import { itemRow } from '../parts/item.js';
import { livePage } from '../parts/live.js';
import { feedBadges, HUB_TROUBLES } from '../parts/status.js';
import { timeline } from '../parts/timeline.js';

const ITEMS_SHOWN = 5;
const SUBSCRIPTIONS_SHOWN = 20;

const errorText = (text) => text && html.span({ class: 'error' }, foreign(text));

function whyCard(feed) {
  const troubled = feed.poll.failing_since || HUB_TROUBLES.includes(feed.push.state);
  return html.section(
    { class: `why ${troubled ? 'bad' : 'push'}`, 'aria-label': 'Why' },
    feedBadges(feed),
    html.p(feed.why),
    feed.merged_into &&
      html.a({ href: address(`feeds/${feed.merged_into}`) }, `Go to feed ${feed.merged_into}`),
  );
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

function subscriptionsCard(subscriptions) {
  const rows = subscriptions
    .slice(0, SUBSCRIPTIONS_SHOWN)
    .map((subscription) =>
      html.li(
        { class: 'split' },
        html.div(
          html.span({ class: 'name' }, foreign(subscription.subscriber)),
          ' ',
          subscription.boost && badge('Boosted'),
          subscription.tags.length > 0 && html.small('Tags: ', foreign(subscription.tags.join(', '))),
        ),
        subscriptions.length > 1 && unsubscribeButton(subscription),
      ),
    );
  return card('Subscribers', [
    rows.length ? html.ul({ class: 'rows' }, rows) : hint('Nobody subscribes to it.'),
    subscriptions.length > rows.length && hint(`These are the first ${rows.length}.`),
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
  const [{ history }, { subscriptions }, { items }] = await Promise.all([
    api.get(`feeds/${id}/history`, {}, signal),
    api.get('subscriptions', { feed: id }, signal),
    api.get('items', { feed: id, limit: ITEMS_SHOWN }, signal),
  ]);
  return [
    pageHead(foreign(feedName(feed)), {
      above: html.a({ class: 'back', href: address('feeds') }, icon('back'), 'Feeds'),
      lead: outsideLink(feed.url),
      actions: feedActions(feed, subscriptions),
    }),
    whyCard(feed),
    html.div(
      { class: 'columns uneven' },
      card('Timeline', timeline(history)),
      html.div({ class: 'stack' }, pollCard(feed), pushCard(feed), subscriptionsCard(subscriptions)),
    ),
    itemsCard(feed, items),
  ];
}

export const feedPage = ({ id, signal }) => livePage(() => describeFeed(id, signal), signal);

// The API's states in words and colours, the same on every page.
import { foreign, html } from '../core/dom.js';
import { bareUrl, feedName, label, number } from '../core/format.js';
import { address } from '../core/router.js';
import { badge } from './blocks.js';

export const PUSH_STATES = {
  active: { words: 'Pushed', tone: 'push' },
  pending: { words: 'Hub pending', tone: 'pending' },
  silent: { words: 'Hub silent', tone: 'warn' },
  denied: { words: 'Hub denied', tone: 'bad' },
  failed: { words: 'Hub failed', tone: 'bad' },
  off: { words: 'Push off', tone: 'quiet' },
  none: { words: 'No hub', tone: 'poll' },
};

export const HUB_TROUBLES = ['silent', 'denied', 'failed'];

const pushState = (state) => PUSH_STATES[state] ?? { words: label(state), tone: 'quiet' };

const REASON_BADGES = {
  blocked: ['Blocked', 'warn'],
  no_readers: ['No readers', 'quiet'],
  boosted: ['Boosted', 'quiet'],
  dormant_month: ['Dormant', 'quiet'],
  dormant_year: ['Dormant', 'quiet'],
};

function deliveryBadge({ poll, push }) {
  if (push.state === 'none' || push.state === 'off') return !poll.failing_since && badge('Polled', 'poll');
  const { words, tone } = pushState(push.state);
  return badge(words, tone);
}

export function feedBadges(feed) {
  const { poll } = feed;
  const reason = REASON_BADGES[poll.reason];
  const fetched = poll.interval_s && [poll.failing_since && badge('Failing', 'bad'), deliveryBadge(feed)];
  return html.span(
    { class: 'badges' },
    feed.merged_into ? badge('Merged') : [fetched, reason && badge(...reason)],
  );
}

/** A feed's name as a link to its page, over its address or, if it is failing, its error. */
export function feedSummary(feed) {
  return [
    html.a({ class: 'name', href: address(`feeds/${feed.id}`) }, foreign(feedName(feed))),
    feed.title && html.small(bareUrl(feed.url)),
    feed.poll.last_error && html.small({ class: 'error' }, foreign(feed.poll.last_error)),
  ];
}

/** One bar, divided by the counts of push states. */
export function stateBar(counts) {
  return html.div(
    { class: 'state-bar' },
    Object.entries(PUSH_STATES)
      .filter(([state]) => counts[state])
      .map(([state, { words, tone }]) => {
        const part = html.span({ class: tone, title: `${words}: ${number(counts[state])}` });
        part.style.flexGrow = counts[state];
        return part;
      }),
  );
}

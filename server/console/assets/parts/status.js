// The API's states in words and colours, the same on every page.
import { foreign, html } from '../core/dom.js';
import { bareUrl, feedName, label, number } from '../core/format.js';
import { address } from '../core/router.js';
import { errorLine } from './advice.js';
import { badge } from './blocks.js';

// `polled` stands for the API's `none` and `off`.
export const PUSH_STATES = {
  active: { words: 'Pushed', tone: 'push' },
  pending: { words: 'Hub pending', tone: 'pending' },
  silent: { words: 'Hub silent', tone: 'warn' },
  denied: { words: 'Hub denied', tone: 'bad' },
  failed: { words: 'Hub failed', tone: 'bad' },
  polled: { words: 'Polled only', tone: 'poll' },
};

/** How many of a feed's subscriptions a list asks for, to show their titles and tags. */
export const SUBSCRIPTIONS_NAMED = 3;

export const HUB_TROUBLES = ['silent', 'denied', 'failed'];

export const isPolledOnly = ({ push }) => push.state === 'none' || push.state === 'off';

const pushState = (state) => PUSH_STATES[state] ?? { words: label(state), tone: 'quiet' };

const REASON_BADGES = {
  blocked: ['Blocked', 'warn'],
  no_readers: ['No readers', 'quiet'],
  boosted: ['Boosted', 'quiet'],
  dormant_month: ['Dormant', 'quiet'],
  dormant_year: ['Dormant', 'quiet'],
};

function deliveryBadge(feed) {
  const { failing_since: failing, last_at: tried } = feed.poll;
  if (isPolledOnly(feed)) return !failing && (tried ? badge('Polled', 'poll') : badge('Not fetched yet'));
  const { words, tone } = pushState(feed.push.state);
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

/** A feed's name as a link to its page, over its address, its subscriptions' tags, and what is wrong. */
export function feedSummary(feed) {
  const [name, url] = [feedName(feed), bareUrl(feed.url)];
  const tags = new Set(feed.subscriptions.flatMap((subscription) => subscription.tags));
  return [
    html.a({ class: 'name', href: address(`feeds/${feed.id}`) }, foreign(name)),
    name !== url && html.small(url),
    tagLine([...tags]),
    errorLine(feed.poll.last_error),
    HUB_TROUBLES.includes(feed.push.state) && errorLine(feed.push.last_error),
  ];
}

export const tagLine = (tags) => tags.length > 0 && html.small('Tags: ', foreign(tags.join(', ')));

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

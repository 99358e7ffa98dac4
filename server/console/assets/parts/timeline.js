// A feed's history: a lane each for polls, pushes and its lease, and below them the events in words.
import { moment } from '../core/clock.js';
import { html } from '../core/dom.js';
import { label, number } from '../core/format.js';
import { explained } from './advice.js';
import { hint } from './blocks.js';

const LANES = { poll: 'Polls', push: 'Pushes', lease: 'Lease' };
const TONES = { poll: 'poll', push: 'push', lease: 'pending' };

const OUTCOMES = {
  poll: {
    changed: 'Poll read the feed',
    not_modified: 'Poll found no change',
    unchanged: 'Poll found the same body',
    merged: 'Merged into another feed',
    failed: 'Poll failed',
    throttled: 'Poll was told to wait',
  },
  push: {
    stored: 'Push stored',
    thin: 'Push without content',
    empty: 'Empty push',
    unreadable: 'Unreadable push',
    without_secret: 'Unsigned push, taken as a hint to poll',
    bad_signature: 'Push refused for its signature',
    too_large: 'Push refused as too large',
  },
  lease: {
    requested: 'Asked the hub to subscribe',
    accepted: 'Hub accepted the request',
    verified: 'Hub verified the lease',
    refused: 'Request to the hub failed',
    unverified: 'Hub never verified',
    denied: 'Hub denied the lease',
    expired: 'Lease expired',
    silent: 'Hub fell silent',
    healed: 'Hub pushes again',
    unsubscribing: 'Asked the hub to unsubscribe',
    ended: 'Lease ended',
  },
};

const words = ({ kind, outcome }) => OUTCOMES[kind]?.[outcome] ?? label(`${kind} ${outcome}`);

const tone = (event) => (event.failure ? 'bad' : (TONES[event.kind] ?? 'quiet'));

function changes({ items }) {
  return Object.entries(items ?? {})
    .filter(([, count]) => count > 0)
    .map(([change, count]) => `${number(count)} ${change}`);
}

/** Neighbours that would read the same become one run. */
function runs(history) {
  const found = [];
  for (const event of history) {
    const [previous] = found.at(-1) ?? [];
    const same =
      previous && ['kind', 'outcome', 'status', 'detail'].every((name) => previous[name] === event[name]);
    if (same && changes(previous).length + changes(event).length === 0) found.at(-1).push(event);
    else found.push([event]);
  }
  return found;
}

function runRow(run) {
  const [event] = run;
  const particulars = [
    ...changes(event),
    event.status && `HTTP ${event.status}`,
    event.duration_ms && `${number(event.duration_ms)} ms`,
  ]
    .filter(Boolean)
    .join(' · ');
  return html.li(
    { class: `split ${tone(event)}` },
    html.div(
      html.span({ class: 'name' }, words(event)),
      ' ',
      particulars && html.small({ class: 'particulars' }, particulars),
      run.length > 1 && html.small(`${run.length} times in a row, first `, moment(run.at(-1).at)),
      event.detail && html.small({ class: event.failure && 'error' }, explained(event.detail)),
    ),
    html.small(moment(event.at)),
  );
}

function lanes(history) {
  const [first, last] = [history.at(-1).at, history[0].at];
  const span = Date.parse(last) - Date.parse(first);
  function mark(event) {
    const element = html.i({ class: tone(event), title: words(event) });
    element.style.left = `${(100 * (Date.parse(event.at) - Date.parse(first))) / span}%`;
    return element;
  }
  return (
    span >= 60_000 &&
    html.div(
      { class: 'lanes', 'aria-hidden': 'true' },
      Object.entries(LANES).map(([kind, title]) => {
        const events = history.filter((event) => event.kind === kind).reverse();
        return events.length > 0 && [html.span(title), html.div({ class: 'lane' }, events.map(mark))];
      }),
      html.div({ class: 'split' }, moment(first), moment(last)),
    )
  );
}

/** `history` is newest first. */
export function timeline(history) {
  if (history.length === 0) return hint('Nothing has happened to it yet.');
  return [
    lanes(history),
    html.ol({ class: 'timeline scroll', tabindex: 0, 'aria-label': 'Events' }, runs(history).map(runRow)),
  ];
}

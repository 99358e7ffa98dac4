// The filters of the Items page, besides its search. Their values are text, as they are in the address.
import { foreign } from '../core/dom.js';
import { duration } from '../core/format.js';
import { session } from '../core/session.js';
import { ask } from './dialog.js';
import { choiceField, field, pair } from './form.js';
import { warnOfUnknownNames } from './unknown-names.js';

const REPEATS = { '': 'Show all', true: 'Once for each link', story: 'Once for each story' };
const BACKFILL = { '': 'Show', false: 'Leave out' };
const AGES = { 3600: 'At most an hour', 86400: 'At most a day', 604800: 'At most a week', '': 'Any' };

const WORDS = {
  tag: (tag) => `tag: ${tag}`,
  subscriber: (name) => `subscriber: ${name}`,
  url: (url) => `link: ${url}`,
  since: (date) => `published from ${date}`,
  until: (date) => `published before ${date}`,
  max_age: (seconds) => `at most ${duration(Number(seconds))} old on arrival`,
  unique: (kind) => kind !== 'false' && (kind === 'story' ? 'each story once' : 'each link once'),
  backfill: (shown) => shown === 'false' && 'no backfill',
};

export const filtersIn = (query) => Object.fromEntries(Object.keys(WORDS).map((name) => [name, query[name]]));

/** Null if none is set. */
export function describeFilters(filters) {
  const parts = Object.entries(WORDS)
    .map(([name, words]) => filters[name] && words(filters[name]))
    .filter(Boolean);
  return parts.length > 0 ? foreign(parts.join(' · ')) : null;
}

/** Calls `onDone` with the filters that were changed. */
export function askForFilters(filters, onDone) {
  const input = (text, name, attributes) => field(text, { name, value: filters[name], ...attributes });
  const choice = (text, name, choices) => choiceField(text, name, choices, filters[name] ?? '');
  ask('Filter the items', {
    fields: [
      pair(
        input('Feeds with the tag', 'tag', { placeholder: 'any tag' }),
        !session.subscriber && input('Subscriber', 'subscriber', { placeholder: 'anyone' }),
      ),
      input('Link', 'url', { inputmode: 'url', placeholder: 'any link' }),
      pair(
        input('Published from', 'since', { type: 'date' }),
        input('Published before', 'until', { type: 'date' }),
      ),
      choice('Repeats from other feeds', 'unique', REPEATS),
      pair(choice('Age on arrival', 'max_age', AGES), choice('Backfill', 'backfill', BACKFILL)),
    ],
    submit: 'Apply',
    prepare: warnOfUnknownNames(filters),
    action: (_, changed) => changed,
    onDone,
  });
}

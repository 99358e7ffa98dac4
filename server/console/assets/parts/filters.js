// What the forms of webhooks and outputs share: the filters that choose their items, and a name.
import { api, ApiError } from '../core/api.js';
import { foreign, html } from '../core/dom.js';
import { duration } from '../core/format.js';
import { session } from '../core/session.js';
import { choiceField, field, listField, pair } from './form.js';
import { warnOfUnknownNames } from './unknown-names.js';

const REPEATS = { false: 'Keep them', true: 'Drop the same link', story: 'Drop the same story' };
const AGES = { 0: 'Any age', 3600: 'An hour', 86400: 'A day', 604800: 'A week', 2592000: '30 days' };
const WORDS = {
  q: 'search',
  tag: 'tag',
  subscriber: 'subscriber',
  feed: 'feed',
  key: 'item',
  since: 'since',
  until: 'until',
};

/** The API gives a filter as nothing, as one value or as several. */
const asList = (value) => [value ?? []].flat();

export function filterFields({ q, tag, subscriber }) {
  return [
    field('Only items that match', { name: 'q', value: q, placeholder: 'any words' }),
    pair(
      listField('Only feeds with a tag', 'tag', asList(tag), 'any tag'),
      !session.subscriber &&
        field('Only one subscriber’s', { name: 'subscriber', value: subscriber, placeholder: 'anyone’s' }),
    ),
  ];
}

export function noiseFields({ unique = false, max_age: age }) {
  const ages = { ...(age && { [age]: duration(age) }), ...AGES };
  return pair(
    choiceField('Repeats in other feeds', 'unique', REPEATS, String(unique)),
    choiceField('Oldest on arrival', 'max_age', ages, String(age ?? 0)),
  );
}

/** The values, with those of noiseFields() as the API takes them. */
export const withNoiseFilters = ({ unique, max_age: age, ...values }) => ({
  ...values,
  unique: unique && (unique === 'story' ? unique : unique === 'true'),
  max_age: age && (Number(age) || null),
});

/** A dialog's `prepare` step. The API would replace a record whose name a new one is given. */
export function checkNames(list, record) {
  const warn = warnOfUnknownNames(record);
  return async (values, signal) => {
    if (!record.id && values.name)
      for await (const { name } of api.each(list, {}, signal))
        if (name === values.name) throw new ApiError(409, `The name “${name}” is taken. Choose another.`);
    return warn(values, signal);
  };
}

export function filterLine(record) {
  const given = Object.entries(WORDS)
    .filter(([name]) => asList(record[name]).length > 0)
    .map(([name, words]) => `${words}: ${asList(record[name]).join(', ')}`);
  const link = 'item_url' in record ? record.item_url : record.url;
  if (link) given.push(`link: ${link}`);
  if (record.unique) given.push(`each ${record.unique === 'story' ? 'story' : 'link'} once`);
  if (record.max_age) given.push(`at most ${duration(record.max_age)} old`);
  if (given.length === 0) given.push('Every new item');
  if (record.updates) given.push(record.minor ? 'with all edits' : 'with edits, but no minor ones');
  return html.small(foreign(given.join(' · ')));
}

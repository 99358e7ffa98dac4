// The filters that choose the items of a webhook or an output.
import { foreign, html } from '../core/dom.js';
import { session } from '../core/session.js';
import { field, listField, pair } from './form.js';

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

export function filterLine(record) {
  const given = Object.entries(WORDS)
    .filter(([name]) => asList(record[name]).length > 0)
    .map(([name, words]) => `${words}: ${asList(record[name]).join(', ')}`);
  const link = 'item_url' in record ? record.item_url : record.url;
  if (link) given.push(`link: ${link}`);
  return html.small(foreign(given.join(' · ') || 'Every new item'));
}

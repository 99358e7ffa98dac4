// One item in a list. Its content is shown as text only, so the page loads nothing that a feed names.
import { moment } from '../core/clock.js';
import { foreign, html } from '../core/dom.js';
import { duration, label, listed } from '../core/format.js';
import { excerpt } from '../core/markup.js';
import { address } from '../core/router.js';
import { badge } from './blocks.js';

export const feedLink = ({ feed, feed_title: title }) =>
  html.a({ href: address(`feeds/${feed}`) }, foreign(title || `Feed ${feed}`));

export const published = (item) => item.date_published && ['published ', moment(item.date_published)];

const FIELD_WORDS = {
  content_html: 'text',
  url: 'link',
  external_url: 'outside link',
  comments_url: 'link to comments',
  date_published: 'date',
  date_modified: 'date of change',
  image: 'picture',
};

/** "edited: title and text". Only an `updated` event knows what its edit changed. */
export function editWords({ changed = [], minor }) {
  const fields = listed(changed.map((name) => FIELD_WORDS[name] ?? label(name).toLowerCase()));
  return [minor ? 'minor edit' : 'edited', fields].filter(Boolean).join(': ');
}

function arrival(item) {
  if (item.backfill) return published(item);
  const delay = (Date.parse(item.received_at) - Date.parse(item.date_published)) / 1000;
  return [moment(item.received_at), delay >= 0 && `, ${duration(delay)} after publication`];
}

function itemBadge({ event, backfill, via }) {
  if (event === 'deleted') return badge('deleted', 'bad');
  if (via === 'import') return badge('imported');
  return backfill ? badge('backfill') : badge(via, via === 'push' ? 'push' : 'poll');
}

/** The parts that are there, with dots between them. */
export const dotted = (...parts) => parts.filter(Boolean).map((part, index) => [index > 0 && ' · ', part]);

export function itemRow(item, { withFeed, byDate } = {}) {
  const deleted = item.event === 'deleted';
  const title = foreign(item.title || 'Untitled');
  const text = !deleted && excerpt(item);
  return html.li(
    { class: deleted ? 'item deleted' : 'item' },
    itemBadge(item),
    html.div(
      html.h3(deleted ? title : html.a({ href: address(`items/${item.key}`) }, title)),
      text && html.p({ dir: 'auto' }, text),
      html.small(
        dotted(
          withFeed && feedLink(item),
          (byDate && published(item)) || arrival(item),
          item.revision > 1 && !deleted && editWords(item),
        ),
      ),
    ),
  );
}

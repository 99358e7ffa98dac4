// One item in a list. Its content is shown as text only, so the page loads nothing that a feed names.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { fill, foreign, html, outsideLink } from '../core/dom.js';
import { duration, excerpt, feedName } from '../core/format.js';
import { address } from '../core/router.js';
import { badge } from './blocks.js';

/** Gives a function from a feed's id to a link with its name, which asks the API once for each feed. */
export function feedLinker(signal) {
  const names = new Map();
  return (id) => {
    const unnamed = `Feed ${id}`;
    const link = html.a({ href: address(`feeds/${id}`) }, unnamed);
    if (!names.has(id))
      names.set(
        id,
        api.get(`feeds/${id}`, {}, signal).then(feedName, () => unnamed),
      );
    names.get(id).then((name) => fill(link, foreign(name)));
    return link;
  };
}

function arrival(item) {
  if (item.backfill) return item.date_published && ['published ', moment(item.date_published)];
  const delay = (Date.parse(item.received_at) - Date.parse(item.date_published)) / 1000;
  return [moment(item.received_at), delay >= 0 && `, ${duration(delay)} after publication`];
}

export function itemRow(item, source) {
  const text = excerpt(item);
  return html.li(
    { class: 'item', 'data-cursor': item.cursor },
    item.backfill ? badge('backfill') : badge(item.via, item.via === 'push' ? 'push' : 'poll'),
    html.div(
      html.h3(outsideLink(item.url, item.title || 'Untitled')),
      text && html.p({ dir: 'auto' }, text),
      html.small(source && [source, ' · '], arrival(item)),
    ),
  );
}

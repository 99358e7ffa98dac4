// One item, to be read. Pictures and media are links, so that opening it tells its publisher nothing.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { foreign, html, outsideLink } from '../core/dom.js';
import { capitalised } from '../core/format.js';
import { article, mediaLink } from '../core/markup.js';
import { backLink, card, hint, pageHead } from '../parts/blocks.js';
import { dotted, editWords, feedLink, published } from '../parts/item.js';
import { live } from '../parts/live.js';

const EDITS_SHOWN = 20;

function text({ content_html: markup, summary }) {
  if (markup) return article(markup);
  return summary ? html.div({ dir: 'auto' }, summary) : hint('The feed gives no text for it.');
}

async function editsCard({ key, revision }, signal) {
  if (revision === 1) return null;
  const { items: events } = await api.get('items', { key, updates: true, limit: EDITS_SHOWN }, signal);
  const rows = events
    .filter(({ event }) => event === 'updated')
    .map((edit) =>
      html.li(
        { class: 'split' },
        html.span(capitalised(editWords(edit))),
        html.small(moment(edit.received_at)),
      ),
    );
  return rows.length > 0 && card('Latest edits', html.ol({ class: 'rows' }, rows));
}

async function describeItem(id, signal) {
  const item = await api.get(`items/${id}`, {}, signal);
  const authors = (item.authors ?? []).map(({ name }) => name).filter(Boolean);
  const attachments = (item.attachments ?? []).map(({ url, title, mime_type: type }) =>
    html.p(mediaLink(url, `Attachment: ${title ?? type ?? url}`)),
  );
  return [
    pageHead(foreign(item.title || 'Untitled'), {
      above: backLink('items', 'Items'),
      lead: dotted(
        feedLink(item),
        authors.length > 0 && foreign(authors.join(', ')),
        published(item) || ['arrived ', moment(item.received_at)],
        item.revision > 1 && 'edited',
        item.url && outsideLink(item.url, 'Open the original'),
        item.comments_url && outsideLink(item.comments_url, 'Comments'),
      ),
    }),
    html.article({ class: 'card article' }, text(item), attachments),
    await editsCard(item, signal),
  ];
}

export async function itemPage({ id, signal }) {
  return (await live(() => describeItem(id, signal), signal)).element;
}

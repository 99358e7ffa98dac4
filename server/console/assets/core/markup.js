// An item's `content_html` as text or as elements. The browser never parses it: the server's sanitiser writes
// HTML so regular that a pattern can split it, and only the elements and attributes named here are built.
import { html, math, outsideLink } from './dom.js';

const ESCAPES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"' }; // all that the sanitiser writes
const EXCERPT_SOURCE = 4000;

const TOKEN = /<(\/?)(\w+)([^>]*)>|[^<]+/g;
const INLINE = /^(b|br|code|del|em|i|ins|q|s|strong|sub|sup)$/;
const BLOCK = /^(blockquote|caption|dd|div|dl|dt|figcaption|figure|hr|p|table|tr|ul)$/;
const EMPTY = /^(br|col|hr|img|source|track|wbr)$/;
const MEDIA = { img: 'Picture', audio: 'Audio', video: 'Video', source: 'Media' };
const NUMBERING = { a: 'lower-alpha', A: 'upper-alpha', i: 'lower-roman', I: 'upper-roman' };

const unescaped = (text) => text.replace(/&\w+;/g, (escape) => ESCAPES[escape] ?? escape);

/** How an item begins, as text. */
export function excerpt(item) {
  if (item.summary) return item.summary.slice(0, EXCERPT_SOURCE);
  const text = (item.content_html ?? '')
    .slice(0, EXCERPT_SOURCE)
    .replace(/<\/(p|div|li|h\d|td|blockquote)>|<br\b[^>]*>/g, ' ')
    .replace(/<[^>]*>?/g, '');
  return unescaped(text).trim();
}

/** A link in place of what would have to be loaded from another site. */
export const mediaLink = (url, text) => html.span({ class: 'media' }, outsideLink(url, text));

function orderedList(start, type, reversed) {
  const list = html.ol({ start, reversed });
  if (Object.hasOwn(NUMBERING, type)) list.style.listStyleType = NUMBERING[type];
  return list;
}

function build(name, attributes, parent) {
  const value = (wanted) => unescaped(attributes.match(` ${wanted}="([^"]*)"`)?.[1] ?? '');
  if (name === 'math' || parent instanceof MathMLElement) return math[name]();
  if (name === 'a') return outsideLink(value('href'), '');
  if (Object.hasOwn(MEDIA, name) && value('src'))
    return mediaLink(value('src'), [MEDIA[name], value('alt')].filter(Boolean).join(': '));
  if (name === 'ol')
    return orderedList(value('start'), value('type'), / reversed\b/.test(attributes.replace(/"[^"]*"/g, '')));
  if (name === 'li') return html.li({ value: value('value') });
  if (/^t[dh]$/.test(name)) return html[name]({ colspan: value('colspan'), rowspan: value('rowspan') });
  if (name === 'pre')
    return html.pre({ class: 'sideways', tabindex: 0, role: 'group', 'aria-label': 'Code' });
  if (/^h\d$/.test(name)) return name <= 'h2' ? html.h2() : html.h3();
  if (/^(address|article|aside|center|details|footer|header|section|summary)$/.test(name)) return html.div();
  if (/^t(body|foot|head)$/.test(name)) return html.tbody();
  return INLINE.test(name) || BLOCK.test(name) ? html[name]() : html.span();
}

export function article(markup) {
  const open = [html.div({ class: 'sideways', dir: 'auto' })];
  for (const [text, closing, name, attributes] of markup.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (!name) parent.append(unescaped(text));
    else if (!closing) {
      const element = parent.appendChild(build(name, attributes, parent));
      if (!EMPTY.test(name)) open.push(element);
    } else if (open.length > 1) open.pop();
  }
  return open[0];
}

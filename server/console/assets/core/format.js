// Numbers, durations and addresses as people read them.

const UNITS = [
  { seconds: 86400, name: 'd' },
  { seconds: 3600, name: 'h' },
  { seconds: 60, name: 'min' },
  { seconds: 1, name: 's' },
];

export const number = (value) => value.toLocaleString('en');

export const shortNumber = (value) => value.toLocaleString('en', { notation: 'compact' });

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** "push_fallback" gives "Push fallback": the API may bring names that the console does not know. */
export const label = (name) => capitalised(name.replaceAll('_', ' '));

/** "45 s", "12 min", "1.5 h", "3 d". */
export function duration(seconds) {
  const unit = UNITS.find((candidate) => seconds >= candidate.seconds);
  if (!unit) return '< 1 s';
  const amount = seconds / unit.seconds;
  const digits = unit.name === 'h' && amount < 10 ? 1 : 0;
  return `${amount.toLocaleString('en', { maximumFractionDigits: digits })} ${unit.name}`;
}

export function size(bytes) {
  const names = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), names.length - 1);
  return `${(bytes / 1024 ** power).toLocaleString('en', { maximumFractionDigits: 1 })} ${names[power]}`;
}

export const bareUrl = (url) => url.replace(/^https?:\/\//, '');

export const feedName = (feed) => feed.title || bareUrl(feed.url);

const ESCAPES = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"' };
const EXCERPT_SOURCE = 4000;

/** How an item begins, as text. The server's sanitiser writes no escapes but those above. */
export function excerpt(item) {
  if (item.summary) return item.summary.slice(0, EXCERPT_SOURCE);
  return (item.content_html ?? '')
    .slice(0, EXCERPT_SOURCE)
    .replace(/<\/(p|div|li|h\d|td|blockquote)>|<br\b[^>]*>/g, ' ')
    .replace(/<[^>]*>?/g, '')
    .replace(/&[#\w]+;/g, (escape) => ESCAPES[escape] ?? escape)
    .trim();
}

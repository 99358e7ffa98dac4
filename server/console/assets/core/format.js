// Numbers, durations and addresses as people read them.

const NAMES_LISTED = 8;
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

/** A subscriber's own title names a feed, unless others follow it too and it has a title of its own. */
export function feedName({ title, url, subscriptions = [] }) {
  const given = subscriptions.find((subscription) => subscription.title)?.title;
  return (subscriptions.length === 1 && given) || title || given || bareUrl(url);
}

/** "a, b and c". Past a few, the rest are counted. */
export function listed(names) {
  const rest = names.length - NAMES_LISTED;
  const shown = rest > 1 ? [...names.slice(0, NAMES_LISTED), `${number(rest)} more`] : names;
  return new Intl.ListFormat('en-GB').format(shown);
}

// Times as "5 min ago", by the server's clock, since the browser's may be wrong.
import { html } from './dom.js';
import { duration } from './format.js';

const FRESHEN_MS = 10_000;
const NOW_WITHIN_S = 5;

let skew = 0;

/** Learns the server's time from a reply's Date header. */
export function setClock(header) {
  const time = Date.parse(header);
  if (!Number.isNaN(time)) skew = time - Date.now();
}

function relative(stamp) {
  const ahead = (Date.parse(stamp) - Date.now() - skew) / 1000;
  if (Math.abs(ahead) < NOW_WITHIN_S) return 'just now';
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

export const hasPassed = (stamp) => Date.parse(stamp) <= Date.now() + skew;

/** A <time> that keeps itself up to date, or `absent` if there is no time. */
export function moment(stamp, absent = 'never') {
  if (!stamp) return html.span({ class: 'muted' }, absent);
  return html.time({ datetime: stamp, title: new Date(stamp).toLocaleString() }, relative(stamp));
}

export function keepTimesFresh() {
  setInterval(() => {
    for (const time of document.querySelectorAll('time')) time.textContent = relative(time.dateTime);
  }, FRESHEN_MS);
}

/** Resolves after that long, or as soon as `signal` aborts. */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, milliseconds);
    signal.addEventListener('abort', wake);
    function wake() {
      clearTimeout(timer);
      signal.removeEventListener('abort', wake);
      resolve();
    }
  });
}

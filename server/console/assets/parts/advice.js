// The server's errors and advice speak of routes and fields. In the console they lead to its pages instead.
import { html } from '../core/dom.js';
import { address } from '../core/router.js';
import { session } from '../core/session.js';

const link = (section, text) => (session.may('operator') ? html.a({ href: address(section) }, text) : text);

const localTime = (stamp) =>
  new Date(stamp).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' });

// Earlier rows win, so the general ones stand last.
const PHRASES = [
  [/under \/v1\/domains/, () => ['on ', link('domains', 'the Domains page')]],
  [/DELETE \/v1\/domains\/\S*[^\s.]/, () => link('domains', 'the Domains page')],
  [/ \(max_\w+\)/, () => session.may('operator') && [' (see ', link('subscribers', 'Subscribers'), ')']],
  [/Make one active/, (words) => link('subscribers', words)],
  [/give it another hub or topic/, (words) => `${words} under Settings`],
  [/other credentials, which a subscription gives in `auth`/, () => 'the right user name and password'],
  [/subscribe to it with auth/, () => 'edit its subscription below, and give the password'],
  [/credentials in its subscription's auth/, () => 'password, by editing its subscription below'],
  [/ \(Retry-After\)$/, () => null],
  [/, or use `\w+` on a stream( or webhook)?/, () => null],
  [/^`q`/, () => 'A search'],
  [/^`unique`/, () => 'Leaving out repeats'],
  [/^`order=published`/, () => 'Sorting by date'],
  [/^`url`(?= needs the search index)/, () => 'Finding a link'],
  [/'tidings [\w-]+'|`[^`]+`/, (quoted) => html.code(quoted.slice(1, -1))],
  [/(?<= )\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/, localTime],
];

function reworded(text) {
  for (const [pattern, replace] of PHRASES) {
    const { index, 0: words } = text.match(pattern) ?? {};
    if (words)
      return [reworded(text.slice(0, index)), replace(words), reworded(text.slice(index + words.length))];
  }
  return text;
}

/** The text may quote a publisher, so it is isolated like any from outside. */
export const explained = (text) => html.bdi(reworded(text));

export const errorLine = (text, ...more) => text && html.small({ class: 'error' }, explained(text), more);

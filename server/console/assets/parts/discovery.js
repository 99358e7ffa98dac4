// Finding the feeds at an address, with or without a password. Nothing is stored, so it can be cancelled.
//
// A site may answer a wrong password with a page that links to its public feed. That a feed was found
// therefore does not show that the password is right.
import { api, ApiError } from '../core/api.js';
import { capitalised } from '../core/format.js';
import { hint } from './blocks.js';
import { field, folded, pair } from './form.js';

const TYPED_ADDRESS = /^(?:feed:(?=http))?(?:(\w+):\/\/)?(?:([^/?#]*)@)?([^/?#]*)(.*)/is;

export function passwordFields(summary, help) {
  return folded(
    summary,
    pair(
      field('User name', { name: 'username' }),
      field('Password', { name: 'password', type: 'password', autocomplete: 'new-password' }),
    ),
    help && hint(help),
  );
}

export const authOf = ({ username, password }) => (username || password ? { username, password } : undefined);

async function findFeeds(url, auth, signal) {
  const { feeds, detail } = await api.post('discover', { url, auth }, { signal });
  if (feeds.length === 0) throw new ApiError(422, capitalised(detail));
  return feeds;
}

async function isPublic({ url }, signal) {
  try {
    return (await findFeeds(url, undefined, signal)).some((feed) => feed.url === url);
  } catch (error) {
    if (error.status === 422) return false;
    throw error;
  }
}

/** Throws unless the password opens the feed: at its own address, or at another to which it has moved. */
export async function tryPassword({ url, poll }, auth, signal) {
  for (const found of await findFeeds(url, auth, signal))
    if ([url, poll.fetch_url].includes(found.url) || !(await isPublic(found, signal))) return;
  throw new ApiError(422, 'With this password the site leads only to a public feed. Nothing was changed.');
}

/**
 * The feeds to choose from. Each has a `source`, the { url, auth } to subscribe with, which holds the password
 * only for the origin that was typed. If there is a password, `isPublic` says that the feed opens without it.
 */
export async function findChoices(url, auth, signal) {
  const feeds = await findFeeds(url, auth, signal);
  const [, scheme = 'https', account, host, path] = url.match(TYPED_ADDRESS);
  if (!auth && !account) return feeds.map((feed) => ({ ...feed, source: { url: feed.url } }));

  const typed = new URL(`${/^https$/i.test(scheme) ? 'https' : 'http'}://${host}${path}`);
  const withPassword = (found) => ({
    url: account ? found.replace('://', () => `://${account}@`) : found,
    auth,
  });
  return Promise.all(
    feeds.map(async (feed) => ({
      ...feed,
      source: new URL(feed.url).origin === typed.origin ? withPassword(feed.url) : { url: feed.url },
      isPublic: feed.url !== typed.href && (await isPublic(feed, signal)),
    })),
  );
}

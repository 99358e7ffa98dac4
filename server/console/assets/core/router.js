// Shows the page that the address's fragment names, such as #/feeds?q=tide or #/feeds/7.
//
// A page is a function of a visit, { id, query, signal, place }, that gives its elements, at once or by a
// promise. The signal aborts when the page is left, which ends its requests and timers. What the page notes in
// `place` is there again when Back returns to it.
import { ApiError, queryString } from './api.js';
import { session } from './session.js';

const PLACES_KEPT = 20;

export const address = (path, query = {}) => `#/${path}${queryString(query)}`;

/** Shows the current page anew, without blanking it meanwhile. */
export const reload = () => dispatchEvent(new Event('reloadpage'));

export function go(path, query) {
  if (location.hash === address(path, query)) reload();
  else location.hash = address(path, query);
}

/** Notes a page's filters in the address, for the Back button and for links, without showing it anew. */
export function noteQuery(query) {
  history.replaceState(history.state, '', location.hash.split('?')[0] + queryString(query));
}

const cameFrom = (hash) => history.state?.from?.split('?')[0] === hash;

/** Goes to a list: by going back if the user came from there, which keeps its filter and place. */
export const returnTo = (list) => (cameFrom(address(list)) ? history.back() : go(list));

/** The same, for a click on a link to a list. */
export function backIfFrom(event) {
  if (!cameFrom(event.currentTarget.hash)) return;
  event.preventDefault();
  history.back();
}

function locate(sections) {
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  const section = sections.find((candidate) =>
    name ? candidate.name === name : session.may(candidate.needs),
  );
  return { section, id, query: Object.fromEntries(new URLSearchParams(query)) };
}

async function render({ section, id, query }, signal, place) {
  const page = id ? section?.detail : section?.page;
  if (!page || !/^[\w-]*$/.test(id)) throw new ApiError(404, 'The console has no such page.');
  if (!session.may(section.needs))
    throw new ApiError(403, 'This page needs a token with more rights than yours.');
  return page({ id, query, signal, place });
}

const places = new Map();

/** The place of the history's present entry. */
function findPlace(from) {
  if (!history.state) history.replaceState({ key: Math.random(), from }, '');
  const { key } = history.state;
  if (!places.has(key)) places.set(key, { scroll: 0 });
  const place = places.get(key);
  if (places.size > PLACES_KEPT) places.delete(places.keys().next().value);
  return place;
}

export function startRouter(sections, shell) {
  let visit = new AbortController();
  let place = {};

  async function show() {
    visit.abort();
    visit = new AbortController();
    const { signal } = visit;
    const content = await render(locate(sections), signal, place).catch(shell.failure);
    if (!signal.aborted) shell.show(content);
    return !signal.aborted;
  }

  async function arrive(from) {
    place.scroll = scrollY;
    place = findPlace(from);
    shell.depart(locate(sections).section);
    if (await show()) scrollTo(0, place.scroll);
  }

  // The address may be left over from another token.
  const { section } = locate(sections);
  if (section && !session.may(section.needs)) history.replaceState(null, '', address(''));

  history.scrollRestoration = 'manual';
  addEventListener('hashchange', ({ oldURL }) => arrive(new URL(oldURL).hash));
  addEventListener('reloadpage', show);
  arrive();
}

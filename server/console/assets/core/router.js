// Shows the page that the address's fragment names, such as #/feeds?q=tide or #/feeds/7.
//
// A page is a function of { id, query, signal } that gives its elements, at once or by a promise. The signal
// aborts when the page is left, which ends its requests and timers.
import { ApiError, queryString } from './api.js';
import { session } from './session.js';

export const address = (path, query = {}) => `#/${path}${queryString(query)}`;

/** Shows the current page anew, without blanking it meanwhile. */
export const reload = () => dispatchEvent(new Event('reloadpage'));

export function go(path, query) {
  if (location.hash === address(path, query)) reload();
  else location.hash = address(path, query);
}

/** Notes a page's filters in the address, for the Back button and for links, without showing it anew. */
export function noteQuery(query) {
  history.replaceState(null, '', location.hash.split('?')[0] + queryString(query));
}

function locate(sections) {
  const [, name, id, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/);
  const section = sections.find((candidate) =>
    name ? candidate.name === name : session.may(candidate.needs),
  );
  return { section, id, query: Object.fromEntries(new URLSearchParams(query)) };
}

async function render({ section, id, query }, signal) {
  const page = id ? section?.detail : section?.page;
  if (!page || !/^\w*$/.test(id)) throw new ApiError(404, 'The console has no such page.');
  if (!session.may(section.needs))
    throw new ApiError(403, 'This page needs a token with more rights than yours.');
  return page({ id, query, signal });
}

export function startRouter(sections, shell) {
  let visit = new AbortController();

  async function show({ arriving }) {
    visit.abort();
    visit = new AbortController();
    const { signal } = visit;
    const place = locate(sections);
    if (arriving) shell.depart(place.section);
    try {
      const content = await render(place, signal);
      if (!signal.aborted) shell.show(content);
    } catch (error) {
      if (!signal.aborted) shell.fail(error);
    }
  }

  addEventListener('hashchange', () => show({ arriving: true }));
  addEventListener('reloadpage', () => show({ arriving: false }));
  show({ arriving: true });
}

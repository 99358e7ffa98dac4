// A feed's past: its older pages, and articles from a file.
import { api } from '../core/api.js';
import { html, outsideLink } from '../core/dom.js';
import { bareUrl, counted, feedName, label, number } from '../core/format.js';
import { reload } from '../core/router.js';
import { session } from '../core/session.js';
import { errorLine } from './advice.js';
import { card, facts, hint } from './blocks.js';
import { smallButton } from './controls.js';
import { ask, tell } from './dialog.js';
import { field } from './form.js';

const STATES = { none: 'Not read', running: 'Being read', done: 'All read', failed: 'Stopped' };

function progress({ state, pages, last_error: error }) {
  return [STATES[state] ?? label(state), pages > 0 && `, ${counted(pages, 'page')}`, errorLine(error)];
}

function reportImport({ added, existing, repairs }) {
  reload();
  tell(
    `${counted(added, 'article')} added`,
    html.p(`The feed had ${number(existing)} of the file’s articles already.`),
    repairs && hint('The file was damaged, and read as far as possible: ', repairs),
  );
}

function askForArticles(feed) {
  const help = 'RSS, Atom or JSON Feed. Articles that the feed lacks are added as backfill; no item changes.';
  ask(`Import articles into ${feedName(feed)}`, {
    fields: field('File', { name: 'file', type: 'file', required: true }, help),
    submit: 'Import',
    action: ({ file }) => api.post(`feeds/${feed.id}/items`, file),
    onDone: reportImport,
  });
}

/** Nothing if there is neither something to show nor something to do. */
export function archiveCard(feed) {
  const { archive, next_url: next } = feed;
  const hasPages = next || archive.state !== 'none';
  if (!hasPages && !session.may('operator')) return null;
  const mayRead =
    next && archive.state !== 'running' && feed.subscriptions.length > 0 && session.may('write');
  return card(
    'Archive',
    html.div(
      { class: 'stack' },
      hasPages
        ? facts([
            ['Older pages', progress(archive)],
            ['They begin at', next && outsideLink(next, bareUrl(next))],
          ])
        : hint('It links to no older pages.'),
      session.may('write') &&
        html.div(
          { class: 'actions' },
          mayRead && smallButton('Read older pages', () => api.post(`feeds/${feed.id}/archive`).then(reload)),
          session.may('operator') && smallButton('Import articles', () => askForArticles(feed)),
        ),
    ),
  );
}

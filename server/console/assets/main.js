// Starts the console: the sign-in page without a session, else the shell and the page that the address names.
import { keepTimesFresh } from './core/clock.js';
import { startRouter } from './core/router.js';
import { resumeSession, session } from './core/session.js';
import { domainsPage } from './pages/domains.js';
import { feedPage } from './pages/feed.js';
import { feedsPage } from './pages/feeds.js';
import { hubsPage } from './pages/hubs.js';
import { itemPage } from './pages/item.js';
import { itemsPage } from './pages/items.js';
import { outputsPage } from './pages/outputs.js';
import { overviewPage } from './pages/overview.js';
import { signInPage } from './pages/sign-in.js';
import { subscribersPage } from './pages/subscribers.js';
import { tokensPage } from './pages/tokens.js';
import { webhooksPage } from './pages/webhooks.js';
import { buildShell } from './parts/shell.js';

// `#/NAME` shows `page`, and `#/NAME/ID` shows `detail`. The first that a token may see is its home.
const SECTIONS = [
  { name: 'overview', title: 'Overview', needs: 'operator', page: overviewPage },
  { name: 'feeds', title: 'Feeds', needs: 'read', page: feedsPage, detail: feedPage },
  { name: 'items', title: 'Items', needs: 'read', page: itemsPage, detail: itemPage },
  { name: 'hubs', title: 'Hubs', needs: 'operator', page: hubsPage },
  { name: 'domains', title: 'Domains', needs: 'operator', page: domainsPage },
  { name: 'webhooks', title: 'Webhooks', needs: 'write', page: webhooksPage },
  { name: 'outputs', title: 'Outputs', needs: 'write', page: outputsPage },
  { name: 'subscribers', title: 'Subscribers', needs: 'operator', page: subscribersPage },
  { name: 'tokens', title: 'Tokens', needs: 'operator', page: tokensPage },
];

const app = document.getElementById('app');

function enter() {
  const shell = buildShell(SECTIONS.filter((section) => session.may(section.needs)));
  app.replaceChildren(shell.element);
  startRouter(SECTIONS, shell);
}

keepTimesFresh();
const { resumed, problem } = await resumeSession();
if (resumed) {
  enter();
} else {
  app.replaceChildren(signInPage({ problem, onSignedIn: enter }));
  app.querySelector('input').focus();
}

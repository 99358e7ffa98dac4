// The frame around every page: the navigation, who is signed in, and where the keyboard's focus goes.
import { fill, html, refill } from '../core/dom.js';
import { label } from '../core/format.js';
import { address, reload } from '../core/router.js';
import { session, signOut } from '../core/session.js';
import { errorState, loading } from './blocks.js';
import { button } from './controls.js';
import { closeDialogs } from './dialog.js';
import { icon } from './icons.js';

export const wordmark = () => [html.img({ src: 'console/logo.svg', alt: '' }), 'tidings'];

function account() {
  const who = `${label(session.scope)} token${session.subscriber ? ` for ${session.subscriber}` : ''}`;
  return html.div({ class: 'account' }, html.span(who), button('Sign out', signOut, { iconName: 'leave' }));
}

function searchOnSlash(event) {
  const search = document.querySelector('input[type=search]');
  if (event.key !== '/' || !search || event.target.closest('input, dialog')) return;
  event.preventDefault();
  search.focus();
}

export function buildShell(sections) {
  const main = html.main({ tabindex: -1 });
  const links = new Map(
    sections.map((section) => [
      section,
      html.a({ href: address(section.name) }, icon(section.name), section.title),
    ]),
  );
  addEventListener('keydown', searchOnSlash);

  // A heading can change with any update, and the overview's is a verdict.
  new MutationObserver(() => {
    const heading = main.querySelector('h1, h2');
    if (heading) document.title = `${heading.textContent} · tidings`;
  }).observe(main, { childList: true, subtree: true });

  function depart(destination) {
    for (const [section, link] of links) link.setAttribute('aria-current', section === destination && 'page');
    closeDialogs();
    fill(main, loading());
    main.focus({ preventScroll: true });
  }

  const element = html.div(
    { class: 'shell' },
    button('Skip to the content', () => main.focus(), { kind: 'skip' }),
    html.header(
      { class: 'rail' },
      html.a({ class: 'wordmark', href: address('') }, wordmark()),
      html.nav({ 'aria-label': 'Sections' }, [...links.values()]),
      account(),
    ),
    main,
  );
  const show = (content) => refill(main, content);
  return { element, depart, show, failure: (error) => errorState(error, reload) };
}

// What pages are made of: headings, cards, badges, and what stands in for content that is not there.
import { html } from '../core/dom.js';
import { address, backIfFrom } from '../core/router.js';
import { explained } from './advice.js';
import { icon } from './icons.js';

export function pageHead(title, { above, lead, actions } = {}) {
  return html.header(
    { class: 'page-head' },
    html.div(above, html.h1(title), lead && html.p({ class: 'lead' }, lead)),
    actions && html.div({ class: 'actions' }, actions),
  );
}

export const backLink = (section, text) =>
  html.a({ class: 'back', href: address(section), onclick: backIfFrom }, icon('back'), text);

export function card(title, content, aside) {
  return html.section({ class: 'card', 'aria-label': title }, html.header(html.h2(title), aside), content);
}

/** A description list from [term, value] pairs. A pair without a value is left out. */
export function facts(pairs, kind = 'facts') {
  return html.dl(
    { class: kind },
    pairs.filter(([, value]) => value).map(([term, value]) => html.div(html.dt(term), html.dd(value))),
  );
}

/** The tones are push, poll, warn, bad and quiet. */
export const badge = (text, tone = 'quiet') => html.span({ class: `badge ${tone}` }, text);

export const notice = (tone, ...text) => html.p({ class: `notice ${tone}` }, icon('alert'), html.span(text));

export const hint = (...text) => html.p({ class: 'hint' }, text);

export const loading = () => html.p({ class: 'loading', role: 'status' }, 'Loading…');

export function emptyState(iconName, title, text, actions) {
  return html.div(
    { class: 'empty' },
    icon(iconName),
    html.h2(title),
    html.p(text),
    actions && html.div({ class: 'actions' }, actions),
  );
}

const FAILURE_TITLES = { 0: 'No connection', 400: 'Not understood', 403: 'Not allowed', 404: 'Not found' };

export function errorState(error, retry) {
  const mayPass = !(error.status >= 400 && error.status < 500) || error.status === 410;
  const title = FAILURE_TITLES[error.status] ?? 'Something went wrong';
  const again = mayPass && html.button({ type: 'button', onclick: retry }, 'Try again');
  return html.div({ role: 'alert' }, emptyState('alert', title, explained(error.message), again));
}

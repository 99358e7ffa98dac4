// Buttons, fields and forms. Whatever they start, they show that it is running and say if it failed.
import { fill, html } from '../core/dom.js';
import { icon } from './icons.js';

const TOAST_MS = 6000;
const TYPING_MS = 250;

export function toast(text, tone = 'quiet') {
  const element = html.p({ class: `toast ${tone}` }, text);
  fill(document.getElementById('toasts'), element);
  setTimeout(() => element.remove(), TOAST_MS);
}

// A busy button is not disabled, since it would lose the keyboard's focus.
async function whileBusy(element, work, onError) {
  if (element.getAttribute('aria-busy')) return;
  element.setAttribute('aria-busy', 'true');
  try {
    await work();
  } catch (error) {
    onError(error);
  } finally {
    element.removeAttribute('aria-busy');
  }
}

/** A button with a `name` gets the focus back when its page is shown anew. */
export function button(text, action, { iconName, kind, name } = {}) {
  const onclick = () => whileBusy(element, action, (error) => toast(error.message, 'bad'));
  const element = html.button(
    { type: 'button', class: kind, name, onclick },
    iconName && icon(iconName),
    html.span(text),
  );
  return element;
}

export function field(text, attributes, help) {
  return html.label(
    { class: 'field' },
    html.span(text),
    html.input({ autocomplete: 'off', autocapitalize: 'off', spellcheck: 'false', ...attributes }),
    help && html.small(help),
  );
}

export function checkbox(text, name, checked) {
  return html.label({ class: 'check' }, html.input({ type: 'checkbox', name, checked }), text);
}

/** `action` gets the fields' values by name. What it throws is shown in the form, like `problem` at first. */
export function form({ fields, submit, kind = 'primary', beside, problem, action }) {
  const alert = html.p({ class: 'problem', role: 'alert' }, problem);
  const submitButton = html.button({ class: kind }, submit);
  function onsubmit(event) {
    event.preventDefault();
    fill(alert);
    const values = Object.fromEntries(new FormData(event.target));
    whileBusy(
      submitButton,
      () => action(values),
      (error) => fill(alert, error.message),
    );
  }
  return html.form({ onsubmit }, fields, alert, html.div({ class: 'actions' }, beside, submitButton));
}

/** Calls `onSearch` when typing pauses, unless `signal` has aborted by then. */
export function searchBox({ text, value, signal, onSearch }) {
  let timer;
  function oninput({ target }) {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || onSearch(target.value.trim()), TYPING_MS);
  }
  return html.label(
    { class: 'search' },
    icon('search'),
    html.input({ type: 'search', name: 'q', 'aria-label': text, placeholder: text, value, oninput }),
    html.kbd({ 'aria-hidden': 'true' }, '/'),
  );
}

/** `options` maps each value to its words. */
export function select(text, options, chosen, onChange) {
  return html.select(
    { 'aria-label': text, name: text, onchange: ({ target }) => onChange(target.value) },
    Object.entries(options).map(([value, words]) =>
      html.option({ selected: value === chosen, value }, words),
    ),
  );
}

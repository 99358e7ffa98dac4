// Buttons and a list's filters. Whatever a button starts, it shows that it is running and says if it failed.
import { fill, html } from '../core/dom.js';
import { explained } from './advice.js';
import { icon } from './icons.js';

const TOAST_MS = 6000;
const TYPING_MS = 250;

export function toast(text, tone = 'quiet') {
  const element = html.p({ class: `toast ${tone}` }, text);
  fill(document.getElementById('toasts'), element);
  setTimeout(() => element.remove(), TOAST_MS);
}

// A busy button is not disabled, since it would lose the keyboard's focus.
export async function whileBusy(element, work, onError) {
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

/** A button whose words change needs a `name`, to keep the focus when its page is shown anew. */
export function button(text, action, { iconName, kind, name } = {}) {
  const onclick = () => whileBusy(element, action, (error) => toast(explained(error.message), 'bad'));
  const element = html.button(
    { type: 'button', class: kind, name, onclick },
    iconName && icon(iconName),
    html.span(text),
  );
  return element;
}

export const smallButton = (text, action, name) => button(text, action, { kind: 'small', name });

/** Calls `onToggle` with whether the user has paused. */
export function pauseButton(onToggle) {
  let paused = false;
  const element = button('Pause', () => {
    paused = !paused;
    fill(element, paused ? 'Resume' : 'Pause');
    return onToggle(paused);
  });
  return element;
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

/** `choices` maps each value to its words. */
export const options = (choices, chosen) =>
  Object.entries(choices).map(
    ([value, words]) => new Option(words, value, value === chosen, value === chosen),
  );

export function select(text, choices, chosen, onChange) {
  return html.select(
    { 'aria-label': text, name: text, onchange: ({ target }) => onChange(target.value) },
    options(choices, chosen),
  );
}

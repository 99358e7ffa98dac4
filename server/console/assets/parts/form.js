// Forms. A field is named as in the API and gives the value that the API takes: null if it is empty.
import { fill, html } from '../core/dom.js';
import { explained } from './advice.js';
import { button, options, whileBusy } from './controls.js';

const labelled = (text, control, help) =>
  html.label({ class: 'field' }, html.span(text), control, help && html.small(help));

export function field(text, attributes, help) {
  const input = html.input({
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: 'false',
    ...attributes,
  });
  return labelled(text, input, help);
}

export const numberField = (text, name, value, attributes) =>
  field(text, { type: 'number', name, value, min: 0, ...attributes });

/** Words with commas between them. One that holds a comma stands in quotes. */
export function listField(text, name, words, placeholder) {
  const value = words.map((word) => (word.includes(',') ? `"${word}"` : word)).join(', ');
  return field(text, { name, value, placeholder, 'data-list': true });
}

export const linesField = (text, name, value, help) => labelled(text, html.textarea({ name }, value), help);

export const choiceField = (text, name, choices, chosen) =>
  labelled(text, html.select({ name }, options(choices, chosen)));

export const checkbox = (text, name, checked) =>
  html.label({ class: 'check' }, html.input({ type: 'checkbox', name, checked }), html.span(text));

export const pair = (...fields) => html.div({ class: 'pair' }, fields);

export const folded = (summary, ...fields) =>
  html.details(html.summary(summary), html.div({ class: 'stack' }, fields));

export function copyField(text, name, value) {
  const shown = field(text, { name, value, readonly: true, onfocus: ({ target }) => target.select() });
  const copy = button('Copy', async () => {
    shown.control.select();
    // Browsers offer `clipboard` only over https and on loopback.
    if (navigator.clipboard) await navigator.clipboard.writeText(value);
    else if (!document.execCommand('copy')) return;
    fill(copy, 'Copied');
  });
  return pair(shown, copy);
}

function valueOf({ type, value, checked, files, dataset }) {
  if (type === 'checkbox') return checked;
  if (type === 'file') return files[0];
  if ('list' in dataset) {
    const parts = [...value.matchAll(/\s*"([^"]*,[^"]*)"|[^,]+/g)];
    const words = parts.map(([plain, quoted]) => (quoted ?? plain).trim()).filter(Boolean);
    return words.length > 0 ? words : null;
  }
  if (type === 'number') return value ? Number(value) : null;
  return (type === 'password' ? value : value.trim()) || null;
}

const controlsOf = (element) => [
  ...element.querySelectorAll('[name]:not(button, [type=radio]:not(:checked))'),
];

const valuesOf = (element) =>
  Object.fromEntries(controlsOf(element).map((control) => [control.name, valueOf(control)]));

const labelOf = (control) => `“${control.labels[0].querySelector('span').textContent}”`;

/** Puts the fields' labels in place of their names, which the API quotes or begins with. */
function inOwnWords(element, message) {
  return message.replace(/["`](?:\w+\.)?(\w+)["`]|^(\w+)(?=:)/g, (whole, quoted, leading) => {
    const control = controlsOf(element).find(({ name }) => name === (quoted ?? leading.toLowerCase()));
    return control ? labelOf(control) : whole;
  });
}

/**
 * `action` gets the fields' values by name, and then only those that the user changed: an edit that sends no
 * others cannot undo what someone else did meanwhile. What it throws is shown, like `problem` at first.
 */
export function form({ fields, submit, kind = 'primary', beside, problem, action }) {
  const alert = html.p({ class: 'problem', role: 'alert' }, problem);
  const submitButton = html.button({ class: kind }, submit);
  const element = html.form(
    { onsubmit },
    fields,
    alert,
    html.div({ class: 'actions' }, beside, submitButton),
  );
  const atFirst = valuesOf(element);

  function onsubmit(event) {
    event.preventDefault();
    fill(alert);
    // The browser takes spaces for a value.
    const blank = controlsOf(element).find((control) => control.required && valueOf(control) === null);
    if (blank) {
      fill(alert, `${labelOf(blank)} is empty.`);
      return blank.focus();
    }
    const values = valuesOf(element);
    const changed = Object.entries(values).filter(
      ([name, value]) => JSON.stringify(value) !== JSON.stringify(atFirst[name]),
    );
    whileBusy(
      submitButton,
      () => action(values, Object.fromEntries(changed)),
      (error) => fill(alert, explained(inOwnWords(element, error.message))),
    );
  }
  return element;
}

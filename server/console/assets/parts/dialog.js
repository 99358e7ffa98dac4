// Modal dialogs. The browser traps the focus in them and closes them on Escape.
import { foreign, html, noteFocus } from '../core/dom.js';
import { reload } from '../core/router.js';
import { explained } from './advice.js';
import { button, toast } from './controls.js';
import { copyField, form } from './form.js';

function open(title, content) {
  const restoreFocus = noteFocus(document.querySelector('main'));
  function onclose() {
    dialog.remove();
    restoreFocus();
  }
  const dialog = html.dialog({ 'aria-label': title, onclose }, html.h2(foreign(title)), content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll('dialog:not([closedby=none])')) dialog.close();
}

/**
 * A form (see form.js) that closes once its action has succeeded, and then calls `onDone` with the result.
 * `prepare` may first turn the values into others, and must change nothing: it can be cancelled. The action
 * cannot, since a request that has been sent cannot be called back.
 */
export function ask(title, { prepare = (values) => values, action, onDone = () => {}, ...parts }) {
  const closed = new AbortController();
  const cancel = button('Cancel', () => dialog.close());

  async function submit(values, changed) {
    const prepared = await prepare(values, closed.signal);
    if (!dialog.open) return;
    cancel.disabled = true;
    try {
      const result = await action(prepared, changed);
      dialog.close();
      onDone(result);
    } catch (error) {
      if (dialog.open) throw error;
      toast(explained(error.message), 'bad');
    } finally {
      cancel.disabled = false;
    }
  }

  const dialog = open(title, form({ ...parts, action: submit, beside: cancel }));
  dialog.addEventListener('cancel', (event) => cancel.disabled && event.preventDefault());
  dialog.addEventListener('close', () => closed.abort());
}

/** Asks "VERB WHAT?" before something that cannot be undone. */
export function confirm(verb, what, { consequence, fields, ...steps }) {
  const parts = { fields: [html.p(consequence), fields], submit: verb, kind: 'danger' };
  ask(`${verb} ${what}?`, { ...parts, onDone: reload, ...steps });
}

export function tell(title, ...content) {
  const done = button('Done', () => dialog.close(), { kind: 'primary' });
  const dialog = open(title, html.div({ class: 'stack' }, content, html.div({ class: 'actions' }, done)));
  return dialog;
}

/** Only its own button closes it, since Escape or Back would lose the secret for good. */
export function tellSecret(title, purpose, name, secret) {
  reload();
  const words = html.p(`${purpose} Copy it now: it is not shown again.`);
  const dialog = tell(title, words, copyField(name, 'secret', secret));
  dialog.setAttribute('closedby', 'none');
  dialog.addEventListener('keydown', (event) => event.key === 'Escape' && event.preventDefault());
}

// Modal dialogs. The browser traps the focus in them, closes them on Escape and gives the focus back.
import { html } from '../core/dom.js';
import { button, form, toast } from './controls.js';

function open(title, content) {
  const dialog = html.dialog(
    { 'aria-label': title, onclose: () => dialog.remove() },
    html.h2(title),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** A form (see controls.js) that closes once its action has succeeded, and then calls `onDone` with the result. */
export function ask(title, { action, onDone, ...parts }) {
  async function submit(values) {
    try {
      const result = await action(values);
      dialog.close();
      onDone(result);
    } catch (error) {
      if (dialog.open) throw error;
      toast(error.message, 'bad');
    }
  }
  const dialog = open(
    title,
    form({ ...parts, action: submit, beside: button('Cancel', () => dialog.close()) }),
  );
}

export function askToRemove(title, consequence, action, onDone) {
  ask(title, { fields: html.p(consequence), submit: 'Remove', kind: 'danger', action, onDone });
}

export function tell(title, ...content) {
  const done = button('Done', () => dialog.close(), { kind: 'primary' });
  const dialog = open(title, html.div({ class: 'stack' }, content, html.div({ class: 'actions' }, done)));
}

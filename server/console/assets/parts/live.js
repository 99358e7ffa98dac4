// A page that keeps itself up to date.
import { pause } from '../core/clock.js';
import { fill, html, refill } from '../core/dom.js';
import { notice } from './blocks.js';

const UPDATE_MS = 10_000;
const IN_USE =
  'dialog, main :is(:active, [aria-busy], :focus-visible:not([name]), .area:hover, select:hover)';

/** Whether drawing the page anew would take something from under the user's hands. */
function isInUse() {
  const scrolled = [...document.querySelectorAll('.scroll')].some((list) => list.scrollTop > 0);
  return scrolled || !getSelection().isCollapsed || document.querySelector(IN_USE) !== null;
}

/** Shows what `render` gives, again and again. If an update fails, the old content stays, with a warning. */
export async function livePage(render, signal) {
  const page = html.div({ class: 'stack' }, await render());
  const warning = html.div({ role: 'alert' });

  async function update() {
    try {
      const content = await render();
      if (!isInUse()) refill(page, content);
      fill(warning);
    } catch (error) {
      fill(warning, notice('bad', `This page is out of date. ${error.message}`));
    }
  }

  async function keepUpdating() {
    await pause(UPDATE_MS, signal);
    while (!signal.aborted) {
      if (!document.hidden) await update();
      await pause(UPDATE_MS, signal);
    }
  }

  keepUpdating();
  return [warning, page];
}

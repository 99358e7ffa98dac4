// A page that keeps itself up to date.
import { pause } from '../core/clock.js';
import { fill, html, refill } from '../core/dom.js';
import { notice } from './blocks.js';

const UPDATE_MS = 10_000;
const POINTER_AT_REST_MS = 20_000;
const IN_USE = 'dialog, main :is(:active, [aria-busy], :focus-visible:not([name]))';
const POINTED_AT = 'main :is(.area, select):hover';

// A pointer that was merely left on a plot must not freeze the page for good.
let pointerMovedAt = 0;
addEventListener('pointermove', () => (pointerMovedAt = Date.now()), { passive: true });

/** Whether drawing the page anew would take something from under the user's hands. */
function isInUse() {
  const scrolled = [...document.querySelectorAll('.scroll')].some((list) => list.scrollTop > 0);
  const pointed = Date.now() - pointerMovedAt < POINTER_AT_REST_MS && document.querySelector(POINTED_AT);
  return Boolean(scrolled || pointed || !getSelection().isCollapsed || document.querySelector(IN_USE));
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

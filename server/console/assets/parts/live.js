// Content that keeps itself up to date, or says that it is not.
import { pause } from '../core/clock.js';
import { fill, html, refill } from '../core/dom.js';
import { errorState, notice } from './blocks.js';

const FIRST_UPDATE_MS = 2000; // soon, since what the user has just done may still be taking effect
const UPDATE_MS = 10_000;
const OUT_OF_DATE_MS = 15_000;
const POINTER_AT_REST_MS = 20_000;

// A pointer that was merely left on a plot must not freeze the page for good.
let pointerMovedAt = 0;
addEventListener('pointermove', () => (pointerMovedAt = Date.now()), { passive: true });

/** Whether drawing it anew would take something from under the user's hands. */
function isInUse(content) {
  const pointing = Date.now() - pointerMovedAt < POINTER_AT_REST_MS;
  const selection = getSelection();
  return Boolean(
    (pointing && content.querySelector(':is(.area, select):hover')) ||
    content.querySelector(':active, [aria-busy], .area:focus-visible') ||
    (!selection.isCollapsed && content.contains(selection.anchorNode)),
  );
}

/** Shows what `render` gives, again and again. Gives { element, redraw } once the first is there. */
export async function live(render, signal, isPaused = () => false) {
  const content = html.div({ class: 'stack' });
  const warning = html.div({ class: 'stale', role: 'alert' });
  let redraws = 0; // what was being rendered before the latest one is dropped
  let drawnAt;

  function draw(elements) {
    refill(content, elements);
    fill(warning);
    drawnAt = Date.now();
  }

  function warn(tone, reason) {
    const text = `This page is out of date. ${reason}`;
    if (warning.textContent !== text) fill(warning, notice(tone, text));
  }

  async function redraw() {
    const turn = ++redraws;
    const elements = await render().catch((error) => errorState(error, redraw));
    if (turn === redraws) draw(elements);
  }

  async function update() {
    if (isPaused()) return;
    const turn = redraws;
    try {
      const elements = await render();
      if (turn !== redraws || isPaused()) return;
      if (!isInUse(content)) draw(elements);
      else if (Date.now() - drawnAt > OUT_OF_DATE_MS) warn('warn', 'It waits while you select or point.');
    } catch (error) {
      if (turn !== redraws) return;
      if (error.status === 404 || content.querySelector('[role=alert]')) draw(errorState(error, redraw));
      else warn('bad', error.message);
    }
  }

  async function keepUpdating() {
    for (let wait = FIRST_UPDATE_MS; !signal.aborted; wait = Math.min(wait * 2, UPDATE_MS)) {
      await pause(wait, signal);
      if (!document.hidden && !signal.aborted) await update();
    }
  }

  await redraw();
  keepUpdating();
  document.addEventListener('visibilitychange', () => document.hidden || update(), { signal });
  return { element: html.div(warning, content), redraw };
}

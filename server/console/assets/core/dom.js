// Builds elements. A string always becomes a text node: nothing in the console parses markup.

const SCROLLING = '.scroll, .sideways';

const isShown = (child) => child !== null && child !== undefined && child !== false && child !== '';

/** Replaces what an element holds. Arrays are flattened; null, undefined and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isShown));
  return element;
}

const identity = (control) =>
  control.name || control.href || control.getAttribute('aria-label') || control.textContent;

/** Gives a function that returns the focus to where it is in `root`, even if that has been drawn anew. */
export function noteFocus(root) {
  const focused = document.activeElement;
  const alike = () =>
    [...root.querySelectorAll(`a, button, input, select, [tabindex], ${SCROLLING}`)].filter(
      (control) => identity(control) === identity(focused),
    );
  const index = alike().indexOf(focused);
  return () => index >= 0 && alike()[index]?.focus({ preventScroll: true });
}

/** Gives a function that scrolls the rows that are on the screen back to where they are, though drawn anew. */
export function noteRows(root) {
  const top = (name) => name.getBoundingClientRect().top;
  const names = () =>
    [...root.querySelectorAll('.sheet :is(.name, h3 a)')].map((name) => [identity(name), top(name)]);
  const seen = scrollY > 0 ? names().filter(([, y]) => y >= 0 && y < innerHeight) : [];
  return () => {
    const now = new Map(seen.length > 0 ? names() : []);
    const moves = seen.filter(([name]) => now.has(name)).map(([name, y]) => now.get(name) - y);
    // The median, since a single row may have gone to another place in the list.
    if (moves.length > 0) scrollBy(0, moves.sort((a, b) => a - b)[Math.floor(moves.length / 2)]);
  };
}

/** Like fill(), but the focus and what is scrolled stay where they were. */
export function refill(element, ...children) {
  const boxes = () => [...element.querySelectorAll(SCROLLING)];
  const scrolled = boxes().map((box) => ({ left: box.scrollLeft, top: box.scrollTop }));
  const [restoreFocus, restoreRows] = [noteFocus(element), noteRows(element)];
  fill(element, children);
  boxes().forEach((box, index) => box.scrollTo(scrolled[index]));
  restoreRows();
  restoreFocus();
}

function build(element, content) {
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (isShown(value)) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, content);
}

function builders(namespace) {
  const builder =
    (tag) =>
    (...content) =>
      build(document.createElementNS(namespace, tag), content);
  return new Proxy({}, { get: (_, tag) => builder(tag) });
}

/** `html.p('text')`, or with attributes and listeners first: `html.a({ href, onclick }, 'text')`. */
export const html = builders('http://www.w3.org/1999/xhtml');
export const svg = builders('http://www.w3.org/2000/svg');
export const math = builders('http://www.w3.org/1998/Math/MathML');

/** Text from outside, isolated so that its writing direction cannot reorder the words around it. */
export const foreign = (text) => html.bdi(text);

/** A link to an address from outside. Anything but http and https stays plain text. */
export function outsideLink(url, text = url) {
  if (!/^https?:\/\//i.test(url ?? '')) return foreign(text);
  return html.a({ href: url, target: '_blank', rel: 'noopener noreferrer' }, foreign(text));
}

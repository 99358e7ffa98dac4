// Builds elements. A string always becomes a text node: nothing in the console parses markup.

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
    [...root.querySelectorAll('a, button, input, select, [tabindex]')].filter(
      (control) => identity(control) === identity(focused),
    );
  const index = alike().indexOf(focused);
  return () => index >= 0 && alike()[index]?.focus({ preventScroll: true });
}

/** Like fill(), but the focus and what is scrolled stay where they were. */
export function refill(element, ...children) {
  const lists = () => [...element.querySelectorAll('.scroll')];
  const scrolled = lists().map((list) => list.scrollTop);
  const restoreFocus = noteFocus(element);
  fill(element, children);
  lists().forEach((list, index) => (list.scrollTop = scrolled[index] ?? 0));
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

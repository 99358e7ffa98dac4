// How a chat's messages read: a template or a whole body, beside the message that the server makes of it.
import { api, ApiError } from '../core/api.js';
import { fill, html } from '../core/dom.js';
import { errorLine } from './advice.js';
import { choiceField, folded, linesField, pair } from './form.js';

const TYPING_MS = 250;
const SHAPES = { template: 'Text', body: 'JSON of your own' };
const ESCAPES = { '': 'Choose…', markdown: 'Markdown', html: 'HTML', none: 'Plain text' };
const PLACEHOLDERS =
  'Knows {title}, {url}, {feed_title}, {author}, {summary}, {text}, {date}, {tags}, {image}, {enclosure} ' +
  'and {comments_url}. {title:100} shortens it.';
const FIXED_SHAPES = { tidings: 'none', ntfy: 'template', custom: 'body' };

const indented = (value) => JSON.stringify(value, null, 2);

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new ApiError(400, `“Body” is not JSON: ${error.message}`);
  }
}

/** Gives { element, update }. An update waits until typing pauses, and drops the answer to an earlier one. */
function preview(read) {
  const output = html.div({ 'aria-live': 'polite' });
  let timer;
  let turns = 0;
  async function render() {
    const { text, body } = await api.post('preview', read());
    return html.pre({ class: 'scroll', tabindex: 0 }, text ?? indented(JSON.parse(body)));
  }
  function update() {
    const turn = ++turns;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const shown = await render().catch((error) => errorLine(error.message));
      if (turn === turns) fill(output, shown);
    }, TYPING_MS);
  }
  const title = html.span('Preview, with a made-up item');
  return { element: html.div({ class: 'field message-preview' }, title, output), update };
}

/**
 * `kind` is the control that holds the format. Gives the `element`, `hasBody()`, and `read()` for the API's
 * format, template, body and escape, of which those that do not apply are null.
 */
export function wordingFields(webhook, kind) {
  const shape = choiceField('Written as', 'shape', SHAPES, webhook.body ? 'body' : 'template');
  const escape = choiceField('The service reads', 'escape', ESCAPES, webhook.escape ?? '');
  const template = linesField('Message', 'template', webhook.template, PLACEHOLDERS);
  const body = linesField('Body', 'body', webhook.body && indented(webhook.body), PLACEHOLDERS);
  Object.assign(template.control, { placeholder: '{feed_title}: {title}\n{url}' });
  Object.assign(body.control, { placeholder: '{"text": "{title} {url}"}', rows: 7, spellcheck: false });
  const sample = preview(read);
  const element = folded('Wording and preview', pair(shape, escape), template, body, sample.element);

  const shapeNow = () => FIXED_SHAPES[kind.value] ?? shape.control.value;
  const hasBody = () => shapeNow() === 'body';

  function read() {
    const given = ({ hidden, control }) => (!hidden && control.value.trim()) || null;
    const json = given(body);
    if (hasBody() && !json) throw new ApiError(400, '“Body” is empty.');
    if (!escape.hidden && !given(escape)) throw new ApiError(400, 'Choose how the service reads text.');
    return {
      format: kind.value,
      template: given(template),
      body: json && parsed(json),
      escape: given(escape),
    };
  }

  function adapt() {
    element.hidden = shapeNow() === 'none';
    shape.hidden = kind.value in FIXED_SHAPES;
    escape.hidden = kind.value !== 'custom';
    shape.parentElement.hidden = shape.hidden && escape.hidden;
    template.hidden = shapeNow() !== 'template';
    body.hidden = !hasBody();
    element.open ||= hasBody();
    if (element.open && !element.hidden) sample.update();
  }
  kind.addEventListener('input', adapt);
  element.addEventListener('input', adapt);
  element.addEventListener('toggle', () => element.open && adapt());
  adapt();
  return { element, hasBody, read };
}

// The form that adds or changes a webhook.
import { api } from '../core/api.js';
import { fill, html } from '../core/dom.js';
import { duration } from '../core/format.js';
import { notice } from './blocks.js';
import { checkNames, filterFields, noiseFields, withNoiseFilters } from './filters.js';
import { checkbox, choiceField, field, folded, pair } from './form.js';
import { wordingFields } from './wording.js';

export const FORMATS = {
  tidings: { words: 'A program', help: 'New items are posted there in order, until it accepts them.' },
  slack: { words: 'Slack', help: 'An incoming webhook’s address.' },
  discord: { words: 'Discord', help: 'A channel’s webhook address.' },
  ntfy: { words: 'ntfy', help: 'The topic’s address.' },
  matrix: { words: 'Matrix', help: '…/rooms/ROOM/send/m.room.message, with “Bearer TOKEN” under More.' },
  telegram: { words: 'Telegram', help: '…/botTOKEN/sendMessage?chat_id=CHAT' },
  teams: { words: 'Teams', help: 'A workflow’s address.' },
  mattermost: { words: 'Mattermost', help: 'An incoming webhook’s address.' },
  custom: { words: 'Another service', help: 'Any service that takes JSON.' },
};
const PACES = { 0: 'At once', 3600: 'Hourly digest', 86400: 'Daily digest', 604800: 'Weekly digest' };

const WORDING_FIELDS = ['format', 'shape', 'template', 'body', 'escape'];

export const isChat = ({ format }) => format !== 'tidings';

function originOf(url) {
  try {
    return new URL(url).origin;
  } catch {
    return null;
  }
}

/** The address, and the header that the server drops when the address gets another origin. */
function targetFields({ id, url }) {
  const help = html.span();
  const attributes = { name: 'url', value: url, required: true, inputmode: 'url', placeholder: 'https://' };
  const address = field('Address', attributes, help);
  const warning = notice('warn', 'For another server, any headers are dropped. Set them again under More.');
  const headerHelp = html.span();
  const header = field(
    'Authorization header',
    { name: 'headers', type: 'password', autocomplete: 'new-password' },
    id && headerHelp,
  );
  function adapt(format) {
    const moves = Boolean(id) && ![null, originOf(url)].includes(originOf(address.control.value));
    warning.hidden = !moves || header.control.value !== '';
    fill(help, FORMATS[format].help);
    fill(headerHelp, `It replaces all its headers. Left empty, they ${moves ? 'are dropped' : 'stay'}.`);
  }
  return { address: [address, warning], header, adapt };
}

/** A deleted item has no words left for a search. With `feed_events`, a search lets every deletion pass. */
function editFields(webhook) {
  const words = html.span();
  const updates = checkbox(words, 'updates', webhook.updates);
  const minor = checkbox('Also minor edits, such as a new picture', 'minor', webhook.minor);
  function adapt(searches, hasFeedEvents) {
    if (!searches) fill(words, 'Send edits and deletions too');
    else if (hasFeedEvents) fill(words, 'Send edits too, and all deletions, whatever the search');
    else fill(words, 'Send edits too, but no deletions with a search');
    minor.hidden = !updates.control.checked;
  }
  return { elements: [updates, minor], minor: minor.control, adapt };
}

/** The parts of a dialog (see dialog.js) that saves `webhook`, which is new if it has no id. */
export function webhookForm(webhook) {
  const { id, name, format, every } = webhook;
  const kinds = Object.fromEntries(Object.entries(FORMATS).map(([value, { words }]) => [value, words]));
  const paces = { ...(every && { [every]: `Digest every ${duration(every)}` }), ...PACES };
  const kind = choiceField('Send to', 'format', kinds, format);
  const pace = choiceField('When', 'every', paces, String(every ?? 0));
  const target = targetFields(webhook);
  const edits = editFields(webhook);
  const wording = wordingFields(webhook, kind.control);
  const fields = html.div(
    { class: 'stack', oninput: adapt },
    pair(kind, pace),
    target.address,
    field('Name', { name: 'name', value: name, placeholder: 'to tell it from the others' }),
    filterFields(webhook),
    edits.elements,
    id && checkbox('Pause it: send nothing, and keep its place', 'paused', webhook.paused),
    wording.element,
    folded(
      'More',
      noiseFields(webhook),
      checkbox('Tell of feeds that are added, fail, recover or move', 'feed_events', webhook.feed_events),
      target.header,
    ),
  );
  const control = (called) => fields.querySelector(`[name=${called}]`);

  function adapt() {
    target.adapt(kind.control.value);
    edits.adapt(control('q').value.trim() !== '', control('feed_events').checked);
    pace.control.disabled = wording.hasBody(); // a body is a message for one item
    if (pace.control.disabled) pace.control.value = '0';
  }
  adapt();

  // Until the user decides, minor edits go to a program and not to a chat.
  let isMinorChosen = Boolean(webhook.updates);
  edits.minor.addEventListener('input', () => (isMinorChosen = true));
  kind.addEventListener('input', ({ target: { value } }) => {
    if (!isMinorChosen) edits.minor.checked = !isChat({ format: value });
  });

  function action(values, changed) {
    const { every: seconds, headers, shape: _, ...rest } = changed;
    const body = {
      ...withNoiseFilters(rest),
      ...(WORDING_FIELDS.some((each) => each in changed) && wording.read()),
      minor: isMinorChosen && ('minor' in changed || 'format' in changed) ? values.minor : undefined,
      every: seconds && (Number(seconds) || null),
      headers: headers && { Authorization: headers },
    };
    return id ? api.patch(`webhooks/${id}`, body) : api.post('webhooks', body);
  }
  return { fields, submit: id ? 'Save' : 'Add', prepare: checkNames('webhooks', webhook), action };
}

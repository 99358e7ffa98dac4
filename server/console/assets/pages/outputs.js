// Outputs: chosen items, offered as a feed that any reader can follow.
import { api } from '../core/api.js';
import { moment } from '../core/clock.js';
import { foreign, html } from '../core/dom.js';
import { number } from '../core/format.js';
import { reload } from '../core/router.js';
import { smallButton } from '../parts/controls.js';
import { ask, confirm, tell } from '../parts/dialog.js';
import { checkNames, filterFields, filterLine, noiseFields, withNoiseFilters } from '../parts/filters.js';
import { copyField, field, pair } from '../parts/form.js';
import { listPage } from '../parts/list.js';
import { controlsColumn } from '../parts/table.js';

const FORMATS = { atom: 'Atom', rss: 'RSS', json: 'JSON Feed' };

function showAddresses({ title, urls }) {
  tell(
    `The addresses of ${title}`,
    html.p('Anyone who has one of them can read its items.'),
    Object.entries(FORMATS).map(([name, words]) => copyField(words, name, urls[name])),
  );
}

function askForOutput(output = {}) {
  const { id, title, name } = output;
  ask(id ? `The output ${title}` : 'Add an output', {
    fields: [
      pair(
        field('Title', { name: 'title', value: title, required: true }),
        field('Name, for scripts', { name: 'name', value: name, placeholder: 'none' }),
      ),
      filterFields(output),
      noiseFields(output),
    ],
    submit: id ? 'Save' : 'Add',
    prepare: checkNames('outputs', output),
    action(_, changed) {
      const body = withNoiseFilters(changed);
      return id ? api.patch(`outputs/${id}`, body) : api.post('outputs', body);
    },
    onDone(saved) {
      reload();
      if (!id) showAddresses(saved);
    },
  });
}

function askToRemove({ id, title }) {
  confirm('Remove', `the output ${title}`, {
    consequence: 'Its addresses stop working, for everyone who follows them.',
    action: () => api.delete(`outputs/${id}`),
  });
}

const summary = (output) => [
  html.span({ class: 'name' }, foreign(output.title)),
  output.name && html.small('Name: ', foreign(output.name)),
  filterLine(output),
];

export const outputsPage = listPage('outputs', {
  title: 'Outputs',
  lead: 'Chosen items as a feed of their own, for any reader.',
  add: { text: 'Add output', action: askForOutput },
  columns: [
    { title: 'Output', kind: 'main', cell: summary },
    { title: 'WebSub registrations', kind: 'number', cell: (output) => number(output.leases) },
    { title: 'Made', kind: 'number', cell: (output) => moment(output.created_at) },
    controlsColumn((output) => [
      smallButton('Addresses', () => showAddresses(output)),
      smallButton('Edit', () => askForOutput(output)),
      smallButton('Remove', () => askToRemove(output)),
    ]),
  ],
  empty: ['No outputs yet', 'An output turns a tag or a search into one Atom, RSS or JSON feed.'],
});

// Line icons on a 24 by 24 grid. They decorate, and never stand without words.
import { svg } from '../core/dom.js';

const PATHS = {
  add: 'M12 5v14M5 12h14',
  alert: 'M12 4 3 19.5h18zM12 10v4.5M12 17v.1',
  back: 'M14 6l-6 6 6 6',
  domains: 'M3 12a9 9 0 1 0 18 0 9 9 0 1 0-18 0h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18',
  feeds: 'M5 4.5A14.5 14.5 0 0 1 19.5 19M5 11a8 8 0 0 1 8 8M5 18a1 1 0 1 0 2 0 1 1 0 1 0-2 0',
  hubs: 'M9 12a3 3 0 1 0 6 0 3 3 0 1 0-6 0M12 9V3M14.6 13.5l5.4 3.5M9.4 13.5 4 17M10 3h4M19 19l2-3.5M5 19l-2-3.5',
  import: 'M12 15V4M7.5 8.5 12 4l4.5 4.5M4 15v5h16v-5',
  items: 'M4 6h16M4 12h16M4 18h10',
  leave: 'M10 4H5v16h5M10 12h10M16 8l4 4-4 4',
  outputs: 'M13 5H5v14h14v-8M11 13l9-9M15 4h5v5',
  overview: 'M3 9q2.25-3 4.5 0t4.5 0 4.5 0 4.5 0M3 15q2.25-3 4.5 0t4.5 0 4.5 0 4.5 0',
  refresh: 'M19.5 13A7.6 7.6 0 1 1 18 7.5L20 10M20 5v5h-5',
  remove: 'M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13',
  search: 'M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.3 15.3 20 20',
  settings: 'M4 8h9M17 8h3M4 16h3M11 16h9M13 8a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 16a2 2 0 1 0 4 0 2 2 0 1 0-4 0',
  subscribers: 'M8 8a4 4 0 1 0 8 0 4 4 0 1 0-8 0M4.5 20c1-7 14-7 15 0',
  tokens: 'M3 16a4 4 0 1 0 8 0 4 4 0 1 0-8 0M10 13l10-9M17 7l3 3M14 10l2 2',
  webhooks: 'M21 3 3 10.5l7.5 3 3 7.5zM10.5 13.5 21 3',
};

export function icon(name) {
  return svg.svg(
    { class: 'icon', viewBox: '0 0 24 24', 'aria-hidden': 'true' },
    svg.path({ d: PATHS[name] }),
  );
}

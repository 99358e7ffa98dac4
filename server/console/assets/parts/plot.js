// Plots over time. The marks are SVG, stretched to any width; the labels are HTML, so they keep their size.
//
// A series is { name, tone, value(step) }. The legend shows the values for the whole period, or for the step
// that the pointer or the arrow keys are on.
import { fill, html, svg } from '../core/dom.js';
import { duration, number, shortNumber } from '../core/format.js';

const HEIGHT = 100;
const BAR_WIDTH = 0.72;
const TIME_LABELS = 4;
const DAY_S = 86400;

/** A scale has `ticks`, evenly spaced from the bottom up, and places a value between 0 and 1. */
function countScale(greatest) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(greatest / 3, 1)));
  const tick = [1, 2, 3, 4, 5, 6, 8, 10]
    .map((factor) => factor * magnitude)
    .find((size) => size * 3 >= greatest);
  return {
    ticks: [0, 1, 2, 3].map((index) => shortNumber(index * tick)),
    place: (value) => value / (3 * tick),
  };
}

// Pushes take seconds and polls hours: only a logarithmic scale shows both.
const delayScale = {
  ticks: ['1 s', '1 min', '1 h', '2.5 d'],
  place: (seconds) => Math.min(Math.log(Math.max(seconds, 1)) / Math.log(60 ** 3), 1),
};

function stackedBars(steps, series, scale) {
  return steps.map((step, index) => {
    let top = HEIGHT;
    return series
      .filter(({ value }) => value(step))
      .map(({ tone, value }) => {
        const height = scale.place(value(step)) * HEIGHT;
        top -= height;
        return svg.rect({ class: tone, x: index + (1 - BAR_WIDTH) / 2, y: top, width: BAR_WIDTH, height });
      });
  });
}

function dottedLines(steps, series, scale) {
  return series.map(({ tone, value }) => {
    const points = steps.flatMap((step, index) =>
      value(step) === null ? [] : `${index + 0.5},${(1 - scale.place(value(step))) * HEIGHT}`,
    );
    return (
      points.length > 0 && [
        svg.path({ class: `line ${tone}`, d: `M${points.join('L')}` }),
        svg.path({ class: `dots ${tone}`, d: points.map((point) => `M${point}h0`).join('') }),
      ]
    );
  });
}

function timeLabel(stats, step) {
  const weekday = stats.step_s * stats.series.length > DAY_S ? 'short' : undefined;
  return new Date(step.start).toLocaleString('en', {
    weekday,
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
}

/** Calls `onPoint` with the index of a step, or with null when none is pointed at. */
function trackPointer(element, count, onPoint) {
  let index = null;
  function move(to) {
    index = to === null ? null : Math.max(0, Math.min(to, count - 1));
    onPoint(index);
  }
  element.addEventListener('pointermove', ({ clientX }) => {
    const { left, width } = element.getBoundingClientRect();
    move(Math.floor(((clientX - left) / width) * count));
  });
  element.addEventListener('keydown', ({ key }) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (by) move((index ?? count) + by);
  });
  for (const type of ['pointerleave', 'blur']) element.addEventListener(type, () => move(null));
}

function plot({ title, stats, series, nothing }, { scale, draw, format }) {
  const steps = stats.series;
  const marks = draw(steps, series, scale).flat(Infinity).filter(Boolean);
  const cursor = svg.rect({ class: 'cursor', width: 0, height: HEIGHT });
  const legend = html.div({ class: 'legend' });
  const area = html.div(
    { class: 'area', tabindex: 0, role: 'img', 'aria-label': `${title} over time` },
    svg.svg({ viewBox: `0 0 ${steps.length} ${HEIGHT}`, preserveAspectRatio: 'none' }, cursor, marks),
    marks.length === 0 && html.p(nothing),
  );

  function point(index) {
    const step = steps[index] ?? stats.sum;
    cursor.setAttribute('x', index ?? 0);
    cursor.setAttribute('width', index === null ? 0 : 1);
    fill(
      legend,
      index !== null && html.span(timeLabel(stats, step)),
      series.map(({ name, tone, value }) =>
        html.span({ class: `key ${tone}` }, `${name} `, html.b(format(value(step)))),
      ),
    );
  }
  trackPointer(area, steps.length, point);
  area.addEventListener('focus', () => legend.setAttribute('aria-live', 'polite'));
  point(null);

  const labelled = steps.filter((_, index) => index % (steps.length / TIME_LABELS) === 0);
  return html.section(
    { class: 'card', 'aria-label': title },
    html.header(html.h2(title), legend),
    html.div(
      { class: 'plot' },
      html.div(
        { class: 'values', 'aria-hidden': 'true' },
        scale.ticks.map((tick) => html.span(tick)),
      ),
      area,
      html.div(
        { class: 'times', 'aria-hidden': 'true' },
        labelled.map((step) => html.span(timeLabel(stats, step))),
      ),
    ),
  );
}

export function countPlot(content) {
  const totals = content.stats.series.map((step) =>
    content.series.reduce((sum, { value }) => sum + value(step), 0),
  );
  return plot(content, { scale: countScale(Math.max(...totals)), draw: stackedBars, format: number });
}

export function delayPlot(content) {
  const format = (seconds) => (seconds === null ? '–' : duration(seconds));
  return plot(content, { scale: delayScale, draw: dottedLines, format });
}

import { max, sum, tickStep, ticks } from 'd3-array';
import { html } from 'hono/html';
import type { Html, Tone } from './format.js';

export interface Series {
  name: string;
  tone: Tone | 'accent' | 'faint' | 'teal' | 'pink' | 'sky';
  /** One for each label. A step with nothing to measure has none. */
  values: (number | undefined)[];
}

export interface Chart {
  title: string;
  note: string;
  labels: string[];
  /** Bars are stacked. */
  mark: 'bars' | 'line';
  series: Series[];
  format(value: number): string;
  /** The least height of the axis, which keeps an empty chart or a count from being cut into fractions. */
  least: number;
}

// Places are percentages and there is no viewBox, so a chart fits any width while its text keeps its size.

const TICKS = 3;
const LABELS = 4;

const at = (share: number): string => `${(share * 100).toFixed(2)}%`;

function bars({ labels, series }: Chart, top: number): Html[] {
  const width = 1 / labels.length;
  return labels.flatMap((_, step) => {
    let reached = 0;
    return series.flatMap(({ tone, values }) => {
      const height = (values[step] ?? 0) / top;
      reached += height;
      if (height === 0) return [];
      return html`<rect class="${tone}" x="${at((step + 0.14) * width)}" width="${at(0.72 * width)}" y="${at(1 - reached)}" height="${at(height)}"/>`;
    });
  });
}

function line({ labels, series }: Chart, top: number): Html[] {
  const x = (step: number): string => at((step + 0.5) / labels.length);
  const y = (value: number): string => at(1 - value / top);
  return series.flatMap(({ tone, values }) =>
    values.flatMap((value, step) => {
      if (value === undefined) return [];
      const next = values[step + 1];
      return html`${next === undefined ? '' : html`<line class="trend ${tone}" x1="${x(step)}" y1="${y(value)}" x2="${x(step + 1)}" y2="${y(next)}"/>`}
        <circle class="${tone}" cx="${x(step)}" cy="${y(value)}" r="2.5"/>`;
    }),
  );
}

/**
 * A group of unseen radio buttons lies over the plot, one for each step. So a step's values are shown by a pointer, a
 * touch or the arrow keys with no script, a screen reader can read them, and a chart is one stop for the Tab key.
 */
function readings({ title, labels, series, format }: Chart): Html {
  const group = title.toLowerCase().replaceAll(' ', '-');
  const steps = labels.map((label, step) => {
    const values = series.flatMap(({ name, values: { [step]: value } }) =>
      value === undefined || (value === 0 && series.length > 1) ? [] : `${format(value)} ${name}`,
    );
    return html`<label><input type="radio" name="${group}" id="${group}-${step}" ${step === labels.length - 1 ? 'checked' : ''}><span><b>${label}</b> ${values.join(', ') || 'nothing'}</span></label>`;
  });
  return html`<div class="readings" role="radiogroup" aria-label="${title}: values">${steps}</div>`;
}

function axes({ labels, format }: Chart, levels: number[], top: number): Html {
  const every = Math.ceil(labels.length / LABELS);
  const shown = [...labels.entries()].filter(([step]) => step % every === Math.floor((every - 1) / 2));
  return html`
    ${levels.map((level) => {
      const y = at(1 - level / top);
      return html`<line class="rule" x2="100%" y1="${y}" y2="${y}"/><text y="${y}" dx="-8" dy="4" text-anchor="end">${format(level)}</text>`;
    })}
    ${shown.map(([step, label]) => html`<text x="${at((step + 0.5) / labels.length)}" y="100%" dy="18" text-anchor="middle">${label}</text>`)}`;
}

export function chart(given: Chart): Html {
  const { title, note, labels, series, mark, least } = given;
  const highest = Math.max(least, max(labels, (_, step) => sum(series, ({ values }) => values[step])) ?? 0);
  const gap = tickStep(0, highest, TICKS);
  const top = Math.ceil(highest / gap) * gap;
  const legend = series.map(({ name, tone }) => html`<span class="key ${tone}">${name}</span>`);
  return html`
    <figure class="card chart">
      <figcaption><h2>${title}</h2><span class="muted">${series.length > 1 ? legend : note}</span></figcaption>
      <div class="plot"><svg role="img" aria-label="${title}: ${note}">
        ${axes(given, ticks(0, top, Math.round(top / gap)), top)}${mark === 'bars' ? bars(given, top) : line(given, top)}
      </svg>${readings(given)}</div>
    </figure>`;
}

/** A share and its interval, on a scale from 0 to 1. */
export const interval = (value: number, [low, high]: [number, number]): Html => html`
  <svg class="interval" aria-hidden="true">
    <line class="rule" x2="100%" y1="50%" y2="50%"/>
    <line class="trend accent" x1="${at(low)}" x2="${at(high)}" y1="50%" y2="50%"/>
    <circle class="accent" cx="${at(value)}" cy="50%" r="3.5"/>
  </svg>`;

// The study's outline, and what the address chooses from it.

import { ask } from "page/source.js";
import { link, state, toWord } from "page/state.js";

export const [outline, words] = await Promise.all([ask("outline"), ask("words")]);
export const places = new Map(words.all.map((word, index) => [word, index]));

export const hasPage = (word) => places.get(word) < words.paged;
export const wordLink = (word) => (hasPage(word) ? link(toWord(word), word) : word);

const named = (items, name) => items?.find((item) => item.name === name);
const choose = (items, name) => named(items, name) ?? items?.[0];

export const modelNamed = (name) => named(outline.models, name);
export const model = () => modelNamed(state.model) ?? modelNamed(outline.model);
export const metric = () => choose(outline.metrics, state.metric);
export const benchmark = () => choose(outline.benchmarks, state.benchmark);
export const baseline = () => choose(benchmark()?.baselines, state.baseline);
export const pair = () => (state.a && state.b ? [state.a, state.b] : outline.pair);

// The chosen step, or the last before it that this model has.
export function step(steps = model().steps) {
  const wanted = Number(state.step ?? Infinity);
  return Number.isNaN(wanted) ? steps.at(-1) : (steps.findLast((at) => at <= wanted) ?? steps[0]);
}

export const label = (of, at) => of.labels[of.steps.indexOf(at)];
export const moment = (of, at) => of.moments[of.steps.indexOf(at)];
export const checkpoint = (of, at) =>
  of.steps.length > 1 ? `${of.name} at ${moment(of, at)}` : of.name;

const slots = new Map(
  outline.models
    .flatMap(({ name, steps }) => steps.map((at) => `${at} ${name}`))
    .map((key, index) => [key, index]),
);

// A panel's specification, with its rows.
export function specOf({ spec, columns }) {
  const rowsOf = (table) =>
    (Object.values(table)[0] ?? []).map((_, index) =>
      Object.fromEntries(Object.entries(table).map(([field, values]) => [field, values[index]])),
    );
  const datasets = Object.entries(columns).map(([name, table]) => [name, rowsOf(table)]);
  return { ...structuredClone(spec), datasets: Object.fromEntries(datasets) };
}

// A template's curves, with a value for each checkpoint that has one.
export function filled(template, values) {
  const spec = specOf(template);
  for (const [name, rows] of Object.entries(spec.datasets)) {
    spec.datasets[name] = rows
      .map((row) => ({ ...row, [template.field]: values[slots.get(`${row.step} ${row.model}`)] }))
      .filter((row) => row[template.field] != null);
  }
  return spec;
}

export const titleOf = (spec) => spec.title.text.join("").trim();
export const noteOf = (spec) => spec.title.subtitle.join("").trim();

export function retitled(spec, title, note = noteOf(spec)) {
  // A line that is just a keyword, without the space, would be taken for one.
  const lines = (text) => (text.match(/\S.{0,70}(?=\s|$)|\S+/g) ?? []).map((line) => `${line} `);
  Object.assign(spec.title, { text: lines(title), subtitle: lines(note) });
  return spec;
}

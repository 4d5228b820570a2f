// The report's explorer: one model at one step, against people and over training.

import { chooser, controlBar, labelled, modelChooser, stepper } from "page/controls.js";
import { count, el, sentences } from "page/dom.js";
import { encodings } from "page/layout.js";
import { Plot } from "page/plot.js";
import { search } from "page/search.js";
import { ask, Refusal } from "page/source.js";
import { set } from "page/state.js";
import * as study from "page/study.js";

const { baseline, benchmark, metric, model, outline, pair, retitled, specOf, step } = study;

export const metricChooser = () => chooser("metric", "Metric", () => outline.metrics, metric);

export async function pairFigure([a, b]) {
  const { values, note } = await ask("pair", a, b, metric().name);
  if (values.every((value) => value == null))
    throw new Refusal(`No model knows both ${a} and ${b}.`);
  const spec = study.filled(metric().pair, values);
  return {
    spec: retitled(spec, `${a} / ${b}`, sentences(note, study.noteOf(spec))),
    call: { name: "pair", options: { pairs: [[a, b]], metric: metric().name } },
  };
}

async function distanceFigure() {
  const figure =
    baseline() && (await ask("distance", benchmark().name, baseline().name, metric().name));
  return figure && { spec: specOf(figure.panels[0]), call: figure.call };
}

// Labels are placed for the final step. Earlier, while words are bunched, some must give way.
function hideOverlaps(labels, pixels) {
  const kept = [];
  for (const label of labels) {
    const overlaps = (other) =>
      Math.abs(other.label_y - label.label_y) * pixels < 11 &&
      Math.abs(other.label_x - label.label_x) * pixels < 3.2 * (other.text + label.text).length;
    if (kept.some(overlaps)) label.label_x = label.lead_x = null;
    else kept.push(label);
  }
}

async function planeFigure() {
  const [of, at] = [model(), step()];
  const figure = await ask("plane", of.name);
  if (!figure) return null;
  const spec = specOf(figure.panels[0]);
  const [low, high] = encodings(spec, "x")[0].scale.domain;
  const rows = spec.datasets[spec.data.name]
    .filter((row) => row.step <= at)
    .map((row) => ({ ...row, last: row.step === at }));
  hideOverlaps(
    rows.filter((row) => row.last && row.text),
    spec.width / (high - low),
  );
  spec.datasets[spec.data.name] = rows;
  const call = { name: "projection", options: { ...figure.call.options, step: at } };
  return { spec: retitled(spec, study.checkpoint(of, at)), call };
}

async function agreementFigure() {
  if (!benchmark()?.rated) return null;
  const [of, at, chosen] = [model(), step(), pair()];
  const options = { models: of.name, step: at, benchmark: benchmark().name, metric: metric().name };
  const spec = specOf(metric().agreement);
  const asked = [options.benchmark, options.metric, of.name];
  const [pairs, { range, sharing }, scores] = await Promise.all([
    ask("pairs", options.benchmark),
    ask("agreement", ...asked),
    ask("scores", ...asked, at),
  ]);
  const shares = new Set(sharing);
  const rows = pairs.pair_id
    .map((id, index) => {
      const [a, b] = [pairs.word_a[index], pairs.word_b[index]];
      return {
        ...{ index, a, b, model: of.name, pair: `${a} / ${b}`, rating: pairs.score[index] },
        ...{ similarity: scores[index], shares_tokens: shares.has(id) },
        chosen: [`${a} ${b}`, `${b} ${a}`].includes(chosen?.join(" ")),
      };
    })
    .filter((row) => row.similarity != null);
  if (!rows.length)
    throw new Refusal(
      `${study.checkpoint(of, at)} has no such values on ${options.benchmark}. Choose another model or metric.`,
    );
  // One scale serves all the model's steps, so that the points move and the axis doesn't.
  for (const { encoding } of spec.layer) {
    encoding.x.scale.domain = [Math.min, Math.max].map((end) =>
      pairs.score.reduce((a, b) => end(a, b)),
    );
    encoding.y.scale.domain = range;
  }
  const { x, y } = spec.layer[0].encoding;
  const mark = { type: "point", size: 160, color: spec.layer[1].mark.color, opacity: 1 };
  spec.layer.push({ transform: [{ filter: "datum.chosen" }], mark, encoding: { x, y } });
  spec.datasets[spec.data.name] = rows;
  const note = sentences(
    `${count(rows.length)} pairs of ${options.benchmark}. The better they line up, the nearer to people.`,
    rows.some((row) => row.chosen) && `Ring: ${chosen.join(" / ")}.`,
    rows.some((row) => row.shares_tokens) && "Triangle: the words share tokens.",
  );
  return {
    spec: retitled(spec, `${study.checkpoint(of, at)} against people`, note),
    call: { name: "agreement", options },
    activate: ({ a, b }) => set({ a, b }),
  };
}

function pairChooser() {
  const { element, update } = search({
    ...{ id: "pair", name: "Pair", placeholder: "Two words", onlyPairs: true },
    resting: () => pair()?.join(" / ") ?? "",
    choose: ([a, b]) => set({ a, b }),
  });
  return { element: labelled("Pair", element), update };
}

export function explorer(parent) {
  const controls = controlBar(
    "The explorer's controls",
    modelChooser(),
    stepper(() => model().steps),
    pairChooser(),
    chooser("benchmark", "Benchmark", () => outline.benchmarks, benchmark),
    chooser("baseline", "Baseline", () => benchmark()?.baselines, baseline),
    metricChooser(),
  );
  const [distance, agreement, curve, plane] = ["distance", "agreement", "pair", "plane"].map(
    (name) => new Plot({ id: `explore-${name}`, hidden: true }),
  );
  const cards = [distance, agreement, curve, plane].map((card) => card.element);
  parent.append(controls.element, el("div", { className: "figures" }, ...cards));

  return async function update() {
    controls.update();
    const [of, at] = [model(), step()];
    const scored = [benchmark()?.name, metric().name];
    await Promise.all([
      distance.follow([scored, baseline()?.name], distanceFigure),
      agreement.follow([scored, of.name, at, pair()], agreementFigure),
      curve.follow([metric().name, pair()], () => pair() && pairFigure(pair())),
      plane.follow([of.name, at], planeFigure),
    ]);
    for (const card of [distance, curve]) {
      card.favour(of.name);
      card.mark(of.steps.length > 1 ? at : undefined);
    }
  };
}

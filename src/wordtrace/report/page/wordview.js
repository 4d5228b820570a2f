// A word's page, and a pair's.

import { controlBar, modelChooser } from "page/controls.js";
import { button, count, el } from "page/dom.js";
import { metricChooser, pairFigure } from "page/explorer.js";
import { mapOf, WordMap } from "page/map.js";
import { Neighbors, neighborSpec } from "page/neighbors.js";
import { Plot } from "page/plot.js";
import { ask, isLive, Refusal } from "page/source.js";
import { link, set, state, toPair } from "page/state.js";
import * as study from "page/study.js";

const { hasPage, outline, places, words } = study;

function whyNot(word) {
  if (isLive) return `"${word}" is not tracked. List it under words in study.yml, then run again.`;
  const has = `This file has pages for ${count(words.paged)} words, and none for "${word}".`;
  return `${has} "wordtrace explore" has one for every tracked word.`;
}

// The chosen model or, unless someone chose it, one that knows these words.
function modelFor(known) {
  const knows = ({ name }) => known.every(({ models }) => models.includes(name));
  const chosen = study.model();
  return state.model || knows(chosen) ? chosen : (outline.models.findLast(knows) ?? chosen);
}

// A run's steps fill a table of neighbours. Models with one step take a column each.
const beside = (model) =>
  model.steps.length > 1 ? [model] : outline.models.filter(({ steps }) => steps.length === 1);

function everyStep(model) {
  const toggle = button("Every step", () => set({ steps: state.steps ? null : "all" }));
  function update() {
    toggle.ariaPressed = String(Boolean(state.steps));
    toggle.hidden = !isLive || model().steps.length < 10;
  }
  return { element: toggle, update };
}

async function curveFigure(template, values, word) {
  if (!values?.some((value) => value != null)) return null;
  return { spec: study.filled(template, values), call: { name: "word", options: { words: word } } };
}

export function wordView(parent, isPair) {
  let model = study.model();
  const title = el("h1", { tabIndex: -1 });
  const [facts, related] = ["facts", "related"].map((className) => el("p", { className }));
  const controls = controlBar(
    "This page's controls",
    modelChooser(() => model),
    ...(isPair ? [metricChooser()] : []),
    everyStep(() => model),
  );
  const hidden = { hidden: true };
  const lists = Array.from({ length: isPair ? 2 : 1 }, () => new Neighbors(hidden));
  const curves = (isPair ? [null] : outline.curves).map(() => new Plot(hidden));
  const map = new WordMap(hidden);
  const cards = isPair ? [...curves, map, ...lists] : [...lists, map, ...curves];
  parent.append(
    el("p", { className: "eyebrow" }, isPair ? "Pair" : "Word"),
    ...[title, facts, related, controls.element],
    el(
      "div",
      { className: curves.length > 1 ? "figures narrow" : "figures" },
      ...cards.map((card) => card.element),
    ),
  );

  return async function update() {
    const names = isPair ? (study.pair() ?? []) : [state.word ?? ""];
    const paged = [...new Set(names)].filter(hasPage);
    const steps = isLive && state.steps ? ["all"] : [];
    const parts = names.flatMap((name) => [" / ", isPair ? study.wordLink(name) : name]);
    title.replaceChildren(...parts.slice(1));
    const known = await Promise.all(paged.map((word) => ask("word", word)));
    model = modelFor(known);
    controls.update();
    const lives = await Promise.all(paged.map((word) => ask("life", model.name, word, ...steps)));
    const told = lives.flatMap(({ facts }, index) =>
      isPair && facts.length ? [`${paged[index]}:`, ...facts] : facts,
    );
    facts.textContent = [...told, ...names.filter((name) => !hasPage(name)).map(whyNot)].join(" ");
    if (!names.length) facts.textContent = "Type two words in the search field.";
    const others = isPair ? [] : (known[0]?.pairs ?? []);
    const links = others.map((other) => link(toPair(names[0], other), other));
    related.replaceChildren(...(links.length ? [el("span", {}, "Paired with"), ...links] : []));

    const choices = [names, model.name, steps];
    const call = {
      name: "word",
      options: { words: isPair ? names : names[0], models: beside(model).map(({ name }) => name) },
    };
    const list = async (index) => {
      if (!lives[index]) return null;
      const [word, { near }] = [paged[index], lives[index]];
      if (!near.length) throw new Refusal(`${model.name} has no vector for "${word}".`);
      const { neighbors } = await ask("atlas", model.name);
      const lists = await Promise.all(
        beside(model).map(async (each) => {
          const life = await ask("life", each.name, word, ...steps);
          return life.near.map((one) => ({ ...one, model: each }));
        }),
      );
      return { spec: neighborSpec(neighbors, word, lists.flat()), call };
    };
    const curve = (index) =>
      isPair
        ? names.length && pairFigure(names)
        : curveFigure(outline.curves[index], known[0]?.curves[index], names[0]);
    const place = () => {
      const trails = lives.map(({ trail }, index) => ({ word: paged[index], ...trail }));
      const near = lives.flatMap((life) => life.near.at(-1)?.words ?? []);
      const named = [...new Set(near)].map((word) => places.get(word)).filter((at) => at != null);
      return near.length && mapOf(model, model.steps.at(-1), { trails, named });
    };
    await Promise.all([
      ...lists.map((card, index) => card.follow(choices, () => list(index))),
      ...curves.map((card, index) => card.follow([names, study.metric().name], () => curve(index))),
      map.follow(choices, place),
    ]);
    for (const card of curves) card.favour(model.name);
  };
}

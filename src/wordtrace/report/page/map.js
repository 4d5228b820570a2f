// The map of all words. It shows the rows of `charts.word_map`, whose chart is its SVG.

import { Card } from "page/card.js";
import { count, el, sentences } from "page/dom.js";
import { ramp, swatch } from "page/key.js";
import { encodings, viewOf } from "page/layout.js";
import { rule, tone } from "page/look.js";
import { paint } from "page/painting.js";
import { placeOf, Tip } from "page/readout.js";
import { ask } from "page/source.js";
import { go, toWord } from "page/state.js";
import { checkpoint, hasPage, label, noteOf, retitled, specOf, words } from "page/study.js";

const REACH = 14;

const shadings = new WeakMap();

// The scale is the one that Vega makes, so that the page and the SVG have the same colours.
async function shaded({ color, values }) {
  if (!shadings.has(color)) {
    const spec = { data: { values: [] }, mark: "point", encoding: { color } };
    const scale = (await viewOf(spec, "none")).scale("color");
    shadings.set(color, {
      scale,
      colors: values.map((each) => (each == null ? null : scale(each))),
    });
  }
  return shadings.get(color);
}

function linear([low, high], [start, end], clamps) {
  const scale = (value) => {
    const share = (value - low) / (high - low);
    return start + (end - start) * (clamps ? Math.max(0, Math.min(1, share)) : share);
  };
  return Object.assign(scale, {
    invert: (at) => low + ((high - low) * (at - start)) / (end - start),
  });
}

// What a map shows. Each of `trails` has a `word`, and its `steps` and `places`.
export async function mapOf(model, step, { trails = [], named = [], coloring = null }) {
  const [atlas, [xs, ys], shades] = await Promise.all([
    ask("atlas", model.name),
    ask("map", model.name, step),
    coloring && ask("coloring", coloring.name, model.name),
  ]);
  const spec = specOf(atlas.map);
  const note = sentences(
    noteOf(spec),
    trails.length && model.steps.length > 1 && "A line is a word's way there.",
    model.undecided,
  );
  const walked = trails.map(({ word, steps, places }) =>
    steps
      .map((at, i) => ({
        word,
        step: at,
        label: label(model, at),
        x: places[i][0],
        y: places[i][1],
      }))
      .filter((row) => row.x != null && row.step <= step),
  );
  const color = shades?.color && coloring.name;
  const chosen = trails.length ? trails.map(({ word }) => word) : null;
  return {
    ...{ model, xs, ys, named, frame: atlas.frame, trails: walked.filter((rows) => rows.length) },
    shades: color && { ...shades, title: coloring.label, ...(await shaded(shades)) },
    spec: retitled(spec, `All words in ${checkpoint(model, step)}`, note),
    call: { name: "word_map", options: { models: model.name, step, words: chosen, color } },
  };
}

export class WordMap extends Card {
  constructor(properties) {
    super(properties);
    this.legend = el("div", { className: "key" });
    this.canvas = el("canvas", { role: "img" });
    this.stage = el("div", { className: "stage map" }, this.canvas);
    this.body.append(this.legend, this.stage);
    this.tip = new Tip(this.stage);
    this.stage.addEventListener("pointermove", (event) => {
      if (event.pointerType !== "touch" && !event.buttons) this.point(event);
    });
    // A first touch reads a word, and a second one opens it.
    this.stage.addEventListener("click", (event) => {
      const before = this.pointed;
      if (this.wasDragged || this.point(event) == null) return;
      const word = words.all[this.pointed];
      if (before === this.pointed && hasPage(word)) go(toWord(word));
    });
  }

  rows() {
    const { xs, ys, shades } = this.shown;
    const columns = ["word", "x", "y"].map((field) => ({ field, title: field }));
    if (shades) columns.push({ field: "value", title: shades.title });
    const rows = words.all.map((word, i) => ({
      word,
      x: xs[i],
      y: ys[i],
      value: shades?.values[i],
    }));
    return { columns, rows: rows.filter((row) => row.x != null) };
  }

  spec() {
    const { frame, trails, shades } = this.shown;
    const spec = structuredClone(this.shown.spec);
    const [dots, line, , ends] = spec.layer;
    spec.datasets[spec.data.name] = this.rows().rows;
    spec.datasets[line.data.name] = trails.flat();
    spec.datasets[ends.data.name] = trails.map((rows) => rows.at(-1));
    ["x", "y"].forEach((channel, index) => {
      for (const { scale } of encodings(spec, channel)) scale.domain = frame[index];
    });
    if (shades) {
      const encoding = { ...dots.encoding, color: shades.color };
      spec.layer.splice(1, 0, {
        ...dots,
        encoding,
        transform: [{ filter: "isValid(datum.value)" }],
      });
    }
    return spec;
  }

  draw(width) {
    const { model, shades, trails, named, frame, zoom } = this.shown;
    const side = Math.min(width, this.shown.side ?? 440);
    const [across, up] = zoom ?? frame;
    // The frame holds the words of some steps. A word of another step may stray past its edge.
    this.x = linear(across, [0, side], !zoom);
    this.y = linear(up, [side, 0], !zoom);
    this.side = side;
    this.xs = this.shown.xs.map((x) => (x == null ? null : this.x(x)));
    this.ys = this.shown.ys.map((y) => (y == null ? null : this.y(y)));
    paint(this.canvas, side, {
      ...{ xs: this.xs, ys: this.ys, words: words.all, named, color: tone(model.color) },
      colors: this.colors(shades),
      trails: trails.map((rows) => ({
        word: rows[0].word,
        points: rows.map(({ x, y }) => [this.x(x), this.y(y)]),
      })),
    });
    this.canvas.ariaLabel = `${this.title.textContent}. Its table has each word's place.`;
    this.pointed = null;
    this.tip.hide();
    this.onDraw?.();
  }

  colors(shades) {
    this.legend.replaceChildren();
    if (!shades) return null;
    const { scale, colors } = shades;
    const nColored = colors.filter(Boolean).length;
    const entry = (color, name) => el("span", {}, swatch(color), name);
    if (shades.color.type === "nominal") {
      this.legend.append(...scale.domain().map((name) => entry(scale(name), name)));
    } else {
      this.legend.append(ramp(scale, shades.title, shades.color.legend.format && this.stepName()));
    }
    if (nColored < colors.length) this.legend.append(entry(rule(), "none"));
    return Object.assign(colors, { sparse: nColored < 100 && nColored < colors.length / 4 });
  }

  stepName() {
    const { model } = this.shown;
    return (value) =>
      model.moments[model.steps.indexOf(value)] ?? `about ${count(Math.round(value))}`;
  }

  point(event) {
    const [x, y] = placeOf(event, this.stage);
    let [best, least] = [null, REACH];
    this.xs.forEach((at, index) => {
      const gap = at == null ? REACH : Math.hypot(at - x, this.ys[index] - y);
      if (gap < least) [best, least] = [index, gap];
    });
    this.pointed = best;
    if (best == null) return this.tip.hide();
    const { xs, ys, shades } = this.shown;
    const value = shades?.values[best];
    const isStep = value != null && shades.color.legend.format;
    this.tip.show(this.xs[best], this.ys[best], [
      ["word", words.all[best]],
      [shades?.title, isStep ? this.stepName()(value) : value],
      ["x", xs[best]],
      ["y", ys[best]],
    ]);
    return best;
  }
}

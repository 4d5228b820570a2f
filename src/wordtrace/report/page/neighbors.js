// A word's neighbours as lists of links, a list for each step or model.

import { Card } from "page/card.js";
import { el, written } from "page/dom.js";
import { encodings } from "page/layout.js";
import { hasPage, label, retitled, specOf, wordLink } from "page/study.js";

const COLUMN_WIDTH = 100;

export class Neighbors extends Card {
  constructor(properties) {
    super({ className: "whole", ...properties });
  }

  rows() {
    const { spec } = this.shown;
    return { columns: spec.layer[0].encoding.tooltip, rows: spec.datasets[spec.data.name] };
  }

  draw() {
    const { rows } = this.rows();
    const [{ scale, title }] = encodings(this.shown.spec, "x");
    const item = (row) => {
      const properties = {
        className: row.stays ? "stays" : "",
        title: `cosine ${written(row.cosine)}`,
      };
      return el("li", properties, wordLink(row.neighbor));
    };
    const lists = scale.domain.map((name) =>
      el(
        "div",
        {},
        el("h4", {}, title === "Training step" && /^\d/.test(name) ? `step ${name}` : name),
        el("ol", {}, ...rows.filter((row) => row.column === name).map(item)),
      ),
    );
    this.body.replaceChildren(el("div", { className: "neighbors" }, ...lists));
    if (rows.every((row) => hasPage(row.neighbor))) return;
    this.body.append(
      el("p", { className: "note on-screen" }, "Grey words have no page in this file."),
    );
  }
}

// The chart of `charts.word` for these lists, each of which has its `model`.
export function neighborSpec(template, word, near) {
  const spec = specOf(template);
  const last = new Set(near.length > 1 ? near.at(-1).words : []);
  const column = ({ model, step }) => (model.steps.length > 1 ? label(model, step) : model.name);
  spec.datasets[spec.data.name] = near.flatMap(({ model, step, words, cosines }) =>
    words.map((neighbor, index) => ({
      ...{ step, label: label(model, step), column: column({ model, step }), word, neighbor },
      ...{ rank: index + 1, cosine: cosines[index], stays: last.has(neighbor) },
    })),
  );
  for (const { scale } of encodings(spec, "x")) scale.domain = near.map(column);
  spec.width = Math.max(spec.width, COLUMN_WIDTH * near.length);
  const shaded = last.size ? " Shaded: among the nearest in the last column." : "";
  const note = `By cosine, among the words that all models know, the nearest first.${shaded}`;
  const where = near[0].model === near.at(-1).model ? ` in ${near[0].model.name}` : "";
  return retitled(spec, `Nearest to "${word}"${where}`, note);
}

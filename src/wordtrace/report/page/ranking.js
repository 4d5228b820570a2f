// The words that changed most, as a list with bars and links.

import { Card } from "page/card.js";
import { el, written } from "page/dom.js";
import { tone } from "page/look.js";
import { wordLink } from "page/study.js";

export class Ranking extends Card {
  constructor() {
    super({ className: "whole" });
  }

  rows() {
    const { spec } = this.shown;
    return { columns: spec.layer[0].encoding.tooltip, rows: spec.datasets[spec.data.name] };
  }

  draw() {
    const { rows } = this.rows();
    const { mark, encoding } = this.shown.spec.layer[0];
    const size = (row) => row.distance ?? 1 - row.neighbor_overlap;
    const most = Math.max(...rows.flatMap((row) => [size(row), row.seed_distance ?? 0]));
    const share = (value) => `${(100 * value) / most}%`;
    const bar = (row) =>
      el(
        "span",
        { className: "bar" },
        el("span", { style: `width: ${share(size(row))}; background: ${tone(mark.color)}` }),
        row.seed_distance != null &&
          el("span", { className: "tick", style: `left: ${share(row.seed_distance)}` }),
      );
    const words = (title, listed) =>
      el(
        "td",
        { "data-title": title },
        ...listed.flatMap((word) => [", ", wordLink(word)]).slice(1),
      );
    const line = (row) =>
      el(
        "tr",
        {},
        el("th", { scope: "row" }, wordLink(row.word)),
        el("td", {}, el("span", { className: "sized" }, bar(row), written(size(row)))),
        words("Toward", row.toward_words),
        words("Away from", row.away_words),
      );
    const titles = ["Word", encoding.x.title, "Toward", "Away from"];
    this.body.replaceChildren(
      el(
        "table",
        { className: "ranking" },
        el("thead", {}, el("tr", {}, ...titles.map((title) => el("th", {}, title)))),
        el("tbody", {}, ...rows.map(line)),
      ),
    );
  }
}

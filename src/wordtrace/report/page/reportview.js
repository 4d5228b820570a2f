// The report: the explorer, and a section for each mart with rows.

import { byId, el } from "page/dom.js";
import { explorer } from "page/explorer.js";
import { onLook, tone } from "page/look.js";
import { Neighbors } from "page/neighbors.js";
import { Plot } from "page/plot.js";
import { Ranking } from "page/ranking.js";
import { ask } from "page/source.js";
import { go, link, toWord } from "page/state.js";
import { hasPage, outline, specOf } from "page/study.js";

// Panels up to this wide go three to a row.
const NARROW = 320;
// So many models' curves need wide panels, and one of them to stand out among pairs' levels.
const isCrowded = outline.models.length > 6;

const idOf = (title) => title.toLowerCase().replace(/\W+/g, "-");

const activate = ({ word }) => hasPage(word) && go(toWord(word));

function cardFor({ name, options }) {
  if (name === "changes" && !options.by) return Ranking;
  return name === "neighbors" ? Neighbors : Plot;
}

function block({ caption, figures }) {
  const cards = figures.flatMap(({ call, panels }) =>
    panels.map((panel) => {
      const card = new (cardFor(call))();
      card.show({ spec: specOf(panel), call, activate });
      if (call.name === "pair" && isCrowded) card.favour(outline.model);
      return card;
    }),
  );
  const narrow =
    cards.length > 2 &&
    cards.every(
      (card) => card.shown.spec.width <= NARROW && !(isCrowded && card.keyed === "model"),
    );
  const className = `figures ${narrow ? "narrow" : ""}`;
  return [
    el("p", { className: "caption" }, caption),
    el("div", { className }, ...cards.map((card) => card.element)),
  ];
}

async function addSections() {
  for (const { title, blocks } of await ask("sections")) {
    const id = idOf(title);
    byId("sections").append(el("section", { id }, el("h2", {}, title), ...blocks.flatMap(block)));
    byId("contents").lastElementChild.before(link({ section: id }, title));
  }
}

function paintSwatches() {
  for (const each of document.querySelectorAll(".swatch"))
    each.style.background = tone(each.dataset.color);
}

export function reportView() {
  paintSwatches();
  onLook(paintSwatches);
  const explore = explorer(byId("explorer"));
  let added = null;
  return async function update() {
    await explore();
    added ??= addSections();
    await added;
  };
}

// A figure's frame: its title, note and tools. It is drawn when near the screen, or for print.

import { el } from "page/dom.js";
import { isPrinting, onLook } from "page/look.js";
import { Refusal } from "page/source.js";
import { noteOf, titleOf } from "page/study.js";
import { Tools } from "page/tools.js";

// The widths that the style sheet leaves a figure on paper.
const PAPER = { half: 330, whole: 680 };
const cards = new Map();

const nearing = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const card = cards.get(target);
      card.isNear = isIntersecting;
      if (isIntersecting) card.refresh();
    }
  },
  { rootMargin: "700px" },
);
const resizing = new ResizeObserver((entries) => {
  // Drawing changes heights, which must wait until the observer is done.
  setTimeout(() => {
    for (const card of entries.map(({ target }) => cards.get(target))) {
      if (card.isNear) card.refresh();
    }
  });
});
onLook(() => {
  for (const card of cards.values()) {
    card.drawnAt = null;
    if (card.isNear || isPrinting()) card.refresh();
  }
});

// A subclass has `draw(width)` and `rows()`.
export class Card {
  constructor(properties = {}) {
    this.title = el("h3");
    this.note = el("p", { className: "note" });
    this.body = el("div", { className: "body" });
    this.message = el("p", { className: "message", hidden: true });
    this.tools = new Tools(this);
    this.content = el("div", { className: "content" }, this.body, this.tools.element);
    this.caption = el("figcaption", {}, this.title, this.note);
    this.element = el("figure", properties, this.caption, this.message, this.content);
    cards.set(this.element, this);
    nearing.observe(this.element);
    resizing.observe(this.element);
  }

  spec() {
    return this.shown.spec;
  }

  // `shown` has the chart's `spec` and the `call` that makes it.
  show(shown) {
    this.shown = shown;
    this.drawnAt = null;
    this.title.textContent = titleOf(shown.spec);
    this.note.textContent = noteOf(shown.spec);
    this.caption.hidden = this.content.hidden = this.element.hidden = false;
    this.message.hidden = true;
  }

  // Show what `make` gives, if `choices` have changed: a figure, nothing, or why there is none.
  async follow(choices, make) {
    const key = JSON.stringify(choices);
    if (key === this.key) return;
    this.key = key;
    try {
      const shown = await make();
      if (shown) this.show(shown);
      else this.shown = null;
      this.element.hidden = !shown;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.shown = this.key = null;
      this.message.textContent = error.message;
      this.caption.hidden = this.content.hidden = true;
      this.message.hidden = this.element.hidden = false;
    }
    await this.refresh();
  }

  async refresh() {
    if (!this.shown || !this.element.offsetParent) return;
    const onPaper = this.element.classList.contains("whole") ? PAPER.whole : PAPER.half;
    const width = isPrinting() ? onPaper : this.body.clientWidth;
    if (width === this.drawnAt) return;
    this.drawnAt = width;
    await this.draw(width);
    this.tools.open();
  }
}

// A figure that Vega draws.

import { Card } from "page/card.js";
import { el } from "page/dom.js";
import { keyOf } from "page/key.js";
import { encodings, fitted, viewOf } from "page/layout.js";
import { Readout } from "page/readout.js";

// Past this many rows, an element for each mark is too slow.
const MOST_SVG_ROWS = 6000;

function itemsIn(mark) {
  const own = mark.items ?? [];
  return mark.marktype === "group" ? own.flatMap((group) => group.items.flatMap(itemsIn)) : own;
}

export class Plot extends Card {
  constructor(properties) {
    super(properties);
    this.legend = el("div", { className: "key" });
    this.picture = el("div", { ariaHidden: "true" });
    this.cursor = el("div", { className: "cursor", hidden: true });
    const stage = { className: "stage", tabIndex: 0, role: "application" };
    this.stage = el("div", stage, this.cursor, this.picture);
    this.body.append(this.legend, this.stage);
    this.readout = new Readout(this.stage, (datum) => this.shown.activate?.(datum));
  }

  show(shown) {
    super.show(shown);
    const { spec } = shown;
    this.stage.ariaLabel = `Chart: ${this.title.textContent}. The arrow keys read its values.`;
    if (!this.view) this.stage.style.minHeight = `${spec.height + 60}px`;
    const tips = spec.layer.flatMap((layer) => layer.encoding?.tooltip ?? []);
    this.fields = new Map(tips.map(({ field, title }) => [title ?? field, field]));
    const rows = encodings(spec, "y").find((each) => each.type === "nominal");
    const color = encodings(spec, "color").find((each) => each.type === "nominal");
    this.keyed = color?.legend ? color.field : null;
    this.series = (rows ?? color ?? encodings(spec, "detail")[0])?.field;
  }

  async draw(width) {
    const { shown } = this;
    const many = Object.values(shown.spec.datasets).some((rows) => rows.length > MOST_SVG_ROWS);
    const view = await viewOf(fitted(shown.spec, width), many ? "canvas" : "svg");
    if (shown !== this.shown || width !== this.drawnAt) return view.finalize();
    this.view?.finalize();
    this.view = view;
    this.stage.style.minHeight = "";
    this.picture.replaceChildren(view.container().firstChild);
    const choose = (name) => this.highlight(name === this.pressed ? null : name);
    this.legend.replaceChildren(...keyOf(shown.spec, view, choose));
    this.readout.reset(this.points());
    this.highlight(this.pressed);
    this.mark(this.step);
  }

  origin() {
    return this.view.origin().map((at) => at + this.view.padding().left);
  }

  points() {
    const [left, top] = this.origin();
    const items = itemsIn(this.view.scenegraph().root).filter((item) => item.tooltip);
    return items.map(({ bounds, mark, datum, tooltip }) => {
      const [x, y] = [left + (bounds.x1 + bounds.x2) / 2, top + (bounds.y1 + bounds.y2) / 2];
      const [across, up] = mark.marktype === "symbol" ? [0, 0] : [bounds.width(), bounds.height()];
      return {
        ...{ x, y, x1: x - across / 2, x2: x + across / 2, y1: y - up / 2, y2: y + up / 2 },
        datum,
        isLine: mark.marktype === "rule",
        series: datum[this.series] ?? datum.level ?? "",
        entries: () => Object.keys(tooltip).map((title) => [title, datum[this.fields.get(title)]]),
      };
    });
  }

  rows() {
    const columns = [...this.fields].map(([title, field]) => ({ title, field }));
    const key = (datum) => JSON.stringify([datum.index, ...columns.map((c) => datum[c.field])]);
    const distinct = new Map(this.readout.points.map(({ datum }) => [key(datum), datum]));
    return { columns, rows: [...distinct.values()] };
  }

  // The series that stands out: the one pressed in the key, or else the page's `favourite`.
  highlight(pressed) {
    this.pressed = pressed;
    const entries = [...this.legend.querySelectorAll("button")];
    const known = (name) => entries.some((entry) => entry.value === name);
    const chosen = [pressed, this.favourite].find(known);
    this.readout.chosen = chosen;
    for (const entry of entries) entry.ariaPressed = String(entry.value === chosen);
    for (const element of this.picture.querySelectorAll(".role-mark > *")) {
      const name = element.__data__?.datum?.[this.keyed];
      element.classList.toggle("dim", chosen != null && name != null && name !== chosen);
      element.classList.toggle("chosen", chosen != null && name === chosen);
    }
  }

  favour(name) {
    if (name === this.favourite) return;
    this.favourite = name;
    this.highlight(null);
  }

  // A line at a step. It lies over the chart, which so stays still.
  mark(step) {
    this.step = step;
    const axis = this.view && this.shown && encodings(this.shown.spec, "x").at(-1);
    const [low, high] = axis?.field === "step" ? axis.scale.domain : [];
    this.cursor.hidden = !(step >= low && step <= high);
    if (this.cursor.hidden) return;
    const [left, top] = this.origin();
    Object.assign(this.cursor.style, {
      left: `${left + this.view.scale("x")(step)}px`,
      top: `${top}px`,
      height: `${this.view.height()}px`,
    });
  }
}

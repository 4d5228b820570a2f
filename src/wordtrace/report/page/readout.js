// A point's values, by mouse, touch or keyboard.

import { el, written } from "page/dom.js";

const REACH = 40;
// Where curves meet, the chosen series wins by this many pixels.
const FAVOUR = 5;

export class Tip {
  constructor(stage) {
    this.stage = stage;
    this.ring = el("div", { className: "ring", hidden: true });
    this.box = el("div", { className: "tip", role: "status" });
    stage.append(this.ring, this.box);
    addEventListener("pointerdown", (event) => stage.contains(event.target) || this.hide());
    stage.addEventListener("blur", () => this.hide());
    stage.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.hide());
  }

  show(x, y, entries) {
    const pairs = entries
      .filter(([, value]) => value != null)
      .flatMap(([name, value]) => [el("dt", {}, name), el("dd", {}, written(value))]);
    this.box.replaceChildren(el("dl", {}, ...pairs));
    this.ring.hidden = false;
    Object.assign(this.ring.style, { left: `${x}px`, top: `${y}px` });
    const { offsetWidth: width, offsetHeight: height } = this.box;
    const left = Math.max(0, Math.min(x - width / 2, this.stage.clientWidth - width));
    const above = this.stage.getBoundingClientRect().top + y - height > 90;
    Object.assign(this.box.style, {
      left: `${left}px`,
      top: `${above ? y - height - 14 : y + 14}px`,
    });
  }

  hide() {
    this.ring.hidden = true;
    this.box.replaceChildren();
  }
}

export function placeOf(event, stage) {
  const { left, top } = stage.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

// Each point has a box (x1, y1, x2, y2), its middle (x, y), a `series` and `entries`.
export class Readout {
  constructor(stage, activate) {
    this.tip = new Tip(stage);
    this.reset([]);
    const point = (event) => this.show(this.nearest(...placeOf(event, stage)));
    stage.addEventListener("pointermove", (event) => event.pointerType === "touch" || point(event));
    // A first touch reads a point, and a second one chooses it.
    stage.addEventListener("click", (event) => {
      const before = this.current;
      if (point(event) && before === this.current) activate(before.datum);
    });
    stage.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.show(null);
      else if (event.key === "Enter" && this.current) activate(this.current.datum);
      else if (/^(Arrow|Home|End)/.test(event.key) && this.points.length) {
        event.preventDefault();
        this.show(this.next(event.key));
      }
    });
  }

  // A redrawn chart's old values are gone at once.
  reset(points) {
    this.points = points;
    this.show(null);
  }

  show(point) {
    this.current = point;
    if (point) this.tip.show(point.x, point.y, point.entries());
    else this.tip.hide();
    return point;
  }

  nearest(x, y) {
    let [best, least] = [null, REACH];
    for (const each of this.points) {
      const gap = Math.hypot(
        Math.max(each.x1 - x, 0, x - each.x2),
        Math.max(each.y1 - y, 0, y - each.y2),
      );
      const favour = each.series === this.chosen ? FAVOUR : 0;
      const cost = gap - favour + (each.isLine ? FAVOUR + 1 : 0);
      if (cost < least) [best, least] = [each, cost];
    }
    return best;
  }

  // Left and right go along a series, and up and down to the next one.
  next(key) {
    const names = [...new Set(this.points.map((each) => each.series))];
    const of = (name) => this.points.filter((p) => p.series === name).sort((a, b) => a.x - b.x);
    const now = this.current;
    const own = of(now?.series ?? (names.includes(this.chosen) ? this.chosen : names[0]));
    if (key === "End") return own.at(-1);
    if (key === "Home" || !now) return own[0];
    const along = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (along) return own[own.indexOf(now) + along] ?? now;
    const index = names.indexOf(now.series) + (key === "ArrowDown" ? 1 : -1);
    const gap = (each) => Math.abs(each.x - now.x);
    return of(names.at(index % names.length)).reduce((a, b) => (gap(b) < gap(a) ? b : a));
  }
}

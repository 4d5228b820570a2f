// A chart's legend, as text that wraps. Pressing a name makes its series stand out.

import { button, el, svg, written } from "page/dom.js";
import { encodings } from "page/layout.js";
import { muted, tone } from "page/look.js";

const LONG_START = 16;
const SHAPES = {
  circle: "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  square: "M-4.5-4.5h9v9h-9z",
  "triangle-up": "M0-5l6 10h-12z",
  cross: "M-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
  "triangle-down": "M0 5l6-10h-12z",
  diamond: "M0-6l6 6l-6 6l-6-6z",
  "triangle-right": "M5 0l-10 6v-12z",
};

const glyph = (width, mark) =>
  svg(
    "svg",
    { width, height: 12, viewBox: `${-width / 2} -6 ${width} 12`, "aria-hidden": true },
    mark,
  );

export const swatch = (fill, shape = "circle") =>
  glyph(12, svg("path", { d: SHAPES[shape], fill }));

export function ramp(scale, title, write = written) {
  const [low, high] = [scale.domain()[0], scale.domain().at(-1)];
  const colors = Array.from({ length: 9 }, (_, index) => scale.interpolator()(index / 8));
  const bar = el("span", { className: "ramp" });
  bar.style.background = `linear-gradient(to right, ${colors.join(", ")})`;
  return el("span", {}, `${title}: ${write(low)}`, bar, write(high));
}

// A long start that several names share is written once.
function sharedStart(names) {
  const starts = [...(names[0] ?? "").matchAll(/[-_/@ ]/g)].map((at) =>
    names[0].slice(0, at.index + 1),
  );
  const start = starts.findLast((each) =>
    names.every((name) => name.startsWith(each) && name !== each),
  );
  return names.length > 2 && start?.length >= LONG_START ? start : "";
}

export function keyOf(spec, view, choose) {
  const color = encodings(spec, "color").find((each) => each.legend);
  const [shapes] = encodings(spec, "shape");
  const [dashes] = encodings(spec, "strokeDash");
  const entries = [];
  if (color?.type === "quantitative") entries.push(ramp(view.scale("color"), color.field));
  if (color?.type === "nominal") {
    const drawn = new Set(
      Object.values(spec.datasets).flatMap((r) => r.map((x) => x[color.field])),
    );
    const start = sharedStart([...drawn].filter(Boolean));
    if (start) entries.push(el("span", { className: "start" }, `${start}…`));
    color.scale.domain.forEach((name, index) => {
      if (!drawn.has(name)) return;
      const properties = { value: name, ariaLabel: name, ariaPressed: "false" };
      const entry = button(name.slice(start.length), () => choose(name), properties);
      entry.prepend(swatch(tone(color.scale.range[index]), shapes?.scale.range[index]));
      entries.push(entry);
    });
  }
  dashes?.scale.domain.forEach((name, index) => {
    const dash = dashes.scale.range[index].join(" ");
    const line = svg("path", { d: "M-14 0h28", stroke: muted(), "stroke-dasharray": dash });
    entries.push(el("span", {}, glyph(28, line), name));
  });
  return entries;
}

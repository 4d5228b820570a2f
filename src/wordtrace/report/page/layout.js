// A chart's specification, laid out anew for the room that it has.

import { FONT, ink, muted, rule, tone } from "page/look.js";

const LETTER = 6.2;
const LINE = 13;

export const encodings = (spec, channel) =>
  spec.layer.map((layer) => layer.encoding?.[channel]).filter((each) => each?.field);

// Lines of at most `length` letters, broken after a separator where there is one.
const wrapped = (name, length) =>
  String(name).match(new RegExp(`.{1,${length}}$|.{0,${length - 1}}[-_ /:]|.{${length}}`, "gu"));

// Long names on an axis are wrapped and never cut. Returns the most lines that one takes.
function wrapNames(spec, channel, room) {
  const named = encodings(spec, channel).filter((each) => each.type === "nominal");
  const names = named[0]?.scale?.domain ?? [];
  const lines = names.map((name) => wrapped(name, Math.floor(room / LETTER)) ?? [""]);
  if (!lines.some((each) => each.length > 1)) return 1;
  spec.params = [
    ...(spec.params ?? []),
    { name: `${channel}Names`, value: names },
    { name: `${channel}Lines`, value: lines },
  ];
  const own = `${channel}Lines[indexof(${channel}Names, datum.value)]`;
  for (const { axis } of named) {
    axis.labelExpr = own;
    axis.labelLineHeight = LINE;
    axis.labelOffset = { expr: `(1 - length(${own})) * ${LINE / 2}` };
  }
  return Math.max(...lines.map((each) => each.length));
}

// The page sets the title and the key itself, as text that wraps.
export function fitted(original, width) {
  const { datasets, title: _, ...rest } = original;
  const spec = JSON.parse(JSON.stringify(rest), (_key, value) => tone(value));
  for (const channel of ["color", "shape", "strokeDash"]) {
    for (const each of encodings(spec, channel)) each.legend = null;
  }
  const rows = encodings(spec, "y").find((each) => each.type === "nominal")?.scale.domain;
  const lines = wrapNames(spec, "y", Math.min(250, width * 0.42));
  if (encodings(spec, "x")[0]?.axis?.labelAngle) wrapNames(spec, "x", 200);
  const isPlane = encodings(spec, "x")[0]?.axis === null;
  if (rows) spec.height = Math.max(spec.height, rows.length * (lines * LINE + 6));
  else if (isPlane) spec.height = Math.min(width, 350) - 14;
  else spec.height = Math.round(Math.min(spec.height, width * 0.68));
  return {
    ...spec,
    datasets,
    width: isPlane ? spec.height : width - 14,
    // The last label of an axis may overhang, since ticks change as the chart is fitted.
    padding: { left: 2, top: 2, bottom: 2, right: 12 },
    background: null,
    autosize: { type: "fit-x" },
    config: {
      font: FONT,
      aria: false,
      view: { stroke: null },
      axis: {
        labelColor: muted(),
        titleColor: ink(),
        domainColor: rule(),
        labelFontSize: 11,
        titleFontSize: 12,
        titlePadding: 8,
      },
    },
  };
}

export async function viewOf(spec, renderer = "svg") {
  const options = { renderer, actions: false, defaultStyle: false, hover: false, tooltip: false };
  const { view } = await vegaEmbed(document.createElement("div"), spec, options);
  return view;
}

// Choosing a region of the map, by dragging or with the arrow keys. It is kept in the address.

import { el } from "page/dom.js";
import { placeOf } from "page/readout.js";
import { set, state } from "page/state.js";

const LEAST_DRAG = 6;
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// The ranges of x and y that the address has under this name.
export function ranges(name) {
  const [x1, x2, y1, y2] = (state[name] ?? "").split("_").map(Number);
  return x1 < x2 && y1 < y2
    ? [
        [x1, x2],
        [y1, y2],
      ]
    : null;
}

export const asText = (spans) =>
  spans
    .flat()
    .map((value) => Number(value.toPrecision(5)))
    .join("_");

export function selectable(map) {
  const { stage } = map;
  const box = el("div", { className: "region", hidden: true });
  stage.append(box);
  Object.assign(stage, { tabIndex: 0, role: "application" });
  stage.ariaLabel = "Map. The arrow keys move a region, + and − resize it, and Escape clears it.";
  stage.classList.add("selectable");

  const onMap = (at) => Math.max(0, Math.min(map.side, at));
  const sorted = (pair) => pair.sort((a, b) => a - b);
  const inPixels = () => {
    const region = ranges("region");
    return region && [sorted(region[0].map(map.x)), sorted(region[1].map(map.y))];
  };
  const outline = (spans) => {
    box.hidden = !spans;
    if (!spans) return;
    const [[left, right], [top, bottom]] = spans.map((span) => span.map(onMap));
    box.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
  };
  const choose = ([across, up]) =>
    set({ region: asText([sorted(across.map(map.x.invert)), sorted(up.map(map.y.invert))]) });
  map.onDraw = () => outline(inPixels());

  let start = null;
  const dragged = (event) => placeOf(event, stage).map((at, axis) => sorted([start[axis], at]));
  stage.addEventListener("pointerdown", (event) => {
    start = placeOf(event, stage);
    map.wasDragged = false;
    stage.setPointerCapture(event.pointerId);
  });
  stage.addEventListener("pointermove", (event) => {
    if (!start) return;
    map.wasDragged ||= dragged(event).some(([low, high]) => high - low > LEAST_DRAG);
    if (!map.wasDragged) return;
    map.tip.hide();
    outline(dragged(event));
  });
  stage.addEventListener("pointerup", (event) => {
    if (start && map.wasDragged) choose(dragged(event));
    start = null;
  });
  stage.addEventListener("keydown", (event) => {
    const [move, growth] = [MOVES[event.key], { "+": 1, "=": 1, "-": -1 }[event.key]];
    if (event.key === "Escape") set({ region: null });
    if (!move && !growth) return;
    event.preventDefault();
    const unit = map.side / 20;
    const spans = inPixels()?.map(([low, high], axis) => {
      const shift = unit * (move?.[axis] ?? 0);
      const more = Math.max((unit / 2) * (growth ?? 0), (low - high) / 4);
      const span = [low + shift - more, high + shift + more].map(onMap);
      return span[1] > span[0] ? span : [low, high];
    });
    choose(spans ?? [0, 1].map(() => [8 * unit, 12 * unit]));
  });
}

// The map of the whole vocabulary, step by step.

import { chooser, controlBar, modelChooser, stepper } from "page/controls.js";
import { button, count, el } from "page/dom.js";
import { mapOf, WordMap } from "page/map.js";
import { asText, ranges, selectable } from "page/region.js";
import { ask, isLive } from "page/source.js";
import { set, state } from "page/state.js";
import { model, outline, step, wordLink, words } from "page/study.js";

const SIDE = 700;
const LISTED = 1000;

const colorings = [...outline.colorings, { name: "none", label: "Nothing" }];
const coloring = () => colorings.find(({ name }) => name === state.color) ?? colorings[0];

function square(spans) {
  const reach = 0.55 * Math.max(...spans.map(([low, high]) => high - low));
  return spans.map(([low, high]) => [(low + high) / 2 - reach, (low + high) / 2 + reach]);
}

export function mapView(parent) {
  const controls = controlBar(
    "The map's controls",
    modelChooser(),
    stepper(() => model().mapSteps),
    chooser("color", "Colour by", () => colorings, coloring),
  );
  const map = new WordMap({ id: "word-map", className: "whole", hidden: true });
  selectable(map);
  const status = el("p", { role: "status" });
  const list = el("div", {
    className: "related",
    tabIndex: 0,
    role: "group",
    ariaLabel: "Its words",
  });
  const zoomIn = button("Zoom in", () => set({ zoom: asText(square(ranges("region"))) }));
  const clear = button("Reset", () => set({ zoom: null, region: null }));
  const buttons = el("p", { className: "buttons" }, zoomIn, clear);
  const side = el("div", { id: "region" }, el("h2", {}, "Region"), status, buttons, list);
  const about =
    "All steps share one frame, so what moves is the words. Choose a dot to open its page.";
  parent.append(
    el("h1", { tabIndex: -1 }, "The map of all words"),
    el("p", { className: "facts" }, about),
    controls.element,
    el("div", { className: "beside" }, map.element, side),
  );

  function listRegion() {
    const region = map.shown && ranges("region");
    const within = (value, [low, high]) => value != null && value >= low && value <= high;
    const inside = (_, at) =>
      within(map.shown.xs[at], region[0]) && within(map.shown.ys[at], region[1]);
    const found = region ? words.all.filter(inside) : [];
    const more =
      found.length > LISTED ? ` These are the first ${count(LISTED)}: zoom in for fewer.` : "";
    status.textContent = region
      ? `${count(found.length)} ${found.length === 1 ? "word" : "words"}.${more}`
      : "Drag across the map, or use the arrow keys on it, to list the words there.";
    list.replaceChildren(...found.slice(0, LISTED).map((word) => el("span", {}, wordLink(word))));
    list.hidden = !found.length;
    zoomIn.hidden = !region;
    clear.hidden = !region && !state.zoom;
  }

  return async function update() {
    controls.update();
    const [of, at, by, zoom] = [model(), step(model().mapSteps), coloring(), ranges("zoom")];
    await map.follow([of.name, at, by.name, zoom], async () => {
      const shown = await mapOf(of, at, { coloring: by.name === "none" ? null : by });
      return { ...shown, zoom, side: SIDE };
    });
    if (map.shown) map.onDraw();
    listRegion();
    // The next step is the likeliest question.
    const next = of.mapSteps[of.mapSteps.indexOf(at) + 1];
    if (isLive && next != null) ask("map", of.name, next).catch(() => {});
  };
}

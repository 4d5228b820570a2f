// The controls of a view. Each has an `element`, and `update` brings it to the address.

import { button, el } from "page/dom.js";
import { set, state } from "page/state.js";
import { model, moment, outline, step } from "page/study.js";

export const labelled = (name, control) => el("label", {}, el("span", {}, name), control);

export function chooser(name, title, items, chosen, reset = {}) {
  const select = el("select", { name, onchange: () => set({ ...reset, [name]: select.value }) });
  const element = labelled(title, select);
  let listed = null;
  function update() {
    const now = items() ?? [];
    if (now !== listed)
      select.replaceChildren(...now.map((i) => new Option(i.label ?? i.name, i.name)));
    listed = now;
    select.value = chosen()?.name;
    element.hidden = now.length < 2;
  }
  return { element, update };
}

// A region of one model's map means nothing on another's.
export const modelChooser = (chosen = model) =>
  chooser("model", "Model", () => outline.models, chosen, { region: null, zoom: null });

export function stepper(steps) {
  const slider = el("input", { name: "step", type: "range", min: 0, ariaLabel: "Step" });
  const shown = el("span");
  const move = (index, passing) => set({ step: steps()[index] }, { passing });
  slider.oninput = () => move(slider.valueAsNumber, true);
  slider.onchange = () => move(slider.valueAsNumber, false);

  let turn = null;
  async function play() {
    const own = turn ? null : {};
    const { view } = state;
    turn = own;
    toggle.textContent = own ? "Pause" : "Play";
    if (!own) return set({});
    const now = steps().indexOf(step(steps()));
    for (let index = now + 1 < steps().length ? now : 0; index < steps().length; index++) {
      // Time follows the log of the step, as the axis does.
      const [at, next = at] = steps().slice(index, index + 2);
      const pause = Math.max(
        steps().length > 40 ? 0 : 250,
        Math.min(500, 700 * Math.log((next + 1) / (at + 1))),
      );
      await Promise.all([move(index, true), new Promise((resume) => setTimeout(resume, pause))]);
      if (turn !== own) return;
      if (state.view !== view) break;
    }
    play();
  }
  const toggle = button("Play", play, { name: "play" });

  const element = el("div", { className: "stepper" }, el("label", {}, shown, slider), toggle);
  function update() {
    const at = step(steps());
    const text = moment(model(), at);
    slider.max = steps().length - 1;
    slider.value = steps().indexOf(at);
    slider.ariaValueText = text;
    shown.textContent = text[0].toUpperCase() + text.slice(1);
    element.hidden = steps().length < 2;
  }
  return { element, update };
}

export function controlBar(name, ...controls) {
  const properties = { className: "controls", role: "group", ariaLabel: name };
  const element = el("div", properties, ...controls.map((each) => each.element));
  function update() {
    for (const each of controls) each.update();
    element.hidden = controls.every((each) => each.element.hidden);
  }
  return { element, update };
}

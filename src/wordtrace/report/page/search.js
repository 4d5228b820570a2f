// A field that suggests words and pairs as you type.

import { el } from "page/dom.js";
import { Matcher } from "page/matching.js";
import { ask, isLive } from "page/source.js";
import { outline, words } from "page/study.js";

let known = null;

async function load() {
  const lists = await Promise.all(outline.benchmarks.map(({ name }) => ask("pairs", name)));
  const pairs = lists.flatMap(({ word_a, word_b }) => word_a.map((a, at) => [a, word_b[at]]));
  return { pairs, matcher: new Matcher([...new Set([...words.all, ...pairs.flat()])]) };
}

// `resting` gives the text to show while nothing is being typed.
export function search({ id, name, placeholder, onlyPairs = false, resting = () => "", choose }) {
  const list = el("ul", { id: `${id}-list`, role: "listbox", ariaLabel: name, hidden: true });
  const status = el("p", { role: "status", className: "no-match" });
  const input = el("input", {
    ...{ id, placeholder, type: "text", role: "combobox", ariaLabel: name, ariaExpanded: "false" },
    ...{ autocomplete: "off", autocapitalize: "none", spellcheck: false, ariaAutoComplete: "list" },
    "aria-controls": list.id,
  });
  let found = [];
  let active = 0;
  let pending = null;

  function offer(suggestions, message = "") {
    found = suggestions;
    const option = (each, index) =>
      el(
        "li",
        { id: `${id}-${index}`, role: "option", onclick: () => take(each) },
        each.join(" / "),
      );
    list.replaceChildren(...found.map(option));
    list.hidden = !found.length;
    input.ariaExpanded = String(found.length > 0);
    status.textContent = message;
    activate(0);
  }

  function activate(index) {
    active = (index + found.length) % found.length;
    for (const [at, option] of [...list.children].entries()) option.ariaSelected = at === active;
    if (found.length) input.setAttribute("aria-activedescendant", `${id}-${active}`);
    else input.removeAttribute("aria-activedescendant");
  }

  function take(each) {
    offer([]);
    choose(each);
    input.value = resting();
  }

  async function suggest() {
    known ??= load();
    const { matcher, pairs } = await known;
    if (document.activeElement !== input) return;
    const text = input.value.trim();
    const suggestions = text || onlyPairs ? matcher.suggest(text, pairs, onlyPairs) : [];
    const what = onlyPairs ? "pair of tracked words" : "tracked word or pair";
    const none = `No ${what}${isLive ? "" : " in this file"} matches "${text}".`;
    offer(suggestions, text && !suggestions.length ? none : "");
  }

  input.oninput = () => {
    pending = suggest();
  };
  input.onfocus = () => {
    known ??= load();
    input.select();
  };
  input.onblur = () => {
    offer([]);
    input.value = resting();
  };
  input.onkeydown = async (event) => {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (move) event.preventDefault();
    if (move && found.length) activate(active + move);
    else if (move) input.oninput();
    else if (event.key === "Escape") input.onblur();
    else if (event.key === "Enter" && !event.isComposing) {
      await pending;
      if (found.length) take(found[active]);
    }
  };
  list.onmousedown = (event) => event.preventDefault();

  const element = el("div", { className: "search" }, input, list, status);
  const update = () => {
    if (document.activeElement !== input) input.value = resting();
  };
  return { element, update };
}

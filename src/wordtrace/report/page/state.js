// The view, which lives in the address. It keeps what was chosen even where that isn't on offer.

import { el } from "page/dom.js";

const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
export const state = read();
const listeners = [];

export const onChange = (listener) => listeners.push(listener);

function address(changes) {
  const entries = Object.entries({ ...state, section: null, ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value != null && value !== ""))}`;
}

function become(next, arrived) {
  for (const name of Object.keys(state)) delete state[name];
  Object.assign(state, next);
  return Promise.all(listeners.map((listener) => listener(arrived)));
}

// A passing change, as while a slider is dragged, leaves no entry in the history.
export function set(changes, { passing = false, arrived = false } = {}) {
  const hash = address(changes);
  if (!passing && hash !== location.hash) history.pushState(null, "", hash);
  return become(Object.fromEntries(new URLSearchParams(hash.slice(1))), arrived);
}

export const go = (changes) => set(changes, { arrived: true });

export const link = (changes, ...children) =>
  el("a", { href: address(changes), "data-go": JSON.stringify(changes) }, ...children);

export const toWord = (word) => ({ view: "word", word });
export const toPair = (a, b) => ({ view: "pair", a, b });

export function refreshLinks() {
  for (const each of document.querySelectorAll("a[data-go]")) {
    each.href = address(JSON.parse(each.dataset.go));
  }
}

addEventListener("popstate", () => become(read(), false));
addEventListener("click", (event) => {
  const target = event.target.closest?.("a[data-go]");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(JSON.parse(target.dataset.go));
});

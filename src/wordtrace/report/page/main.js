// Shows the view that the address names.

import { byId } from "page/dom.js";
import { mapView } from "page/mapview.js";
import { reportView } from "page/reportview.js";
import { search } from "page/search.js";
import { followBuilds, isLive, Refusal } from "page/source.js";
import { go, onChange, refreshLinks, state, toPair, toWord } from "page/state.js";
import { wordView } from "page/wordview.js";

const MAKERS = {
  report: reportView,
  word: (parent) => wordView(parent, false),
  pair: (parent) => wordView(parent, true),
  map: mapView,
};
const main = document.querySelector("main");
const ownTitle = document.title;
const views = new Map();

async function show() {
  const name = Object.hasOwn(MAKERS, state.view ?? "") ? state.view : "report";
  for (const each of Object.keys(MAKERS)) byId(`${each}-view`).hidden = each !== name;
  for (const tab of document.querySelectorAll("[data-tab]")) {
    tab.ariaCurrent = tab.dataset.tab === name ? "page" : null;
  }
  const parent = byId(`${name}-view`);
  if (!views.has(name)) views.set(name, MAKERS[name](parent));
  byId("trouble").textContent = "";
  try {
    await views.get(name)();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    byId("trouble").textContent = error.message;
  }
  const heading = parent.querySelector("h1");
  document.title = name === "report" ? ownTitle : `${heading.textContent} · ${ownTitle}`;
  refreshLinks();
  return heading;
}

// One update runs at a time, and it reads the latest state.
let updating = null;
let pending = false;
let arriving = Boolean(state.section);

async function flush() {
  main.ariaBusy = "true";
  try {
    let heading;
    while (pending) {
      pending = false;
      heading = await show();
    }
    const section = state.section && byId(state.section);
    if (arriving) {
      const target = section ? section.querySelector("h2") : heading;
      target.tabIndex = -1;
      target.focus({ preventScroll: true });
      if (section) section.scrollIntoView();
      else scrollTo(0, 0);
    }
  } finally {
    arriving = false;
    main.ariaBusy = "false";
  }
}

function update(arrived) {
  pending = true;
  arriving ||= arrived;
  updating ??= flush().finally(() => {
    updating = null;
  });
  return updating;
}

const choose = ([a, b]) => go(b === undefined ? toWord(a) : toPair(a, b));
const placeholder = "Look up a word, or two";
byId("finder").append(search({ id: "find", name: placeholder, placeholder, choose }).element);
onChange(update);
update(false);
if (isLive) followBuilds();

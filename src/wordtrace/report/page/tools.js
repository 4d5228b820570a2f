// What every figure offers: its rows as a table and as CSV, its SVG, and the call that makes it.

import { button, count, el, written } from "page/dom.js";
import { viewOf } from "page/layout.js";

const TABLE_ROWS = 500;

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run a cell such as =A1 or -ing as a formula, but for an apostrophe.
  const text = /^\s*[=+@-]./.test(value) && Number.isNaN(Number(value)) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csv({ columns, rows }) {
  const fields = columns.flatMap(({ field }) => (field === "label" ? ["step", field] : field));
  const lines = [fields, ...rows.map((row) => fields.map((field) => row[field]))];
  return `${lines.map((line) => line.map(cell).join(",")).join("\r\n")}\r\n`;
}

function table({ columns, rows }, title) {
  const heads = columns.map((column) => el("th", { scope: "col" }, column.title));
  const line = (row) => el("tr", {}, ...columns.map((c) => el("td", {}, written(row[c.field]))));
  const more = `The first ${TABLE_ROWS} of ${count(rows.length)} rows. The CSV has all.`;
  return el(
    "div",
    { className: "scroll", tabIndex: 0, role: "group", ariaLabel: `Rows of ${title}` },
    el(
      "table",
      {},
      rows.length > TABLE_ROWS && el("caption", {}, more),
      el("thead", {}, el("tr", {}, ...heads)),
      el("tbody", {}, ...rows.slice(0, TABLE_ROWS).map(line)),
    ),
  );
}

// JSON's strings, numbers and lists are Python's too.
function python({ name, options }) {
  const text = (value) =>
    Array.isArray(value) ? `[${value.map(text).join(", ")}]` : JSON.stringify(value);
  const given = Object.entries(options)
    .filter(([, value]) => value != null)
    .map(([key, value]) => `${key}=${text(value)}`);
  const lines = [
    "from wordtrace import charts",
    "",
    "# In the study's folder:",
    `chart = charts.${name}(${given.join(", ")})`,
    `charts.save(chart, "${name}.svg")`,
  ];
  return el("pre", {}, el("code", {}, lines.join("\n")));
}

export class Tools {
  constructor(card) {
    this.drawer = el("div", { className: "drawer" });
    this.makers = {
      Table: () => table(card.rows(), card.title.textContent),
      Code: () => python(card.shown.call),
    };
    this.toggles = Object.keys(this.makers).map((name) =>
      button(name, () => this.open(this.opened === name ? null : name), { ariaExpanded: "false" }),
    );
    const file = (ending) => `${card.shown.call.name}.${ending}`;
    const picture = async () => {
      const view = await viewOf(card.spec(), "none");
      download(file("svg"), "image/svg+xml", await view.toSVG());
      view.finalize();
    };
    const bar = el(
      "div",
      { className: "tools" },
      this.toggles[0],
      button("CSV", () => download(file("csv"), "text/csv", `\ufeff${csv(card.rows())}`)),
      button("SVG", picture),
      this.toggles[1],
    );
    this.element = el("div", {}, bar, this.drawer);
  }

  open(name = this.opened) {
    this.opened = name;
    for (const each of this.toggles) each.ariaExpanded = String(each.textContent === name);
    this.drawer.replaceChildren(...(name ? [this.makers[name]()] : []));
  }
}

// Light or dark, screen or paper.

const scheme = matchMedia("screen and (prefers-color-scheme: dark)");
const listeners = [];
let printing = false;

// The charts' neutral and deep colours, and those that take their place in the dark.
const DARK = new Map([
  ["#222222", "#e8e6e1"],
  ["#666666", "#a9adb4"],
  ["#bbbbbb", "#5c626b"],
  ["#ececec", "#2b2f36"],
  ["#ffffff", "#1b1e23"],
  ["#0072B2", "#2f8be6"],
  ["#56B4E9", "#8fdcf5"],
  ["#902090", "#c44fd0"],
  ["#705800", "#9a7a1e"],
  ["#B00028", "#e8384f"],
  ["#5840C8", "#6a5cf0"],
  ["#007800", "#2c9a22"],
]);

export const FONT = getComputedStyle(document.body).fontFamily;
export const isPrinting = () => printing;
export const tone = (color) => (scheme.matches && !printing && DARK.get(color)) || color;
export const [ink, muted, rule, paper] = ["#222222", "#666666", "#bbbbbb", "#ffffff"].map(
  (color) => () => tone(color),
);

export const onLook = (listener) => listeners.push(listener);

function changed() {
  for (const listener of listeners) listener();
}

scheme.addEventListener("change", changed);
for (const name of ["beforeprint", "afterprint"]) {
  addEventListener(name, () => {
    printing = name === "beforeprint";
    changed();
  });
}

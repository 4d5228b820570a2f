// The map's dots, trails and labels on a canvas, which tens of thousands of words need.

import { FONT, ink, muted, paper, rule } from "page/look.js";

const MOST_LABELS = 70;
const LABELS_TRIED = 1500;

function dot(context, x, y, radius) {
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

function paintDots(context, { xs, ys, colors }, side) {
  const radius = Math.max(0.8, Math.min(2.6, side / 7 / Math.sqrt(xs.length)));
  for (const colored of [false, true]) {
    context.globalAlpha = colored ? 0.85 : 0.6;
    context.fillStyle = rule();
    const size = colored && colors?.sparse ? radius + 2 : radius;
    xs.forEach((x, index) => {
      const color = colors?.[index];
      if (x == null || Boolean(color) !== colored) return;
      if (color) context.fillStyle = color;
      if (size < 1.5) {
        context.fillRect(x - size, ys[index] - size, 2 * size, 2 * size);
      } else {
        context.beginPath();
        dot(context, x, ys[index], size);
        context.fill();
      }
    });
  }
  context.globalAlpha = 1;
}

function paintTrail(context, points, color) {
  Object.assign(context, { strokeStyle: color, fillStyle: color, lineWidth: 1.8 });
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
  context.beginPath();
  for (const point of points) dot(context, ...point, point === points.at(-1) ? 5.5 : 2.3);
  context.fill();
}

// Labels go in order of rank, each above its dot, wherever there is still room.
function paintLabels(context, labels, side) {
  const taken = [];
  Object.assign(context, { textAlign: "center", strokeStyle: paper(), lineWidth: 3.5 });
  for (const { text, x, y, rank } of labels) {
    if (taken.length >= MOST_LABELS * (side / 700) ** 2) break;
    if (x == null || x < 0 || x > side || y < 0 || y > side) continue;
    context.font = `${rank === 0 ? "600 14px" : "12px"} ${FONT}`;
    const half = context.measureText(text).width / 2 + (rank === 2 ? 9 : 3);
    const [middle, base] = [
      Math.max(half, Math.min(side - half, x)),
      Math.max(12, y - (rank ? 5 : 10)),
    ];
    const meets = (o) =>
      Math.abs(o.middle - middle) < o.half + half && Math.abs(o.base - base) < 15;
    if (rank && taken.some(meets)) continue;
    taken.push({ middle, base, half });
    context.fillStyle = rank === 2 ? muted() : ink();
    context.strokeText(text, middle, base);
    context.fillText(text, middle, base);
  }
}

// `scene` is in pixels. `named` are the places of words whose labels come before the others'.
export function paint(canvas, side, scene) {
  const { xs, ys, words, trails, named, color } = scene;
  const ratio = Math.max(2, devicePixelRatio);
  canvas.width = canvas.height = Math.round(side * ratio);
  canvas.style.width = `${side}px`;
  const context = canvas.getContext("2d");
  context.scale(ratio, ratio);
  context.lineJoin = "round";
  paintDots(context, scene, side);
  const ends = trails.filter(({ points }) => points.length);
  for (const { points } of ends) paintTrail(context, points, color);
  const others = [...new Set([...named, ...words.slice(0, LABELS_TRIED).keys()])]
    .map((at, order) => ({
      text: words[at],
      x: xs[at],
      y: ys[at],
      rank: order < named.length ? 1 : 2,
    }))
    .filter(({ text }) => !ends.some(({ word }) => word === text));
  const own = ends.map(({ word, points }) => {
    const [x, y] = points.at(-1);
    return { text: word, x, y, rank: 0 };
  });
  paintLabels(context, [...own, ...others], side);
}

// Where answers come from: those packed into report.html, or the server of `wordtrace explore`.

import { byId } from "page/dom.js";

// An answer that can't be given. Its message takes the figure's place.
export class Refusal extends Error {}

const { version } = document.body.dataset;
export const isLive = Boolean(version);
const MOST_KEPT = 300;
const POLL_MS = 2000;

async function unpack() {
  const bytes = Uint8Array.from(atob(byId("answers").textContent), (byte) => byte.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const entries = await new Response(text).json();
  return new Map(entries.map(([question, answer]) => [JSON.stringify(question), answer]));
}

const answers = isLive ? new Map() : await unpack();
const packed = (...question) => answers.get(JSON.stringify(question));

// The file holds each checkpoint's similarities, from which a pair's curve is gathered.
function packedPair(a, b, metric) {
  const { benchmarks, models } = packed("outline");
  for (const { name } of benchmarks) {
    const { word_a, word_b, note } = packed("pairs", name);
    const index = word_a.findIndex(
      (word, at) => (word === a && word_b[at] === b) || (word === b && word_b[at] === a),
    );
    if (index < 0) continue;
    const values = models.flatMap((model) =>
      model.steps.map((step) => packed("scores", name, metric, model.name, String(step))[index]),
    );
    return { values, note: note[index] };
  }
  throw new Refusal(
    `This file doesn't hold the pair ${a} / ${b}. "wordtrace explore" has any two tracked words.`,
  );
}

async function fetched(name, given) {
  const query = new URLSearchParams(given.map((value) => ["of", value]));
  const response = await fetch(`ask/${name}?${query}`).catch(() => null);
  if (!response?.ok) {
    throw new Refusal('No answer came from "wordtrace explore". Its terminal may say why.');
  }
  const reply = await response.json();
  if (reply.refusal) throw new Refusal(reply.refusal);
  // One page never mixes the results of two builds.
  if (reply.version !== version) {
    location.reload();
    await new Promise(() => {});
  }
  return reply.answer;
}

export async function ask(name, ...values) {
  const given = values.map(String);
  const key = JSON.stringify([name, ...given]);
  if (answers.has(key)) return answers.get(key);
  if (!isLive && name === "pair") return packedPair(...given);
  if (!isLive) throw new Refusal('This file doesn\'t hold this. "wordtrace explore" has it.');
  if (answers.size > MOST_KEPT) answers.delete(answers.keys().next().value);
  const answer = fetched(name, given);
  answers.set(key, answer);
  answer.catch(() => answers.delete(key));
  return answer;
}

// The view is in the address, so a reload shows the same view of a new build.
export function followBuilds() {
  setInterval(async () => {
    if (document.hidden || document.activeElement?.ariaExpanded === "true") return;
    const response = await fetch("version").catch(() => null);
    if (response?.ok && (await response.json()) !== version) location.reload();
  }, POLL_MS);
}

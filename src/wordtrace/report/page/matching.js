// Finding words and pairs in what people type, whatever its case, accents, order or separators.

const MOST = 10;
const SEPARATORS = /\s+(?:and|vs\.?)\s+|[\s,;:/|&+~–—-]+/gi;

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export class Matcher {
  constructor(words) {
    this.words = words;
    this.folded = words.map(fold);
  }

  // The words that are this text, and then those that start with it or hold it.
  find(text) {
    const wanted = fold(text);
    const [same, starting, holding] = [[], [], []];
    this.folded.forEach((each, index) => {
      const word = this.words[index];
      if (word === text) same.unshift(word);
      else if (each === wanted) same.push(word);
      else if (each.startsWith(wanted)) starting.push(word);
      else if (holding.length < MOST && each.includes(wanted)) holding.push(word);
    });
    starting.sort((a, b) => a.length - b.length);
    return { same, all: wanted ? [...same, ...starting, ...holding].slice(0, MOST) : [] };
  }

  // Each suggestion is one word or two. `listed` are pairs to offer for a word alone.
  suggest(typed, listed, onlyPairs) {
    const text = typed.trim().normalize("NFC");
    const whole = this.find(text);
    const [exact, partial, firsts] = [[], [], [...whole.all]];
    for (const match of [...text.matchAll(SEPARATORS)].slice(0, MOST)) {
      const rest = text.slice(match.index + match[0].length);
      const [left, right] = [this.find(text.slice(0, match.index)), this.find(rest)];
      const paired = (some, others) => some.flatMap((a) => others.map((b) => [a, b]));
      exact.push(...paired(left.same, right.same));
      partial.push(...paired(left.same, right.all), ...paired(left.all, right.same));
      partial.push(...paired(left.all.slice(0, 3), right.all.slice(0, 3)));
      if (!rest) firsts.push(...left.same);
    }
    const partners = text
      ? firsts.flatMap((word) => listed.filter((pair) => pair.includes(word)).slice(0, MOST))
      : listed.slice(0, MOST);
    const alone = (found) => (onlyPairs ? [] : found.map((word) => [word]));
    const all = [
      ...alone(whole.same),
      ...exact,
      ...alone(whole.all.slice(0, 6)),
      ...partial,
      ...partners,
    ];
    return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()].slice(0, MOST);
  }
}

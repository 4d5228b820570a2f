"""Sources of hidden layers, whose vectors are taken in passages that hold each word."""

from collections import Counter
from functools import cached_property

from wordtrace.ingest.sources.base import Wanted
from wordtrace.ingest.sources.tokenized import Tokenized
from wordtrace.ingest.store.catalog import digest
from wordtrace.ingest.store.runs import READER
from wordtrace.ingest.text.contexts import LEAD_IN, Context, sentence_contexts, word_contexts
from wordtrace.ingest.text.tokenizing import steady_tokenizer
from wordtrace.ingest.tracked import Tracked
from wordtrace.study.models import Model


class InPassages(Tokenized):
    entry: Model
    computed = True

    @cached_property
    def recipe(self) -> str:
        contexts, settings = self.entry.contexts, self.study.settings
        text = self.text_versions(contexts.text)
        return digest(contexts.model_dump(exclude={"text"}), text, settings.senses)

    def words(self, tracked: Tracked) -> list[str]:
        return list(dict.fromkeys([*super().words(tracked), *tracked.uses]))

    def how(self, words: list[str], tracked: Tracked) -> Wanted:
        uses, contexts = set(tracked.uses), self.entry.contexts
        words = [word for word in words if word not in uses]
        memo = digest("contexts", READER, self.recipe, words)
        found = self.store.recall(memo) if contexts.text else None
        if found is None:
            found = word_contexts(
                words,
                text=[self.study.path(name) for name in contexts.text],
                templates=contexts.templates,
                per_word=contexts.per_word,
                encoding=contexts.encoding or self.study.settings.encoding,
            )
            if contexts.text:
                self.store.remember(memo, found)
        known = {w: [Context(*context) for context in found[w]] for w in words if w in found}
        return known | self._uses(tracked)

    def tokens(self, tracked: Tracked) -> dict[str, list[str]]:
        """A sense has the tokens that most of its sentences give it."""
        tokens = super().tokens(tracked)
        for name, contexts in self._uses(tracked).items():
            counts = Counter(tuple(self._tokens_in(context).values()) for context in contexts)
            tokens[name] = list(counts.most_common(1)[0][0])
        return tokens

    def _uses(self, tracked: Tracked) -> dict[str, list[Context]]:
        """The sentences of each sense, and each rated sentence whose word the model knows."""
        uses = {
            name: sentence_contexts(word, self.study.settings.senses[word][sense])
            for name, (word, sense) in tracked.senses.items()
        }
        for name, (word, sentence, (start, end)) in tracked.sentences.items():
            own = self._tokens_in(Context(sentence, start, end))
            if own and word in self.spelled(tracked):
                lead_in = LEAD_IN if 0 in own else ""
                uses[name] = [Context(lead_in + sentence, len(lead_in) + start, len(lead_in) + end)]
        return uses

    def _tokens_in(self, context: Context) -> dict[int, str]:
        """The word's tokens, by position."""
        encoding = steady_tokenizer(self.tokenizer).encode(context.text)
        spans = enumerate(zip(encoding.tokens, encoding.offsets, strict=True))
        return {at: token for at, (token, (a, b)) in spans if a < context.end and b > context.start}

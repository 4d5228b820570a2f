"""A SentencePiece model, as a tokenizer that splits text as the model's own library does."""

from collections import defaultdict
from typing import Any

from google.protobuf.empty_pb2 import Empty  # type: ignore[import-untyped]
from google.protobuf.unknown_fields import UnknownFieldSet  # type: ignore[import-untyped]
from sentencepiece import SentencePieceProcessor
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

# The library does not tell a model's settings, and its own message classes need a newer protobuf
# than dbt allows. These are the numbers in sentencepiece_model.proto.
PIECES, TRAINER, NORMALIZER = 1, 2, 3
PIECE_TYPE, NORMAL, USER_DEFINED = 3, 1, 4
MODEL_TYPE, SPACE_AS_SUFFIX, BYTE_FALLBACK = 3, 24, 35
CHARACTER_MAP, DUMMY_PREFIX, SQUEEZE_SPACES = 2, 3, 4
ALGORITHMS = {1: "Unigram", 2: "BPE"}


class SentencePieces:
    def __init__(self, data: bytes) -> None:
        self._model = model = SentencePieceProcessor(model_proto=data)
        fields = _fields(data)
        self._trainer, self._normalizer = (
            _values(b"".join(fields[n])) for n in (TRAINER, NORMALIZER)
        )
        self._types = [_values(piece).get(PIECE_TYPE, NORMAL) for piece in fields[PIECES]]
        self.pieces = [(model.id_to_piece(i), model.get_score(i)) for i in range(len(self._types))]
        #: None if the tokenizers library has nothing like it.
        self.algorithm = ALGORITHMS.get(self._trainer.get(MODEL_TYPE, 1))
        if self._trainer.get(SPACE_AS_SUFFIX):
            self.algorithm = None
        ids = {"bos_token": model.bos_id(), "eos_token": model.eos_id()}
        self.ends = {name: self.pieces[index][0] for name, index in ids.items() if index >= 0}

    def tokenizer(self, pieces: list[tuple[str, float]]) -> Tokenizer:
        """`pieces` are the model's own in the order of their ids, with any that are put in."""
        vocab = {piece: index for index, (piece, _) in enumerate(pieces)}
        unknown = self.pieces[self._model.unk_id()][0]
        fallback = bool(self._trainer.get(BYTE_FALLBACK))
        if self.algorithm == "Unigram":
            model: Any = models.Unigram(pieces, vocab[unknown], fallback)
        else:
            merges = self._merges(vocab)
            model = models.BPE(
                vocab, merges, unk_token=unknown, fuse_unk=True, byte_fallback=fallback
            )
        tokenizer = Tokenizer(model)

        characters = self._normalizer.get(CHARACTER_MAP)
        steps: list[Any] = [normalizers.Precompiled(characters)] if characters else []
        if self._normalizer.get(SQUEEZE_SPACES, True):
            steps.append(normalizers.Replace(Regex(" {2,}"), " "))
        tokenizer.normalizer = normalizers.Sequence(steps)
        scheme = "first" if self._normalizer.get(DUMMY_PREFIX, True) else "never"
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)
        tokenizer.decoder = decoders.Sequence(
            [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
        )
        if self.algorithm == "BPE":  # No merge leads to a piece that the user defined.
            own = self._of_type(USER_DEFINED)
            tokenizer.add_tokens([AddedToken(piece, normalized=False) for piece, _ in own])
        control = [p for i, (p, _) in enumerate(self.pieces) if self._model.is_control(i)]
        tokenizer.add_special_tokens([unknown, *control])
        return tokenizer

    def _of_type(self, wanted: int) -> list[tuple[str, float]]:
        return [
            piece for piece, kind in zip(self.pieces, self._types, strict=True) if kind == wanted
        ]

    def _merges(self, vocab: dict[str, int]) -> list[tuple[str, str]]:
        """SentencePiece joins any two pieces that make a third, the best-scoring one first."""
        return [
            (piece[:cut], piece[cut:])
            for piece, _ in sorted(self._of_type(NORMAL), key=lambda piece: -piece[1])
            for cut in range(1, len(piece))
            if piece[:cut] in vocab and piece[cut:] in vocab
        ]


def _fields(message: bytes) -> dict[int, list[Any]]:
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        fields[field.field_number].append(field.data)
    return fields


def _values(message: bytes) -> dict[int, Any]:
    return {number: values[-1] for number, values in _fields(message).items()}

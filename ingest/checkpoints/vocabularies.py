"""The layouts that a tokenizer's vocabulary is saved in."""

import json
import re
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers

from wordtrace.ingest.checkpoints.tokenizer_classes import (
    BYTE_LEVEL,
    FAMILIES,
    PLAIN,
    class_name,
    content,
    family_of,
    follows_its_class,
)

SENTENCEPIECE = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "spm.model")
LAYOUTS = (
    ("tokenizer.json",),
    ("vocab.txt",),
    ("merges.txt", "vocab.json"),
    *((name,) for name in SENTENCEPIECE),
)
TIKTOKEN = re.compile(rb"[A-Za-z0-9+/=]+ \d+\r?\n")
# Models for which transformers follows the SentencePiece file, and not the class that is named.
AS_SENTENCEPIECE = ("mistral", "mixtral", "phi3")


def load(files: dict[str, bytes], settings: dict[str, Any]) -> tuple[Tokenizer, str | None]:
    """The vocabulary, and the family of classes that has still to configure it, if any."""
    if "tokenizer.json" in files:
        return _whole(files["tokenizer.json"], settings)
    if "vocab.txt" in files:
        return _word_pieces(files["vocab.txt"].decode(), settings)
    if "vocab.json" in files:
        return _byte_pairs(json.loads(files["vocab.json"]), files["merges.txt"].decode(), settings)
    return _sentence_pieces(*next(iter(files.items())), settings)


def _whole(data: bytes, settings: dict[str, Any]) -> tuple[Tokenizer, str | None]:
    tokenizer, family = Tokenizer.from_buffer(data), family_of(settings)
    settings.pop("add_bos_token", None)  # The file's own special tokens stand.
    settings.pop("add_eos_token", None)
    if family is None:
        return tokenizer, None
    # A class cannot use a vocabulary of another kind, so then the model was not trained with it.
    fits = type(tokenizer.model).__name__ == FAMILIES[family].algorithm
    if FAMILIES[family].algorithm == "BPE":
        fits &= (family in BYTE_LEVEL) == _is_byte_level(tokenizer)
    usual = isinstance(
        tokenizer.pre_tokenizer, pre_tokenizers.ByteLevel | pre_tokenizers.BertPreTokenizer
    )
    return tokenizer, family if fits and (usual or follows_its_class(settings)) else None


def _is_byte_level(tokenizer: Tokenizer) -> bool:
    split = tokenizer.pre_tokenizer
    return bool(split) and any("Ġ" in part for part, _ in split.pre_tokenize_str("a b"))


def _word_pieces(text: str, settings: dict[str, Any]) -> tuple[Tokenizer, str]:
    lines = text.removesuffix("\n").split("\n")
    vocab = {line.rstrip(): index for index, line in enumerate(lines)}
    unknown = content(settings.get("unk_token") or "[UNK]")
    family = family_of(settings) if _names_a_class(settings) else "bert"
    if family not in ("bert", "mpnet"):
        raise _not_for("vocab.txt", "BERT's WordPiece", settings)
    if unknown not in vocab:
        raise ValueError(f"its vocab.txt has no line with the unknown token {unknown}")
    return Tokenizer(models.WordPiece(vocab, unk_token=unknown)), family


def _byte_pairs(
    vocab: dict[str, int], text: str, settings: dict[str, Any]
) -> tuple[Tokenizer, str]:
    family = family_of(settings)
    if not _names_a_class(settings):
        if "<mask>" in vocab:
            raise ValueError("no tokenizer_class says which special tokens surround a text")
        family = "gpt2"
    if family not in BYTE_LEVEL or "Ġ" not in vocab or any(t.endswith("</w>") for t in vocab):
        raise _not_for("vocab.json", "GPT-2's byte-level BPE", settings)
    lines = [line for line in text.splitlines() if line and not line.startswith("#version")]
    merges = [(first, second) for first, second in (line.split(" ") for line in lines)]
    return Tokenizer(models.BPE(vocab, merges)), family


def _sentence_pieces(
    name: str, data: bytes, settings: dict[str, Any]
) -> tuple[Tokenizer, str | None]:
    from wordtrace.ingest.checkpoints.sentence_pieces import SentencePieces

    if TIKTOKEN.match(data):
        raise ValueError(f"its {name} is a tiktoken file, not a SentencePiece model")
    model = SentencePieces(data)
    plain = (
        class_name(settings) in PLAIN
        or settings["model_type"] in AS_SENTENCEPIECE
        or not (class_name(settings) or settings["model_type"] not in (None, "llama"))
    )
    family = None if plain else family_of(settings)
    fits = family and family not in BYTE_LEVEL and FAMILIES[family].algorithm == model.algorithm
    if not (model.algorithm and (plain or fits)):
        raise _not_for(name, "Llama, Gemma, T5, XLM-R or plain SentencePiece", settings)
    pieces, extra = model.pieces, []
    if family == "t5":
        extra = [f"<extra_id_{n}>" for n in reversed(range(settings.get("extra_ids", 100)))]
    elif family == "xlm-roberta":  # fairseq put its own special tokens first.
        pieces = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>")] + pieces[3:]
        extra = ["<mask>"]
    elif plain:
        settings |= model.ends | settings
    tokenizer = model.tokenizer(pieces + [(token, 0.0) for token in extra])
    tokenizer.add_special_tokens(extra)
    return tokenizer, family


def _names_a_class(settings: dict[str, Any]) -> bool:
    return bool(settings["tokenizer_class"] or settings["model_type"])


def _not_for(name: str, what: str, settings: dict[str, Any]) -> ValueError:
    used = settings["tokenizer_class"] or settings["model_type"]
    return ValueError(f"{name} is read only for {what}{f', and this is {used}' if used else ''}")

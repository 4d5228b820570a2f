"""What transformers' tokenizer classes do with a vocabulary and with tokenizer_config.json.

A class sets how text is normalized and split, and which special tokens surround it, whatever
tokenizer.json says. Classes that do so alike form a family.
"""

from typing import Any, NamedTuple

from tokenizers import Regex, Tokenizer, decoders, normalizers, pre_tokenizers, processors

ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
#: Classes that take a tokenizer's files as they are.
PLAIN = ("TokenizersBackend", "PreTrainedTokenizer")
QWEN_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


class Family(NamedTuple):
    #: The kind of vocabulary that it takes, as the tokenizers library names it.
    algorithm: str
    #: Its classes' names, without "Tokenizer".
    classes: str
    #: The values of `model_type` that imply it.
    model_types: str
    #: Its default special tokens, in the order of ROLES, with - for none.
    special: str


_END = "<|endoftext|>"
_ROBERTA = "<s> </s> <unk> </s> <pad> <s> <mask>"
FAMILIES = {
    "bert": Family(
        "WordPiece",
        "Bert ConvBert DistilBert Electra MobileBert SqueezeBert",
        "bert convbert distilbert electra ernie megatron-bert mobilebert nomic_bert squeezebert",
        "- - [UNK] [SEP] [PAD] [CLS] [MASK]",
    ),
    "mpnet": Family("WordPiece", "MPNet", "mpnet", "<s> </s> [UNK] </s> <pad> <s> <mask>"),
    "gpt2": Family(
        "BPE",
        "GPT2 CodeGen",
        "codegen gpt2 gpt_neo gptj opt phi starcoder2",
        f"{_END} {_END} {_END} - - - -",
    ),
    "gpt_neox": Family(
        "BPE",
        "GPTNeoX",
        "falcon_mamba gpt_neox mamba mamba2 mpt olmo olmoe rwkv xlstm",
        f"{_END} {_END} {_END} - <|padding|> - -",
    ),
    "roberta": Family(
        "BPE",
        "Roberta Bart Longformer",
        "bart data2vec-text ibert longformer mra roberta roberta-prelayernorm",
        _ROBERTA,
    ),
    "qwen2": Family(
        "BPE", "Qwen2", "qwen2 qwen2_moe qwen3 qwen3_moe", f"- {_END} {_END} - {_END} - -"
    ),
    "llama": Family("BPE", "Llama", "", "<s> </s> <unk> - - - -"),
    "gemma": Family(
        "BPE", "Gemma", "gemma gemma2 gemma3 gemma3_text", "<bos> <eos> <unk> - <pad> - <mask>"
    ),
    "t5": Family("Unigram", "T5 MT5", "mt5 switch_transformers t5", "- </s> <unk> - <pad> - -"),
    "xlm-roberta": Family("Unigram", "XLMRoberta", "xlm-roberta xmod", _ROBERTA),
}
BYTE_LEVEL = ("gpt2", "gpt_neox", "roberta", "qwen2")


def class_name(settings: dict[str, Any]) -> str:
    return (settings["tokenizer_class"] or "").removesuffix("Fast")


def family_of(settings: dict[str, Any]) -> str | None:
    """The family of the class that the settings name, or else of the model's type."""
    name = class_name(settings).removesuffix("Tokenizer")
    for key, family in FAMILIES.items():
        if name in family.classes.split() or (not name and _implies(settings, family)):
            return key
    return None


def follows_its_class(settings: dict[str, Any]) -> bool:
    """Whether the class is known to win over tokenizer.json. For newer types the file does."""
    known = any(_implies(settings, family) for family in FAMILIES.values())
    return known or settings["model_type"] in (None, "llama")


def special_tokens(family: str | None, settings: dict[str, Any]) -> dict[str, str]:
    """The special token of each role that has one."""
    defaults = FAMILIES[family].special.split() if family else "-" * len(ROLES)
    tokens = {
        role: settings.get(f"{role}_token", None if default == "-" else default)
        for role, default in zip(ROLES, defaults, strict=True)
    }
    return {role: content(token) for role, token in tokens.items() if token}


def content(token: Any) -> str:
    return token["content"] if isinstance(token, dict) else token


def configure(
    tokenizer: Tokenizer, family: str | None, settings: dict[str, Any], special: dict[str, str]
) -> None:
    """Make the tokenizer split text, and surround it, as its class would."""
    prefix = settings.get("add_prefix_space")
    if family in ("bert", "mpnet"):
        _split_word_pieces(tokenizer, settings)
    elif family in BYTE_LEVEL:
        _split_bytes(tokenizer, family, bool(prefix))
    elif family:
        _split_sentence_pieces(tokenizer, family, prefix is not False, settings.get("legacy"))
    elif class_name(settings) not in ("", *PLAIN) and not family_of(settings):
        _apply_overrides(tokenizer, settings)

    if family in ("bert", "mpnet", "roberta"):
        _surround(tokenizer, special["cls"], special["sep"])
    elif family in ("t5", "xlm-roberta"):
        _surround(tokenizer, special["bos"] if family != "t5" else None, special["eos"])
    elif family == "gpt_neox" or settings.keys() & {"add_bos_token", "add_eos_token"}:
        ends = (special.get(e) if settings.get(f"add_{e}_token") else None for e in ("bos", "eos"))
        _surround(tokenizer, *ends)


def _implies(settings: dict[str, Any], family: Family) -> bool:
    return settings["model_type"] in family.model_types.split()


def _split_word_pieces(tokenizer: Tokenizer, settings: dict[str, Any]) -> None:
    tokenizer.normalizer = normalizers.BertNormalizer(
        lowercase=settings.get("do_lower_case", True),
        strip_accents=settings.get("strip_accents"),
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()


def _split_bytes(tokenizer: Tokenizer, family: str, prefix: bool) -> None:
    tokenizer.normalizer = normalizers.NFC() if family in ("gpt_neox", "qwen2") else None
    split: Any = pre_tokenizers.ByteLevel(add_prefix_space=prefix, use_regex=family != "qwen2")
    if family == "qwen2":
        words = pre_tokenizers.Split(Regex(QWEN_SPLIT), "isolated")
        split = pre_tokenizers.Sequence([words, split])
    tokenizer.pre_tokenizer, tokenizer.decoder = split, decoders.ByteLevel()


def _split_sentence_pieces(tokenizer: Tokenizer, family: str, prefix: bool, legacy: Any) -> None:
    if family == "gemma":
        tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Replace(" ", "▁"), None
    elif family == "llama":
        scheme = ("always" if legacy else "first") if prefix else "never"
        tokenizer.normalizer = None
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)
    else:
        scheme = "always" if prefix or family == "t5" else "never"
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(prepend_scheme=scheme)]
        )


def _apply_overrides(tokenizer: Tokenizer, settings: dict[str, Any]) -> None:
    """For a class outside the families, whose tokenizer.json is otherwise taken as it is."""
    if (prefix := settings.get("add_prefix_space")) is not None:
        split = tokenizer.pre_tokenizer
        parts: Any = split if isinstance(split, pre_tokenizers.Sequence) else [split]
        for part in parts:
            if isinstance(part, pre_tokenizers.ByteLevel):
                part.add_prefix_space = prefix
            elif isinstance(part, pre_tokenizers.Metaspace) and not prefix:
                part.prepend_scheme = "never"
    normalize = tokenizer.normalizer.normalize_str if tokenizer.normalizer else str
    found = {
        "do_lower_case": normalize("A").islower(),
        "strip_accents": normalize("é").isascii(),
        "keep_accents": not normalize("é").isascii(),
        "tokenize_chinese_chars": " " in normalize("山山"),
    }
    for name, value in found.items():
        if settings.get(name) is (not value):
            raise ValueError(f"{name} in tokenizer_config.json contradicts tokenizer.json")


def _surround(tokenizer: Tokenizer, first: str | None, last: str | None) -> None:
    # Under names of our own, since a template gives a meaning to some characters of a token.
    ends = {name: token for name, token in (("first", first), ("last", last)) if token}
    tokenizer.post_processor = processors.TemplateProcessing(
        single=[part for part in ("first", "$A", "last") if part == "$A" or part in ends],
        special_tokens=[
            {"id": name, "ids": [tokenizer.token_to_id(token)], "tokens": [token]}
            for name, token in ends.items()
        ],
    )

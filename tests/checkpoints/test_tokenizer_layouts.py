"""Every layout of tokenizer files gives AutoTokenizer's tokens, or is refused."""

import importlib
import io
import json
import shutil
from pathlib import Path

import pytest
import sentencepiece
import transformers
from huggingface_hub import snapshot_download
from support.models import random_matrix, write_run
from tokenizers import Tokenizer
from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES
from transformers.utils import sentencepiece_model_pb2_new

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.places import Place
from wordtrace.ingest.checkpoints.revisions import list_revisions
from wordtrace.ingest.checkpoints.speller import Speller
from wordtrace.ingest.checkpoints.tokenizer import find_tokenizer
from wordtrace.ingest.checkpoints.tokenizer_classes import FAMILIES, family_of

PYTHIA, GPT2, SMOL = "EleutherAI/pythia-14m", "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"
BERT, CASED = "google-bert/bert-base-uncased", "google-bert/bert-base-cased"
ROBERTA, XLMR, T5 = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "google-t5/t5-small"
TOKENIZER_FILES = ["*token*.json", "config.json", "vocab.*", "merges.txt", "*.model"]
SPACED = [
    "king",
    "Paris",
    "café",
    "naïve",
    "король",
    "θάλασσα",
    "ملك",
    "מלך",
    "राजा",
    "한국",
    "410",
]
UNSPACED = ["山", "语言", "中国", "ねこ", "テレビ", "ภาษา"]
TEXTS = [
    *SPACED,
    *UNSPACED,
    "The King's ÉLAN, in 1999: it isn't  x-ray!",
    "我喜欢山，也喜欢语言。",
    "They take Zyxomab daily, and zyxomab too.",
    "We saw " + " and ".join(SPACED),
]


@pytest.fixture(autouse=True)
def bundled_messages(monkeypatch):
    """sentencepiece's own message classes need a newer protobuf than dbt allows."""
    converters = importlib.import_module("transformers.convert_slow_tokenizer")
    monkeypatch.setattr(converters, "import_protobuf", lambda *_: sentencepiece_model_pb2_new)


def files_of(repo):
    return Path(snapshot_download(repo, allow_patterns=TOKENIZER_FILES))


def copy(repo, folder, without=(), model_type=None, **settings):
    """Only the tokenizer's files: the hub's cache may hold the weights beside them."""
    source = files_of(repo)
    names = {path.name for pattern in TOKENIZER_FILES for path in source.glob(pattern)}
    folder.mkdir(parents=True, exist_ok=True)
    for name in names - set(without):
        shutil.copyfile(source / name, folder / name)
    path = folder / "tokenizer_config.json"
    old = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(old | settings))
    if model_type:
        (folder / "config.json").write_text(json.dumps({"model_type": model_type}))


def assert_as_auto_tokenizer(folder, texts=TEXTS):
    text, _ = find_tokenizer([Place(folder)])
    ours, oracle = Tokenizer.from_str(text), transformers.AutoTokenizer.from_pretrained(folder)
    for sample in [*texts, *(f"a {token}" for token in oracle.all_special_tokens[:6])]:
        assert ours.encode(sample).ids == oracle.encode(sample), sample
    special = {t.content for t in ours.get_added_tokens_decoder().values() if t.special}
    assert special >= set(oracle.all_special_tokens)
    return text, oracle


@pytest.mark.parametrize("repo", [PYTHIA, GPT2, SMOL, BERT, XLMR, T5])
def test_published_tokenizers_in_several_scripts(real_hub, repo):
    text, oracle = assert_as_auto_tokenizer(files_of(repo))
    spelled = Speller(text).spell(SPACED + UNSPACED, "running-text")
    for word in SPACED + UNSPACED:
        before = "We saw" if word in SPACED else "他说：“"
        lead, whole = (
            oracle.encode(part, add_special_tokens=False)
            for part in (before, before + " " * (word in SPACED) + word)
        )
        own = whole[len(lead) :]
        assert whole[: len(lead)] == lead
        if not own or (oracle.unk_token_id in own and repo in (BERT, XLMR, T5)):
            assert word not in spelled
        else:
            assert list(spelled[word].ids) == own, word


def test_chinese_words_are_single_tokens_of_xlm_r(real_hub):
    speller = Speller(find_tokenizer([Place(files_of(XLMR))])[0])
    spelled = speller.spell(["山", "语言"], "running-text")
    assert [one.tokens for one in spelled.values()] == [("山",), ("语言",)]
    assert {"山", "中国", "the"} <= set(speller.whole_words(5000))


def added(index):
    token = {"content": "Zyxomab", "normalized": True, "special": False}
    return {"added_tokens_decoder": {str(index): token}}


OVERRIDES = [
    (BERT, {}),
    (BERT, {"do_lower_case": False}),
    (BERT, {"strip_accents": False, "tokenize_chinese_chars": False}),
    (BERT, added(30522)),
    (BERT, {"additional_special_tokens": ["Zyxomab"]}),
    (BERT, {"model_type": "electra"}),
    (BERT, {"model_type": "distilbert"}),
    (BERT, {"model_type": "mobilebert"}),
    (BERT, {"model_type": "mpnet"}),
    (CASED, {"do_lower_case": True}),
    (GPT2, {}),
    (GPT2, {"add_prefix_space": True}),
    (GPT2, {"add_bos_token": True, "pad_token": "[PAD]"}),
    (GPT2, added(50257)),
    (GPT2, {"model_type": "gpt_neox", "add_eos_token": True}),
    (GPT2, {"model_type": "qwen2"}),
    (GPT2, {"model_type": "codegen", "tokenizer_class": "CodeGenTokenizer"}),
    (SMOL, {}),
    (ROBERTA, {"add_prefix_space": True}),
    (ROBERTA, {"model_type": "bart"}),
    (T5, {}),
    (T5, added(32100)),
]


@pytest.mark.parametrize("without", [(), ("tokenizer.json",)], ids=["whole", "vocabulary"])
@pytest.mark.parametrize(("repo", "settings"), OVERRIDES, ids=str)
def test_settings_apply_in_every_layout(real_hub, tmp_path, repo, settings, without):
    copy(repo, tmp_path, without, **settings)
    assert_as_auto_tokenizer(tmp_path)


def test_xlm_r_from_its_sentencepiece_model(real_hub, tmp_path):
    copy(XLMR, tmp_path, ["tokenizer.json"])
    assert_as_auto_tokenizer(tmp_path)


def test_a_plain_class_takes_the_file_as_it_is(real_hub, tmp_path):
    copy(CASED, tmp_path, tokenizer_class="PreTrainedTokenizerFast", do_lower_case=True)
    assert_as_auto_tokenizer(tmp_path)


def test_other_classes_take_an_override_or_refuse_it(real_hub, tmp_path):
    for repo, kind, flipped in ((T5, "xglm", False), (GPT2, "cohere", True)):
        copy(repo, tmp_path / "source", model_type=kind)
        transformers.AutoTokenizer.from_pretrained(tmp_path / "source").save_pretrained(tmp_path)
        path = tmp_path / "tokenizer_config.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | {"add_prefix_space": flipped}))
        assert_as_auto_tokenizer(tmp_path, ["king", "the King's men"])
        shutil.rmtree(tmp_path / "source")
    copy(CASED, tmp_path, tokenizer_class="FunnelTokenizer", do_lower_case=True)
    with pytest.raises(WordtraceError, match=r"do_lower_case.*contradicts"):
        find_tokenizer([Place(tmp_path)])


def test_model_types_imply_the_classes_that_transformers_gives_them():
    for key, family in FAMILIES.items():
        for kind in family.model_types.split():
            assert family_of({"tokenizer_class": TOKENIZER_MAPPING_NAMES[kind]}) == key, kind


def train_sentencepiece(folder, algorithm, **options):
    words = (Path(__file__).parents[2] / "demo" / "words.txt").read_text().split()
    lines = [" ".join(words[at : at + 8]) for at in range(0, len(words), 8)] + TEXTS
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type=algorithm,
        vocab_size=700,
        hard_vocab_limit=False,
        byte_fallback=True,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    (folder / "tokenizer.model").write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())


@pytest.mark.parametrize("algorithm", ["bpe", "unigram"])
def test_a_lone_sentencepiece_model_gives_its_librarys_tokens(tmp_path, algorithm):
    oracle = train_sentencepiece(tmp_path, algorithm)
    ours = Tokenizer.from_str(find_tokenizer([Place(tmp_path)])[0])
    assert [ours.encode(text).ids for text in TEXTS] == oracle.encode(TEXTS)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("llama", {}),
        ("llama", {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}),
        ("llama", {"tokenizer_class": "LlamaTokenizer", "legacy": True, **added(700)}),
        ("llama", {"tokenizer_class": "LlamaTokenizer", "add_prefix_space": False}),
        ("mistral", {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}),
        ("gemma", {"add_bos_token": True}),
    ],
    ids=str,
)
def test_sentencepiece_models_under_transformers_classes(tmp_path, kind, settings):
    options = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    train_sentencepiece(tmp_path, "bpe", **options)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    _, oracle = assert_as_auto_tokenizer(tmp_path)
    oracle.save_pretrained(tmp_path)
    assert_as_auto_tokenizer(tmp_path)


@pytest.mark.parametrize(
    ("repo", "settings", "message"),
    [
        (BERT, {"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapanese"),
        (BERT, {"model_type": "esm"}, "esm"),
        (BERT, added(40000), "cannot have the id"),
        (GPT2, {"model_type": "deberta"}, "deberta"),
        (T5, {"tokenizer_class": "AlbertTokenizer"}, "Albert"),
    ],
)
def test_other_classes_need_a_tokenizer_json(real_hub, tmp_path, repo, settings, message):
    copy(repo, tmp_path, ["tokenizer.json"], **settings)
    with pytest.raises(WordtraceError, match=f"{message}.*`tokenizer:`"):
        find_tokenizer([Place(tmp_path)])


def test_tiktoken_is_refused_by_name(tmp_path):
    (tmp_path / "tokenizer.model").write_text("IQ== 0\nIg== 1\n")
    with pytest.raises(WordtraceError, match="tiktoken"):
        find_tokenizer([Place(tmp_path)])


def test_the_steps_of_a_repository_share_their_settings(hub, tmp_path):
    matrices = dict.fromkeys(range(3), random_matrix(2))
    hub.repos["org/suite"] = write_run(tmp_path / "run", matrices, ["a"])
    places = [revision.place for revision in list_revisions("org/suite", tmp_path)]
    find_tokenizer(places[:1])
    before = hub.counts["resolve"]
    assert find_tokenizer(places[1:2])[0] == find_tokenizer(places[2:])[0]
    assert hub.counts["resolve"] - before == 2

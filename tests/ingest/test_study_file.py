import re

import pytest
import yaml
from support.hub import Hub

from wordtrace import WordtraceError
from wordtrace.commands.presets import PRESETS, init
from wordtrace.study.loading import load_study

MODEL = "models:\n  - name: m\n    checkpoints: run\n"
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(
    f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 10)
)


def load(folder, text):
    (folder / "study.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_study(folder).settings


def test_words_that_yaml_would_convert_stay_words(tmp_path):
    words = ["null", "nan", "true", "no", "on", "010", "1e3", "~", "2020-01-01", ".inf", "1:30"]
    text = MODEL + "words:\n" + "".join(f"  - {word}\n" for word in words) + "pairs: [[no, 410]]"
    settings = load(tmp_path, text)
    assert settings.words == words
    assert settings.pairs == [("no", "410")]


def test_a_file_from_windows_and_decomposed_words_read_as_clean_ones(tmp_path):
    text = ("\ufeff" + MODEL + "words: [cafe\u0301]\nbenchmarks:\n").replace("\n", "\r\n")
    assert load(tmp_path, text).words == ["caf\u00e9"]


def test_settings_copied_from_a_page_and_aliases(tmp_path):
    text = MODEL.replace(" ", "\xa0") + "words: {a: &w [x, y], b: *w}\nsurprisal: {text: t.txt}\n"
    settings = load(tmp_path, f"```yaml\n{text}```\n")
    assert settings.words == {"a": ["x", "y"], "b": ["x", "y"]}
    assert (settings.surprisal.text, settings.surprisal.per_word) == (["t.txt"], 32)


def test_one_entry_stands_for_many_models(tmp_path):
    text = "models:\n- checkpoints: org/p-{70m,160m}-seed{1..3}\n  group: p-{70m,160m}\n"
    models = load(tmp_path, text).models
    assert [(m.name, m.checkpoints, m.group) for m in models] == [
        (f"p-{size}-seed{seed}", f"org/p-{size}-seed{seed}", f"p-{size}")
        for size in ("70m", "160m")
        for seed in (1, 2, 3)
    ]


@pytest.mark.parametrize("preset", sorted(set(PRESETS) - {"empty"}))
def test_every_preset_with_models_is_a_valid_study(tmp_path, preset):
    assert len(load_study(init(tmp_path, preset)).settings.models) in (5, 7)
    with pytest.raises(WordtraceError, match="already exists"):
        init(tmp_path, preset)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "at least one entry"),
        ("- a\n- b", "must hold settings"),
        (MODEL + "    step: final", r"line 4: `step` is not a setting here. Did you mean `steps`"),
        (MODEL + "    steps: some", r'line 4: `steps` must be all, final.*not "some"'),
        (MODEL + "    steps: [1, -2]", "line 4: `steps` must be"),
        (MODEL + "spelling: plain", "line 4: `spelling` must be 'running-text' or 'bare'"),
        (MODEL + "pairs: [a, b]", r"line 4: `pairs` must be two words"),
        (MODEL + "words: [a]\nwords: [b]", "line 5: `words` is set twice"),
        (MODEL + "words: [a, '  ']", "line 4: `words` must be a list of words"),
        (MODEL + "\tlayer: 2", "line 4: .*Indent with spaces"),
        (MODEL + "reference: n", '`reference` names "n", not one of m'),
        (MODEL + "  - {name: m, checkpoints: other}", '2 models and vectors are named "m"'),
        (MODEL + "vectors: [{name: human, path: x}]", 'uses the name "human" itself'),
        (MODEL + "vectors: [{name: v}]", "line 4: .*exactly one of `path`, `ppmi`"),
        (MODEL + "analyses: [neighbors]", "set `vocabulary`"),
        (MODEL + "senses: {a: {b: [x], c: [y]}}", "needs a model with a hidden layer"),
        ("models:\n- name: m{1..3}\n  checkpoints: run", "would all be the same"),
        ("models:\n- checkpoints: m{1..999999999}", "must stand for 1 to 1000 names"),
        ("models:\n- a/m{1..3}\n- {name: n, checkpoints: b, layer: top}", "line 3: `layer`"),
        (MODEL + "words: {path: a.csv, colum: b}", "line 4: .*Did you mean `column`"),
        (MODEL + "vocabulary: [a]", "line 4: `vocabulary` must be a number, all, a file"),
        (MODEL + "norms: [{name: words, path: a}]", 'uses the name "words" itself'),
        (MODEL + "benchmarks: [{name: b, kind: analogies, score: 3}]", "line 4: .*remove one"),
        (MODEL + "surprisal: {per_word: 3}", "line 4: `text` is missing"),
        pytest.param(ALIAS_CHAIN, "aliases", id="alias chain"),
        pytest.param("words: &w [*w]", "aliases|recursive", id="alias in itself"),
        pytest.param("words: " + "[" * 2000 + "]" * 2000, "nests too deeply", id="brackets"),
        pytest.param("models: [" + "'m{1..999}', " * 11 + "]", "over the limit", id="models"),
        ("words: [é]".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(WordtraceError, match=message):
        load(tmp_path, text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": [{"name": "m", "checkpoints": "./nowhere"}]}, "m: There is no folder"),
        ({"vectors": [{"name": "v", "path": "none.txt"}]}, 'v: There is no file "none.txt"'),
        ({"models": ["org/m"]}, "m: .*127.0.0.1"),
        ({"models": ["org/m"], "benchmarks": ["none.csv"]}, "none.csv"),
        ({"models": ["org/m"], "benchmarks": ["simlex"]}, "needs a `path`"),
        ({"models": ["org/m"], "words": None}, "tracks no words"),
        ({"modles": []}, "Did you mean `models`"),
    ],
)
def test_the_command_gives_one_message_and_no_traceback(lab, settings, message):
    with Hub() as hub:
        environment = hub.environment(lab.root)
    stderr = lab.set(words=["a"]).set(**settings).command("run", status=1, env=environment).stderr
    assert re.search(f"^Error: .*{message}", stderr, re.MULTILINE)
    assert "Traceback" not in stderr
    assert stderr.count("Error") == 1


@pytest.mark.parametrize("folder", ["/home/Ann Lee/runs/", "/mnt/", "C:\\Users\\Ann Lee\\"])
def test_the_published_study_file_names_no_folder_of_this_machine(lab, folder):
    models = [{"checkpoints": f"{folder}first"}, {"checkpoints": f"{lab.root}/runs/second"}]
    study = load_study(lab.set(models=models, words=["and/or"]).root)
    expected = {"models": [{"checkpoints": "…/first"}, {"checkpoints": "runs/second"}]}
    assert yaml.safe_load(study.shareable(study.text)) == expected | {"words": ["and/or"]}

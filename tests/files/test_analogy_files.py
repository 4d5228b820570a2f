import pytest

from wordtrace.errors import WordtraceError
from wordtrace.ingest.files.benchmarks import read_benchmark


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_published_google_questions(shared_data):
    questions = read_benchmark(shared_data / "benchmarks" / "questions-words.txt").questions
    assert len(questions) == 19_544
    assert len({question.section for question in questions}) == 14
    assert questions[0] == ("capital-common-countries", "Athens", "Greece", "Baghdad", ("Iraq",))


def test_published_bats_questions(shared_data):
    questions = read_benchmark(shared_data / "benchmarks" / "BATS-E10-male-female.txt").questions
    assert len(set(questions)) == len(questions) == 50 * 49
    assert questions[0] == ("BATS-E10-male-female", "actor", "actress", "batman", ("batwoman",))


@pytest.mark.parametrize(
    "text",
    [
        ": one\nup down in out\n: two\ngo went see saw\n",
        "\ufeff# made up\r\n:one \r\n\r\n up  down\tin out \r\n: two\r\ngo went see saw",
        ": one;;;\nup;down;in;out\n;;;\n: two;;;\ngo;went;see;saw\n",
    ],
)
def test_google_layout(tmp_path, text):
    assert read_benchmark(write(tmp_path / "q.txt", text)).questions == [
        ("one", "up", "down", "in", ("out",)),
        ("two", "go", "went", "see", ("saw",)),
    ]


def test_bats_takes_ordered_pairs_of_distinct_lines(tmp_path):
    path = write(tmp_path / "sides.txt", "left\tright/starboard\nup\tdown\nup\tdown\n")
    assert read_benchmark(path).questions == [
        ("sides", "left", "right", "up", ("down",)),
        ("sides", "up", "down", "left", ("right", "starboard")),
    ]


@pytest.mark.parametrize(
    ("text", "count"),
    [("up\tdown\nin\tout\n", 2), ("word1,word2\nup,down\nin,out\n", 2), ("up down in out\n", 1)],
)
def test_unclear_files_need_the_kind(tmp_path, text, count):
    path = write(tmp_path / "words.txt", text)
    with pytest.raises(WordtraceError, match=r"`kind: analogies`.*`pairs:`"):
        read_benchmark(path)
    assert len(read_benchmark(path, kind="analogies").questions) == count


def test_folder(tmp_path):
    write(tmp_path / "1_forms" / "I01 [noun - plural].txt", "cat\tcats\nox\toxen\n")
    write(tmp_path / "2_senses" / "L10 [antonyms].txt", "up\tdown\nin\tout\non\toff\n")
    for other in ("README.txt", "metadata.json", "._I01.txt"):
        write(tmp_path / other, "not questions at all")
    sections = [question.section for question in read_benchmark(tmp_path).questions]
    assert sections == ["I01 [noun - plural]"] * 2 + ["L10 [antonyms]"] * 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (": one\nup down in\ngo went see saw\n", "line 2: .* is not 4 words"),
        ("up\nin\tout/off\non\toff\n", "line 1: .* is not 2 words"),
        (": one\n", "no analogy questions"),
        ("".join(f"a{n}\tb/c\n" for n in range(1500)), "over the limit"),
    ],
    ids=["google", "bats", "empty", "limit"],
)
def test_bad_files(tmp_path, text, message):
    with pytest.raises(WordtraceError, match=message):
        read_benchmark(write(tmp_path / "q.txt", text))


def test_published_msr_questions(shared_data):
    path = shared_data / "benchmarks" / "msr-analogies.txt"
    rows = [line.split() for line in path.read_text().splitlines()]
    assert len(rows) == 8_000
    assert read_benchmark(path).questions == [(*row[:4], (row[4],)) for row in rows]


def test_sections_in_the_last_column(tmp_path):
    path = write(tmp_path / "q.txt", "up down in out sides\nin out on off sides\n")
    assert read_benchmark(path).questions[1] == ("sides", "in", "out", "on", ("off",))


def test_numbered_questions_are_not_rated_pairs(shared_data):
    path = shared_data / "benchmarks" / "vecto-sat.csv"
    with pytest.raises(WordtraceError, match=r"no ratings.*wrong choices.*`kind: analogies`"):
        read_benchmark(path)
    questions = read_benchmark(path, kind="analogies").questions
    assert (len(questions), questions[0]) == (5_610, ("0", "lull", "trust", "balk", ("fortitude",)))

import functools
import http.server
import shutil
import threading

import demo_corpus
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.data import published
from sst.data.corpus import DEMO
from sst.data.reading import read_corpus, read_eval_set
from sst.data.sampling import balanced_sample, batch_indices
from sst.errors import UserError
from sst.models.codec import Codec


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEMO, tmp_path / "corpus")


def test_the_shipped_demo_is_what_its_templates_give_and_holds_out_its_test_set(tmp_path):
    demo_corpus.write(tmp_path)
    corpus = read_corpus(DEMO)
    assert read_corpus(tmp_path) == corpus
    assert not {*corpus.test.texts, *corpus.references} & {*corpus.train.texts, *corpus.dev.texts}


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.rstrip(),
        lambda data: data.replace(b"\n", b" \n\n"),
        lambda data: data.replace(b" ", b"\xc2\xa0 "),
    ],
)
def test_how_files_were_saved_changes_nothing(folder, resave):
    for path in folder.iterdir():
        path.write_bytes(resave(path.read_bytes()))
    assert read_corpus(folder).digest() == read_corpus(DEMO).digest()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("sentiment.train.0", None, r"sentiment.train.0: No such file"),
        ("reference.1", None, r"reference.1: No such file"),
        ("sentiment.dev.1", b" \n\n", "sentiment.dev.1 has no sentences"),
        ("sentiment.dev.1", b"fine\ncaf\xe9\n", "line 2: not UTF-8"),
        ("sentiment.dev.1", "good".encode("utf-16-le"), "not UTF-8"),
        ("sentiment.dev.1", b"a " * 600, "line 1: 1199 bytes, over the limit"),
        ("reference.0", b"a\tb\nno tab\n", "line 2: expected a sentence, one tab"),
    ],
)
def test_a_bad_file_is_named(folder, name, content, message):
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_corpus(folder)


def test_references_that_a_spreadsheet_quoted_lose_their_quotes(folder):
    (folder / "reference.0").write_text('"a ""bad"" day"\t"a good day"\n"so bad"\tso good\n')
    test = read_eval_set(folder)
    assert (test.sources[:2], test.references[0][:2]) == (['a "bad" day', '"so bad"'], ["a good day", "so good"])


def test_amazons_sources_are_paired_with_their_own_references(real_data):
    test = read_eval_set(real_data / "amazon")
    first = (real_data / "amazon/reference.0").read_text().splitlines()[0]
    assert [test.sources[0], test.references[0][0]] == [" ".join(side.split()) for side in first.split("\t")]
    assert test.targets == [1] * 500 + [0] * 500


@given(st.integers(1, 40), st.integers(1, 9), st.integers(0, 5))
def test_every_epoch_holds_each_sentence_once(count, size, seed):
    seen = [index for step in range(2 * count) for index in batch_indices(count, size, seed, step)]
    assert sorted(seen[:count]) == sorted(seen[count : 2 * count]) == list(range(count))


def test_a_sample_is_balanced_as_far_as_it_can_be():
    labels = [0] * 5 + [1] * 50
    assert [sum(labels[row] for row in balanced_sample(labels, size)) for size in (8, 20, 99)] == [4, 15, 50]


@given(st.lists(st.text(min_size=1, max_size=6) | st.sampled_from(["<mask>", "</s>", "<pos>"]), max_size=6))
def test_any_text_survives_the_codec_and_stays_text(models, words):
    codec, text = Codec.load(models["bart"]), " ".join(" ".join(words).split())
    assert codec.text(codec.tokens(text)) == text
    assert codec.tokens(text, [True] * len(text.split())) == [codec.mask] * len(text.split())


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    served = shutil.copytree(DEMO, tmp_path / "served/yelp")
    monkeypatch.setitem(
        published.CORPORA, "yelp", {p.name: published.blob_id(p.read_bytes()) for p in served.iterdir()}
    )
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield served, f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_is_checked_and_continues_where_it_failed(mirror, tmp_path):
    served, address = mirror
    target, last = tmp_path / "data/yelp", served / list(published.CORPORA["yelp"])[-1]
    content = last.read_bytes()
    last.write_bytes(content[:-1])
    with pytest.raises(UserError, match="pinned checksum"):
        published.download("yelp", target, address)
    last.unlink()
    with pytest.raises(UserError, match="404"):
        published.download("yelp", target, address)
    last.write_bytes(content)
    assert published.download("yelp", target, address) == [last.name]
    assert read_corpus(target) == read_corpus(DEMO)
    assert published.origin(target) == "the set of Li et al. 2018"


def test_a_download_never_mixes_with_the_users_own_files(mirror, tmp_path):
    target = shutil.copytree(DEMO, tmp_path / "data/yelp")
    (target / "sentiment.train.0").write_text("mine\n")
    (target / "sentiment.dev.0").unlink()
    assert published.download("yelp", target, mirror[1]) == []
    assert (target / "sentiment.train.0").read_text() == "mine\n"
    assert "stand-in" in published.origin(target)


def test_the_pinned_checksums_are_those_of_the_real_files(real_data):
    for name, blobs in list(published.CORPORA.items())[:2]:
        for file in ("reference.0", "reference.1", "sentiment.dev.0", "sentiment.dev.1"):
            assert published.blob_id((real_data / name / file).read_bytes()) == blobs[file]

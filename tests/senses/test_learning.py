from importlib.resources import files

import numpy as np
import pytest
import spacy
from scipy.optimize import approx_fprime
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_deepnl import InputError, WordVectors, evaluate, train, train_vectors
from spacy_deepnl.vectors.families import find_heads
from spacy_deepnl.vectors.paragraphs import LONGEST_PARAGRAPH, cut_paragraphs
from spacy_deepnl.vectors.teaching import logistic_loss


def tells_banks_apart(nlp):
    texts = "loan bank cash", "credit bank money", "river bank boat"
    a, b, c = (nlp(text)[1]._.sense for text in texts)
    return a == b != c


def test_the_papers_vector_joins_the_word_to_d_times_the_paragraphs_sum(corpus, quick):
    nlp = train_vectors(corpus, network="paragraph", **{**quick, "epochs": 4})
    losses = nlp.meta["sense_training"]["losses"]
    assert losses[-1] < 0.9 * losses[0]
    encoder = nlp.get_pipe("senses").tables.encoder
    assert abs(encoder.mixing - np.eye(12)).max() > 0.1

    paragraph = ["river", "bank", *["the"] * 30, "boat"]
    words = encoder.word_vectors(paragraph)
    halves = words[1], encoder.mixing @ words.sum(axis=0)
    expected = [
        share**0.5 * half / np.linalg.norm(half)
        for share, half in zip((0.7, 0.3), halves, strict=True)
    ]
    doc = nlp(" ".join(paragraph) + "\n\ncash")
    np.testing.assert_allclose(doc[1]._.sense_vector, np.hstack(expected), atol=1e-5)


def test_paragraphs_end_at_records_and_at_a_length():
    rows = np.array([3, -1, 4, -2, -1, -2, *[5] * (LONGEST_PARAGRAPH + 9)], "i")
    text, ends = cut_paragraphs(rows, np.array([0, 2, len(rows) - 1], "i"))
    assert text.tolist() == rows[rows >= 0].tolist()
    assert ends.tolist() == [[2, 2], [LONGEST_PARAGRAPH + 1, 2], [len(text), 3]]


def test_one_thread_repeats_itself_from_a_generator(corpus, quick, nlp):
    again = train_vectors(iter(corpus.read_text().splitlines()), **quick)
    assert again.get_pipe("senses").model.to_bytes() == (
        nlp.get_pipe("senses").model.to_bytes()
    )


def test_families_need_a_common_ending_and_similar_vectors():
    stems = [f"{a}{b}x" for a in "abcde" for b in "fghij"]
    words = [*stems, *(f"{s}en" for s in stems), "iran", "iraq", "new", "newen"]
    units = np.eye(28, dtype="f")[[*range(25), *range(25), 25, 25, 26, 27]]
    counts = np.ones(len(words), "int64")
    counts[25] = 2
    heads = [25, *range(1, 25)] * 2 + [50, 51, 52, 53]
    assert find_heads(words, units, counts).tolist() == heads


def test_an_ending_that_is_often_chance_needs_closer_vectors():
    """As "bus" is to "busy", and "cloud" to "cloudy" and "clouds"."""
    stems = [f"{a}{b}x" for a in "abcdefgh" for b in "ijklmnop"]
    own, other, third = np.split(np.eye(192, dtype="f"), 3)
    cosines = np.array([0.8] * 22 + [0.3] * 2 + [0] * 40, "f")[:, None]
    ending_y = cosines * own + np.sqrt(1 - cosines**2) * other
    units = np.vstack([own, ending_y, 0.3 * own + 0.91**0.5 * third])
    words = [stem + ending for ending in ("", "y", "s") for stem in stems]
    heads = find_heads(words, units, np.ones(192, "int64")).reshape(3, 64)
    assert (heads == np.arange(64)).sum(axis=1).tolist() == [64, 22, 64]


def test_a_form_finds_its_head_through_another_form():
    stems = [f"{a}{b}x" for a in "abcde" for b in "fghij"]
    words = [s + ending for ending in ("", "a") for s in stems[1:]]
    words += [s.upper() + ending for ending in ("a", "b") for s in stems]
    words += [stems[0] + ending for ending in ("", "a", "b")]
    units = np.eye(50, dtype="f")[[*range(24)] * 2 + [*range(24, 49)] * 2 + [49] * 3]
    heads = find_heads(words, units, np.ones(len(words), "int64"))
    assert heads[-3:].tolist() == [len(words) - 3] * 3


def test_the_gradient_of_teaching_by_finite_differences():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(9, 4)), np.arange(9) % 3, 2 * rng.random(9)
    weights = rng.normal(size=12)
    expected = approx_fprime(weights, lambda w: logistic_loss(w, *data)[0])
    np.testing.assert_allclose(logistic_loss(weights, *data)[1], expected, atol=1e-5)


@pytest.fixture(scope="module")
def base(corpus, quick):
    train_vectors(corpus, corpus.with_name("base"), **{**quick, "method": "skipgram"})
    return corpus.with_name("base")


@pytest.mark.parametrize(
    "options", [{"epochs": 0}, {}, {"network": "paragraph"}], ids=str
)
def test_starting_vectors_and_the_bases_own_are_kept(corpus, quick, base, options):
    nlp = train_vectors(corpus, base=base, vectors=base, **{**quick, **options})
    assert tells_banks_apart(nlp)
    assert np.array_equal(nlp.vocab.vectors.data, spacy.load(base).vocab.vectors.data)


def test_words_that_share_a_row_keep_their_own_senses(corpus, base, lessons):
    start = spacy.load(base)
    vectors: Vectors = start.vocab.vectors
    vectors.add(start.vocab.strings.add("kerb"), row=vectors.find(key="bank"))
    nlp = train_vectors(corpus, method="senses", vectors=start, epochs=0)
    nlp.get_pipe("senses").add_senses("bank", lessons)
    assert [t._.sense for t in nlp("river bank kerb")] == ["river#1", "land", None]


def test_case_can_be_kept(corpus, quick):
    texts = corpus.read_text().splitlines()
    texts = [t.replace("bank", "Bank") if i % 4 else t for i, t in enumerate(texts)]
    nlp = train_vectors(texts, keep_case=True, **quick)
    assert [t._.sense for t in nlp("Bank bank BANK")] == ["Bank#1", "bank#1", "bank#1"]


def test_a_vector_file_lists_the_senses(corpus, quick, tmp_path):
    nlp = train_vectors(corpus, tmp_path / "senses.vec", **quick)
    token = nlp("river bank boat")[1]
    table = WordVectors(tmp_path / "senses.vec")
    assert table.neighbours(token._.sense_vector, 1)[0]["word"] == token._.sense


def test_a_corpus_with_no_frequent_word_still_gives_vectors(quick, caplog):
    nlp = train_vectors(["river bank boat"] * 5, **quick)
    assert "--sense-min-count" in caplog.text
    assert nlp("river bank")._.sense_vectors.all()
    assert nlp.get_pipe("senses").words == []


def test_taught_senses_are_not_trained_over(corpus, quick, nlp, lessons, tmp_path):
    nlp.get_pipe("senses").add_senses("bank", lessons)
    nlp.to_disk(tmp_path)
    with pytest.raises(InputError, match="would be lost"):
        train_vectors(corpus, base=tmp_path, **quick)
    train_vectors(corpus, corpus.with_name("listed.vec"), base=tmp_path, **quick)
    assert "bank#1" in corpus.with_name("listed.vec").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": "cnn"}, "expected skipgram or paragraph"),
        ({"senses": 0}, "--senses 0"),
        ({"sense_min_count": 1.5}, "--sense-min-count 1.5"),
        ({"epochs": 0}, "needs --vectors"),
        ({"dims": 3}, "the option 'dims'"),
        ({"method": "cbow", "senses": 2}, "need --method senses"),
    ],
)
def test_bad_options_stop_before_reading(quick, options, message):
    with pytest.raises(InputError, match=message):
        train_vectors("absent.txt", **{**quick, **options})


def test_vectors_of_another_language_are_refused(corpus, vectors_file):
    with pytest.raises(InputError, match="no word of the corpus"):
        train_vectors(corpus, method="senses", vectors=vectors_file, epochs=0)


def test_the_ready_config(corpus, lessons):
    section = "initialize.components.senses"
    overrides = {
        "paths.corpus": str(corpus),
        f"{section}.options.epochs": 30,
        f"{section}.options.dim": 12,
        f"{section}.examples": {"bank": lessons},
    }
    path = files("spacy_deepnl.components") / "senses" / "config.cfg"
    config = spacy.util.load_config(path, overrides)
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    nlp.initialize()
    assert nlp("water bank fish")[1]._.sense == "land"


def test_it_learns_from_the_training_texts_beside_another_component(corpus, quick):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_tagger")
    nlp.add_pipe("deepnl_senses", "senses")
    options = {key: value for key, value in quick.items() if key != "method"}
    nlp.config["initialize"]["components"]["senses"] = {"options": options}
    examples = [
        Example.from_dict(nlp.make_doc(text), {"tags": ["NN"] * 9})
        for text in corpus.read_text().splitlines()[:800]
    ]
    optimizer = nlp.initialize(lambda: examples)
    assert list(nlp.update(examples[:4], sgd=optimizer)) == ["deepnl_tagger"]
    assert nlp.evaluate(examples[:4])["tag_acc"] == 1
    assert tells_banks_apart(nlp)


def test_it_survives_as_the_base_of_a_tagger(saved, train_file):
    nlp = train("tag", train_file, base=saved, overrides={"training.max_steps": 2})
    assert tells_banks_apart(nlp)
    assert {row["task"] for row in evaluate(nlp, train_file)} == {"tag"}


def test_uses_with_no_context_make_no_sense(corpus, quick):
    texts = [*corpus.read_text().splitlines(), *["guitar", "Heading"] * 300]
    pipe = train_vectors(texts, **quick).get_pipe("senses")
    assert [len(pipe.senses(word)) for word in ("guitar", "heading")] == [1, 1]


def test_only_the_commonest_stop_words_get_no_senses(corpus, quick):
    texts = [*corpus.read_text().splitlines(), *["soil mine spade"] * 20]
    pipe = train_vectors(texts, sense_min_count=20, **quick).get_pipe("senses")
    assert "mine" in pipe.words
    assert "the" not in pipe.words
    assert "mine" not in pipe.senses("soil", k=50)[0]["words"]


def test_forms_can_be_left_apart(tmp_path):
    stems = [f"{a}{b}x" for a in "abcde" for b in "fghij"]
    words = [*stems, *(f"{stem}en" for stem in stems)]
    table = np.hstack([np.eye(50), np.tile(np.eye(25), (2, 1))])
    lines = (" ".join(map(str, [w, *row])) for w, row in zip(words, table, strict=True))
    (tmp_path / "start.vec").write_text("\n".join(lines))

    def cosine(**options):
        options |= {"method": "senses", "vectors": tmp_path / "start.vec", "epochs": 0}
        nlp = train_vectors([" ".join(words)], **options)
        return nlp("afx")[0]._.sense_vector @ nlp("afxen")[0]._.sense_vector / 0.7

    assert cosine(pool_forms=False) < 0.5 < 0.9 < cosine()

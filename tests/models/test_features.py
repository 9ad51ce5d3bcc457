import numpy
import pytest
import spacy
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vectors import Vectors

from spacy_deepnl import DocFeature, TextFeature


def builtin(kind, **settings):
    return {"@misc": f"spacy_deepnl.{kind}Feature.v1", **settings}


@pytest.fixture
def learn(fit, tmp_path):
    """Train a tagger that has one feature, on "word/TAG" texts, and reload it."""

    def learn(feature, texts, *, data=None, nlp=None):
        nlp = nlp or spacy.blank("en")
        model = {"tok2vec": {"features": {"only": feature}}}
        tagger = nlp.add_pipe("deepnl_tagger", config={"model": model})
        examples = []
        for text in texts:
            words, tags = zip(*(pair.split("/") for pair in text.split()), strict=True)
            gold = Doc(nlp.vocab, words=list(words), tags=list(tags))
            examples.append(Example(Doc(nlp.vocab, words=list(words)), gold))
        tagger.initialize(lambda: examples, features=data and {"only": data})
        fit(nlp, examples * 4, initialize=False, steps=60)
        nlp.to_disk(tmp_path)
        return spacy.load(tmp_path)

    return learn


def tags(nlp, *texts):
    return " ".join(t.tag_ for text in texts for t in nlp(Doc(nlp.vocab, text.split())))


@pytest.mark.parametrize(
    ("feature", "train", "test"),
    [
        (builtin("Word"), ["r2d2/A", "cat/B"], ["R9D9", "CAT"]),
        (builtin("Word", exact=True), ["us/A", "US/B"], ["us", "US"]),
        (builtin("Capitalisation"), ["Rome/A", "NATO/B"], ["Écija", "ÖBB"]),
        (builtin("Shape", runs=[1]), ["12-3/A", "a.b/B"], ["4-567", "xy.z"]),
        (builtin("Prefix", lengths=[2]), ["undo/A", "redo/B"], ["Untie", "retie"]),
        (builtin("Suffix", lengths=[2]), ["sadly/A", "sadder/B"], ["MADLY", "madder"]),
        (builtin("Attribute", attr="like_num"), ["ten/A", "tan/B"], ["7", "sun"]),
    ],
)
def test_a_feature_carries_over_to_new_words(learn, feature, train, test):
    assert tags(learn(feature, train), *test) == "A B"


def test_an_extension_is_read_at_each_place(learn, request):
    Token.set_extension("is_third", getter=lambda token: token.i == 2)
    request.addfinalizer(lambda: Token.remove_extension("is_third"))
    nlp = learn(builtin("Attribute", attr="_.is_third"), ["a/N a/N a/Y a/N"])
    assert tags(nlp, "b b b b") == "N N Y N"


def test_a_gazetteer_matches_whole_names_however_they_are_written(learn):
    names = {
        "LOC": ["New York", "São Paulo", "Baden-Baden", "北京大学"],
        "PER": ["Ada"],
    }
    train = ["New/B York/E is/O new/O", "Ada/P saw/O York/O", "in/O New/B York/E"]
    nlp = learn(builtin("Gazetteer"), train, data=names)
    assert tags(nlp, "in SAO PAULO", "in 北京 大学") == "O B E O B E"
    assert tags(nlp, "in Sao Tome", "A da saw") == "O O O O O O"
    assert tags(nlp, "ada saw Paulo") == "P O O"


@pytest.fixture
def table():
    data = numpy.float32([[1, 0], [0.9, 0.1], [0, 1], [0.1, 0.9]])
    return Vectors(data=data, keys=["cat", "dog", "red", "blue"])


def test_given_vectors_stay_in_the_component(learn, table):
    nlp = learn(builtin("Vector"), ["cat/N", "red/A", "zzz/X"], data=table)
    assert tags(nlp, "dog", "Blue", "unheard") == "N A X"
    assert nlp.vocab.vectors.size == 0


@pytest.mark.parametrize("key", ["UNESCO", "Unesco", "unesco"])
def test_a_word_in_capitals_finds_its_vector_in_any_case(learn, table, key):
    table.add(key, row=table.find(key="cat"))
    nlp = learn(builtin("Vector"), ["cat/N", "red/A", "zzz/X"], data=table)
    assert tags(nlp, "UNESCO") == "N"


def test_the_vocabs_vectors_must_stay_the_same(learn, table):
    nlp = spacy.blank("en")
    nlp.vocab.vectors = table
    nlp = learn(builtin("Vector"), ["cat/N", "red/A"], nlp=nlp)
    assert tags(nlp, "dog", "blue") == "N A"
    nlp.vocab.vectors = Vectors(data=table.data[::-1].copy(), keys=list(table.keys()))
    with pytest.raises(ValueError, match="Use the same vectors"):
        nlp("cat")


def test_floret_vectors(learn):
    data = numpy.random.default_rng(0).normal(size=(5000, 300)).astype("f")
    table = Vectors(data=data, mode="floret", minn=3, maxn=3, hash_count=1)
    nlp = learn(builtin("Vector"), ["walking/V", "nationality/N"], data=table)
    assert tags(nlp, "walking", "nationality", "walkings", "rationality") == "V N V N"


@pytest.mark.parametrize("kind", ["Vector", "Gazetteer"])
def test_a_feature_without_its_data_says_how_to_give_it(learn, kind):
    with pytest.raises(ValueError, match=r"'only'.*reader spacy_deepnl\."):
        learn(builtin(kind), ["a/A"])


def test_a_failing_feature_leaves_the_cache_sound(learn):
    @spacy.registry.misc("test.fragile")
    def fragile():
        return TextFeature(lambda text: 1 / int(text) > 0)

    nlp = learn({"@misc": "test.fragile"}, ["1/P", "-1/N"])
    with pytest.raises(ZeroDivisionError):
        tags(nlp, "5 -5 0")
    assert tags(nlp, "5", "-5") == "P N"


def test_a_doc_feature_must_cover_the_doc(learn):
    @spacy.registry.misc("test.short")
    def short():
        return DocFeature(lambda doc: [1])

    with pytest.raises(ValueError, match="1 values for 2 tokens"):
        learn({"@misc": "test.short"}, ["a/A b/B"])

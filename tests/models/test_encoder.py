import numpy
import pytest
import spacy
from numpy.testing import assert_allclose
from spacy.training import Example
from spacy.vectors import Vectors
from thinc.api import SGD, fix_random_seed

from spacy_deepnl.kernels import Words
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.pipeline.labeller import Scored

FEATURES = {
    "suffix": {"@misc": "spacy_deepnl.SuffixFeature.v1", "lengths": [1, 2]},
    "space": {"@misc": "spacy_deepnl.AttributeFeature.v1", "attr": "SPACY"},
    "vectors": {"@misc": "spacy_deepnl.VectorFeature.v1"},
}


@pytest.fixture(params=["relu", "hard_tanh"])
def problem(request):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.vocab.vectors = Vectors(data=numpy.eye(2, dtype="f"), keys=["ada", "left"])
    sizes = {"width": 6, "embedding_width": 4, "activation": request.param}
    config = {"model": {"tok2vec": {"features": FEATURES, **sizes}}}
    ner = nlp.add_pipe("deepnl_ner", config=config)
    gold = {"entities": ["U-PER", "O", "O", "B-LOC", "L-LOC", None] * 16}
    examples = [Example.from_dict(nlp.make_doc("Ada left\nLa Paz. " * 16), gold)]
    nlp.initialize(lambda: examples)
    nlp.update(examples, sgd=SGD(0.5, grad_clip=1.0))
    return ner, examples, Words([examples[0].predicted])


def test_every_gradient_matches_finite_differences(
    problem, finite_differences, monkeypatch
):
    monkeypatch.setattr("spacy_deepnl.models.encoder.SENTENCE_BATCHES", 0)
    ner, examples, words = problem

    def loss():
        return ner.get_loss(examples, Scored(words, ner.model.predict(words)))[0]

    (table,) = [table_of(node) for node in ner.model.walk() if node.shims]
    arrays = [table.weights[1 : len(table.index)]] + [
        node.get_param(name) for node in ner.model.walk() for name in node.param_names
    ]
    expected = [finite_differences(loss, array, 1e-3) for array in arrays]
    ner.finish_update(SGD(0.0))  # drops the gradients that `get_loss` has gathered
    before = [array.copy() for array in arrays]
    scores, backprop = ner.model.begin_update(words)
    backprop(ner.get_loss(examples, Scored(words, scores))[1])
    ner.finish_update(SGD(1.0, grad_clip=0.0))
    for old, new, gradient in zip(before, arrays, expected, strict=True):
        assert gradient.any()
        assert_allclose(old - new, gradient, atol=0.01 * abs(gradient).max())


def test_the_cache_gives_the_scores_of_the_thinc_layers(problem):
    ner, _, _ = problem
    nlp = spacy.blank("en", vocab=ner.vocab)
    words = Words(
        [nlp(text) for text in ("La Ada, left ADA . " * 20, "", "left\n\nnew")]
    )
    expected = ner.model.predict(words)
    scores = ner.decoder().score(words, 1)[:, : expected.shape[1]]
    assert_allclose(scores, expected, atol=2e-3)

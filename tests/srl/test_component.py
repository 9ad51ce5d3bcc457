import pickle
import random
import tracemalloc

import numpy
import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_deepnl import Frame, InputError
from spacy_deepnl.corpus.examples import make_example
from spacy_deepnl.corpus.gold import read_gold
from spacy_deepnl.kernels import Words
from spacy_deepnl.models.embedding import table_of
from spacy_deepnl.models.pairs import Tree, with_mistakes
from spacy_deepnl.models.roles import layers_of
from spacy_deepnl.pipeline import role_decoder

TEXT = "The old man saw Ada today. Kurt ran and chased the dog. A child gave up."
FRAMES = [
    ("saw", [("ARG0", "The old man"), ("ARG1", "Ada"), ("ARGM-TMP", "today")]),
    ("ran", [("ARG0", "Kurt")]),
    ("chased", [("ARG0", "Kurt"), ("ARG1", "the dog")]),
    ("gave up", [("ARG0", "A child")]),
]


def noise(count, seed=0):
    words = [*TEXT.replace(".", "").split(), "\n", "Zoë", "7"]
    return random.Random(seed).choices(words, k=count)


def test_frames_from_raw_text(labeller, shown):
    assert shown(labeller(TEXT)) == FRAMES


def test_batches_threads_and_workers_change_nothing(labeller, roles_folder, shown):
    texts = [TEXT, "", " \n ", "the dog.", " ".join([TEXT] * 80)]
    expected = [FRAMES, [], [], [], FRAMES * 80]
    threaded = spacy.load(roles_folder, config={"components.srl.threads": 2})
    assert list(map(shown, labeller.pipe(texts))) == expected
    assert list(map(shown, threaded.pipe(texts))) == expected
    assert list(map(shown, labeller.pipe(texts, n_process=2, batch_size=2))) == expected


def test_workers_return_frames_that_were_merged_after(roles_folder, shown):
    nlp = spacy.load(roles_folder)
    ruler = nlp.add_pipe("entity_ruler")
    ruler.add_patterns([{"label": "PER", "pattern": "The old man"}])
    nlp.add_pipe("merge_entities")
    for doc in nlp.pipe([TEXT] * 2, n_process=2):
        assert doc[0].text == "The old man"
        assert shown(doc) == FRAMES


def test_saving_pickling_and_memory_zones(labeller, shown):
    with labeller.memory_zone():
        data = DocBin(docs=[labeller(TEXT)]).to_bytes()
    assert shown(*DocBin().from_bytes(data).get_docs(labeller.vocab)) == FRAMES
    assert shown(pickle.loads(pickle.dumps(labeller))(TEXT)) == FRAMES


def test_white_space_is_passed_over(labeller, shown):
    doc = labeller("\nThe old\nman  saw Ada\ntoday.")
    assert shown(doc) == [
        ("saw", [("ARG0", "The old\nman"), ("ARG1", "Ada"), ("ARGM-TMP", "today")])
    ]


def test_predicates_that_are_given_are_kept(labeller, shown):
    doc = labeller.make_doc(TEXT)
    doc._.frames = [Frame(doc[10:11], []), Frame(doc[1:3], [])]
    first, second = shown(labeller(doc))
    assert first[0] == "old man"
    assert second == FRAMES[2]


@pytest.mark.parametrize("threshold", [0.0, 0.4, 1.0])
def test_a_frames_spans_never_overlap_or_leave_its_sentence(roles_folder, threshold):
    nlp = spacy.load(roles_folder, config={"components.srl.threshold": threshold})
    doc = nlp(Doc(nlp.vocab, words=noise(2000)))
    sentence = numpy.cumsum([token.is_sent_start for token in doc])
    assert len(doc._.frames) > 100
    assert len(doc.spans["frames"]) == sum(1 + len(f.arguments) for f in doc._.frames)
    for predicate, arguments in doc._.frames:
        tokens = [token.i for span in (predicate, *arguments) for token in span]
        assert len(set(tokens)) == len(tokens)
        assert len(set(sentence[tokens])) == 1


def test_a_long_text_without_punctuation_takes_linear_work_and_memory(
    labeller, monkeypatch
):
    pairs = []
    make_pairs = role_decoder.make_pairs

    def counting(*arguments):
        made = make_pairs(*arguments)
        pairs.append(len(made.keys))
        return made

    def cost(length):
        """In one sentence, whose tree is as deep as it is long."""
        pairs.clear()
        words = [*noise(49), "saw"] * (length // 50)
        words = [word if word in ("saw", "Ada") else "the" for word in words]
        doc = Doc(labeller.vocab, words=words)
        heads = numpy.minimum(numpy.arange(length), 1) * -1
        labels = numpy.full(length, labeller.vocab.strings["NP"], "uint64")
        doc.from_array(["HEAD", "DEP"], numpy.c_[heads.view("uint64"), labels])
        tracemalloc.start()
        labeller.get_pipe("srl")(doc)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(doc._.frames) >= length // 50
        return numpy.array([sum(pairs), peak])

    monkeypatch.setattr(role_decoder, "make_pairs", counting)
    labeller(TEXT)
    assert (cost(100_000) < 11 * cost(10_000)).all()


def test_it_works_beside_its_parser_and_is_refused_without(labeller, shown):
    nlp = spacy.blank("en")
    nlp.add_pipe("srl", source=labeller)
    with pytest.raises(InputError, match=r"reads a dependency parse.*has none"):
        nlp(TEXT)
    parsed = Doc(nlp.vocab, ["Ada", "ran"], heads=[1, 1], deps=["nsubj", "ROOT"])
    with pytest.raises(InputError, match=r"trained on trees with.*NP.*has nsubj"):
        nlp(parsed)
    nlp.add_pipe("parser", source=labeller, before="srl")
    assert shown(nlp(TEXT)) == FRAMES


def test_its_own_parser_replaces_another_parsers_trees(labeller, shown):
    nlp = spacy.blank("en")
    nlp.add_pipe("parser", "role_parser", source=labeller)
    nlp.add_pipe("srl", source=labeller)
    words = ["Ada", "saw", "the", "dog", "today", "."]
    deps = ["nsubj", "ROOT", "det", "dobj", "npadvmod", "punct"]
    doc = nlp(Doc(nlp.vocab, words, heads=[1, 1, 3, 1, 1, 1], deps=deps))
    assert shown(doc) == [
        ("saw", [("ARG0", "Ada"), ("ARG1", "the dog"), ("ARGM-TMP", "today")])
    ]


def test_training_without_the_parse_that_it_reads_is_explained(role_files):
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_srl")
    with pytest.raises(InputError, match="is not trained"):
        nlp(TEXT)
    examples = [make_example(doc, nlp) for doc in read_gold(role_files["dev"], nlp)]
    nlp.initialize(lambda: examples)
    with pytest.raises(InputError, match="annotating_components"):
        nlp.update(examples)


def test_another_encoder_key_and_tokenisation(role_files, fit, shown):
    nlp = spacy.blank("en")
    encoder = {
        "@architectures": "spacy.HashEmbedCNN.v2",
        "width": 32,
        "depth": 1,
        "embed_size": 200,
        "window_size": 1,
        "maxout_pieces": 2,
        "subword_features": False,
        "pretrained_vectors": None,
    }
    config = {"spans_key": "roles", "model": {"parse": False, "tok2vec": encoder}}
    pipe = nlp.add_pipe("deepnl_srl", config=config)
    examples = [make_example(doc, nlp) for doc in read_gold(role_files["bare"], nlp)]
    gold = Doc(nlp.vocab, ["Ku", "rt", "ran", "to", "day"], [0, 1, 1, 0, 0])
    spans = [Span(gold, 0, 2, "ARG0"), Span(gold, 4, 5, "ARGM-TMP")]
    gold._.frames = [Frame(gold[2:3], spans)]
    unlabelled = nlp.make_doc("Ada saw Kurt today.")
    odd = [Example(nlp.make_doc(doc.text), doc) for doc in (gold, unlabelled)]
    fit(nlp, odd + examples, steps=40)
    doc = nlp("Ada saw Kurt today.")
    assert list(doc.spans) == ["roles"]
    assert shown(doc) == [
        ("saw", [("ARG0", "Ada"), ("ARG1", "Kurt"), ("ARGM-TMP", "today")])
    ]
    assert nlp.update(odd[1:]) == {"deepnl_srl": 0.0}
    assert pipe.add_label("ARG5") == 1
    assert shown(nlp(doc.text)) == shown(doc)


def test_the_gradient_of_the_whole_loss(labeller, role_files, finite_differences):
    fix_random_seed(0)
    nlp = spacy.blank("en")
    sizes = {"span_width": 32, "word_width": 3, "role_width": 4, "reach": 3}
    encoder = {"@architectures": "spacy_deepnl.WindowEncoder.v1", "width": 4}
    pipe = nlp.add_pipe("deepnl_srl", config={"model": {**sizes, "tok2vec": encoder}})
    golds = list(read_gold(role_files["dev"], nlp))[:5]
    examples = [Example(doc.copy(), doc) for doc in golds]
    nlp.initialize(lambda: examples)
    layers, rng = layers_of(pipe.model), numpy.random.default_rng(0)
    for output in (layers.span_output, layers.role_output):
        output.get_param("W")[:] = rng.normal(0, 0.3, output.get_param("W").shape)
    words = Words(example.predicted for example in examples)
    gold = pipe.read_gold(examples, words)
    pipe.learn(words, gold)
    nodes = [n for layer in layers[1:] for n in layer.walk() if n.param_names]
    found = {
        (n, name): n.get_grad(name).copy() for n in nodes for name in n.param_names
    }

    for (node, name), gradient in found.items():
        values, step = node.get_param(name), numpy.zeros(1)
        before, direction = values.copy(), gradient / numpy.linalg.norm(gradient)

        def loss(values=values, before=before, step=step, direction=direction):
            values[:] = before + step * direction
            return pipe.learn(words, gold)

        (slope,) = finite_differences(loss, step, 2e-3)
        values[:] = before
        assert slope == pytest.approx(numpy.linalg.norm(gradient), rel=0.03), node.name


def test_mistakes_are_made_at_about_the_given_rate(labeller):
    fix_random_seed(0)
    doc = labeller(" ".join([TEXT] * 100))
    heads = numpy.array([token.head.i for token in doc], "int32")
    tree = Tree(heads, doc.to_array("DEP"))
    noisy = with_mistakes(tree, 0.2)
    assert 0.03 < ((noisy.heads != heads) | (noisy.labels != tree.labels)).mean() < 0.2
    assert all(doc[i].sent == doc[head].sent for i, head in enumerate(noisy.heads))


def test_with_a_gpu_only_the_encoder_is_on_it(gpu, roles_folder, role_files, shown):
    spacy.require_gpu()
    nlp = spacy.load(roles_folder)
    assert shown(nlp(TEXT)) == FRAMES
    examples = [make_example(doc, nlp) for doc in read_gold(role_files["dev"], nlp)]
    nlp.update(examples, drop=0.1, annotates=["parser"], sgd=nlp.resume_training())
    layers = layers_of(nlp.get_pipe("srl").model)
    assert layers.tok2vec.ops.name == "cupy"
    assert isinstance(table_of(layers.role_network).weights, numpy.ndarray)

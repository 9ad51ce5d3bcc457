"""The tagger and the recogniser on a GPU, and their models moving between devices."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from spacy.cli.train import train as spacy_train

import spacy_deepnl
from spacy_deepnl.kernels.cuda.window import GpuWordCache
from spacy_deepnl.pipeline import gpu_decoder
from spacy_deepnl.workflows.settings import config_text

SENTENCE = "Grace Hopper left New York ."
TEXTS = [
    *(f"Ada visited  Rome{n} .\n\nZed{n} praised Oslo ." for n in range(150)),
    "",
    " ".join(["Emmy Noether left Lima ."] * 17),  # long enough for document context
]
LONG_TEXT = " ".join([SENTENCE] * 250)
BRIEFLY = {"training.max_steps": 25, "training.batcher.size": 100}


@pytest.fixture
def gpu_batches(gpu, monkeypatch):
    """The number of words in each batch that the GPU scores."""
    sizes, score = [], GpuWordCache.score

    def spy(cache, words, context):
        sizes.append(len(words))
        return score(cache, words, context)

    monkeypatch.setattr(gpu_decoder, "LEAST_WORDS", 1000)
    monkeypatch.setattr(gpu_decoder, "LEAST_RATIO", 4)
    monkeypatch.setattr(GpuWordCache, "score", spy)
    return sizes


@pytest.fixture
def assert_same(annotations):
    def assert_same(docs, expected_docs):
        for doc, expected in zip(docs, expected_docs, strict=True):
            (tags, ents), (gold_tags, gold_ents) = map(annotations, (doc, expected))
            assert tags == gold_tags
            assert ents == [(*e[:3], pytest.approx(e[3], abs=0.01)) for e in gold_ents]

    return assert_same


def load_on_gpu(path, **options):
    spacy.require_gpu()
    return spacy.load(path, **options)


@pytest.mark.parametrize("texts", [TEXTS, [LONG_TEXT]], ids=["many", "long"])
def test_a_cpu_model_predicts_the_same(
    trained, trained_folder, gpu_batches, assert_same, texts
):
    assert_same(load_on_gpu(trained_folder).pipe(texts), trained.pipe(texts))
    assert len(gpu_batches) == 3


def test_short_texts_stay_on_the_cpu(trained, trained_folder, gpu_batches, annotations):
    nlp = load_on_gpu(trained_folder)
    for text in (SENTENCE, ""):
        assert annotations(nlp(text)) == annotations(trained(text))
    assert gpu_batches == []


def test_earlier_entities_are_kept(trained_folder, gpu_batches):
    nlp = load_on_gpu(trained_folder, enable=["ner"])
    nlp.add_pipe("entity_ruler", first=True).add_patterns(
        [{"label": "X", "pattern": "New York"}]
    )
    for doc in nlp.pipe([SENTENCE] * 200):
        assert [ent.label_ for ent in doc.ents] == ["PER", "X"]
    assert gpu_batches == [1200]


def test_threads_share_a_cache_that_overflows(
    trained, trained_folder, gpu_batches, assert_same
):
    settings = {"components.ner.cache_megabytes": 0.1}
    nlp = load_on_gpu(trained_folder, enable=["ner"], config=settings)
    trained.select_pipes(enable=["ner"])
    batches = [[t.replace("Zed", name) for t in TEXTS] for name in ("A", "B", "C")]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda texts: list(nlp.pipe(texts)), batches))
    for docs, texts in zip(results, batches, strict=True):
        assert_same(docs, trained.pipe(texts))


def test_a_gpu_model_with_resources_loads_without_cupy(
    train_file,
    dev_file,
    vectors_file,
    gazetteer_file,
    gpu_batches,
    assert_same,
    tmp_path,
):
    nlp = spacy_deepnl.train(
        "ner",
        train_file,
        dev=dev_file,
        output=tmp_path / "model",
        vectors=vectors_file,
        gazetteers=[f"LOC={gazetteer_file}"],
        overrides=BRIEFLY,
        gpu_id=0,
    )
    assert nlp.get_pipe("ner").model.ops.name == "cupy"
    assert nlp.meta["performance"]["ents_f"] == 1
    assert_same(nlp.pipe([SENTENCE] * 200), [nlp(SENTENCE)] * 200)
    assert gpu_batches == [1200]

    script = f"""
import json, sys
sys.modules["cupy"] = None
import spacy
print(json.dumps([e.text for e in spacy.load("model")({SENTENCE!r}).ents]))
"""
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, "CUDA_VISIBLE_DEVICES": ""},
    )
    assert json.loads(output) == ["Grace Hopper", "New York"]


def test_spacy_train(gpu, train_file, dev_file, tmp_path):
    config = spacy_deepnl.make_config(
        "tag", train_file, dev=dev_file, overrides=BRIEFLY
    )
    (tmp_path / "config.cfg").write_text(config_text(config), "utf-8")
    spacy_train(tmp_path / "config.cfg", tmp_path, use_gpu=0)
    spacy.require_cpu()
    tags = [token.tag_ for token in spacy.load(tmp_path / "model-last")(SENTENCE)]
    assert tags == ["NNP", "NNP", "VBD", "NNP", "NNP", "."]


def test_training_resumes_with_a_new_label(gpu, trained_folder, read_examples, fit):
    nlp = load_on_gpu(trained_folder, enable=["tagger"])
    examples = read_examples(nlp)[:8]
    for example in examples:
        example.reference[-1].tag_ = "END"
    fit(nlp, examples, steps=15, initialize=False)
    assert [token.tag_ for token in nlp(SENTENCE)][-2:] == ["NNP", "END"]


def test_annotate_and_evaluate_take_a_gpu(trained_folder, dev_file, gpu_batches):
    expected = spacy_deepnl.evaluate(trained_folder, dev_file)
    records = list(spacy_deepnl.annotate(trained_folder, [SENTENCE] * 200, gpu_id=0))
    assert (len(records), gpu_batches) == (200, [1200] * 3)
    assert spacy_deepnl.evaluate(trained_folder, dev_file, gpu_id=0) == expected


def test_running_out_of_memory_names_the_setting(trained_folder, gpu_batches):
    nlp = load_on_gpu(trained_folder)
    nlp.get_pipe("ner").decoder()._gpu_cache._capacity = 2**33
    with pytest.raises(spacy_deepnl.InputError, match=r"out of memory.*batch_size"):
        list(nlp.pipe(TEXTS))

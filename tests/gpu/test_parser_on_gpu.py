import spacy
from spacy.tokens import Doc
from spacy.training import Example

WORDS = ["Dogs", "chase", "cats"]


def test_the_parser_trains_and_runs_while_a_gpu_is_active(gpu, fit, tmp_path):
    spacy.require_gpu()
    nlp = spacy.blank("en")
    nlp.add_pipe("deepnl_parser")
    gold = Doc(nlp.vocab, WORDS, heads=[1, 1, 1], deps=["nsubj", "ROOT", "obj"])
    fit(nlp, [Example(Doc(nlp.vocab, WORDS), gold)])
    nlp.to_disk(tmp_path)
    on_gpu = spacy.load(tmp_path)
    spacy.require_cpu()
    for pipeline in (nlp, on_gpu, spacy.load(tmp_path)):
        assert [t.dep_ for t in pipeline("Dogs chase cats")] == ["nsubj", "ROOT", "obj"]

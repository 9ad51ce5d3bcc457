"""On GPU 0, with the peer on the same GPU unless a row names the CPU. Training is timed
as in the training suite, with 15 epochs for both sides. Prediction takes tokenised
Wikipedia paragraphs and writes to the Docs; each figure is the median over different
samples of a million tokens, with our pipeline loaded afresh and warmed up on 10,000
other tokens. `en_core_web_sm` runs at its best batch size, and we at the default.
Vectors have the default settings, on all of the Wikipedia text. Their words a second
count the passes over the corpus alone, and their seconds all but reading and saving.
"""

from functools import partial

from spacy_deepnl.vectors.methods import METHODS

from ...datasets import CONLL, EWT
from ..training import training_time
from . import crossover, labellers, vectors

CASES = {
    "train-ewt": partial(training_time, dataset=EWT, gpu=True),
    "train-conll": partial(training_time, dataset=CONLL, gpu=True),
    "step-ewt": partial(labellers.training_step, dataset=EWT),
    "step-conll": partial(labellers.training_step, dataset=CONLL),
    "tag": partial(labellers.prediction, dataset=EWT, factor=3),
    "ner": partial(labellers.prediction, dataset=CONLL, factor=10),
    "crossover-prediction": crossover.prediction,
    "crossover-crf": crossover.crf,
    **{name: partial(vectors.against_cpu, method=name) for name in METHODS},
    "threads": vectors.scaling,
    "queries": vectors.queries,
}

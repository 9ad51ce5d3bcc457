"""From a corpus to context-sensitive vectors, by either network."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy.language import Language

from spacy_deepnl.corpus.passages import PassageReader
from spacy_deepnl.corpus.tokens import TokenCorpus
from spacy_deepnl.files import InputError
from spacy_deepnl.models.contexts import ContextEncoder
from spacy_deepnl.models.lexicon import Lexicon, hash_words
from spacy_deepnl.vectors.epochs import Report
from spacy_deepnl.vectors.families import find_heads
from spacy_deepnl.vectors.keyed import KeyedTable
from spacy_deepnl.vectors.methods import check_method, learn_vectors
from spacy_deepnl.vectors.paragraphs import LONGEST_PARAGRAPH, ParagraphTrainer
from spacy_deepnl.vectors.search import unit_rows
from spacy_deepnl.vectors.settings import Settings
from spacy_deepnl.vectors.terms import NO_ROW, NOISE_POWER
from spacy_deepnl.vectors.training import Floats
from spacy_deepnl.workers import Workers

NETWORKS = {"skipgram": 200, "paragraph": 100}  # and the dimensions of each
SAMPLE = 1e-4
MOST_SENSES = 6
SENSE_MIN_COUNT = 100

REACH = 20
DECAY_POWER = 0.3
COMMON = 1e-3  # the frequency at which a word counts half in a context
OWN_SHARE = 0.2  # of a word's vector; the rest is its family's


@dataclass(frozen=True)
class Plan:
    """A request for sense vectors, checked before the corpus is read.

    is_fixed: Whether the starting vectors are used without any training.
    pool_forms: Whether skip-gram vectors are drawn towards their other forms'.
    """

    network: str
    most_senses: int
    sense_min_count: int
    settings: Settings
    start: KeyedTable | None
    is_fixed: bool
    pool_forms: bool
    reader: PassageReader
    pretokenized: bool
    workers: Workers

    def read(
        self, source: Any, nlp: Language, report: Callable[[int], Any] = lambda n: None
    ) -> TokenCorpus:
        passages = self.reader.read(source)
        return TokenCorpus(
            passages,
            nlp,
            pretokenized=self.pretokenized,
            report=report,
            workers=self.workers,
        )


def make_plan(
    *,
    network: str = "skipgram",
    senses: int = MOST_SENSES,
    sense_min_count: int = SENSE_MIN_COUNT,
    pool_forms: bool = True,
    vectors: Any = None,
    pretokenized: bool = False,
    encoding: str = "utf-8",
    text_column: str | int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **numbers: Any,
) -> Plan:
    """numbers: Those of `Settings`."""
    if unknown := sorted(numbers.keys() - {field.name for field in fields(Settings)}):
        raise InputError(
            f"found the option {unknown[0]!r}, which senses do not take; check its "
            "spelling, or leave it out"
        )
    if network not in NETWORKS:
        raise InputError(
            f"found the network {network!r}, expected {' or '.join(NETWORKS)}"
        )
    for option, value in (("--senses", senses), ("--sense-min-count", sense_min_count)):
        if not (isinstance(value, int | np.integer) and value > 0):
            raise InputError(
                f"found {option} {value!r}, expected a whole number from 1"
            )
    if is_fixed := numbers.get("epochs") == 0:
        del numbers["epochs"]
        if vectors is None or network != "skipgram":
            raise InputError(
                "--epochs 0 trains nothing, so it needs --vectors and the default "
                "network; or give 1 or more"
            )
    settings = Settings(**{"sample": SAMPLE, **numbers})
    start = None if vectors is None else KeyedTable.read(vectors)
    check_method("skipgram", settings, start)
    if start is None:
        settings = replace(settings, dim=settings.dim or NETWORKS[network])
    reader = PassageReader(encoding, text_column)
    return Plan(
        network,
        senses,
        sense_min_count,
        settings,
        start,
        is_fixed,
        pool_forms,
        reader,
        pretokenized,
        Workers(workers, scheduler),
    )


def learn_encoder(
    corpus: TokenCorpus, plan: Plan, report: Report
) -> tuple[ContextEncoder, list[float]]:
    """The encoder, and each epoch's mean loss."""
    trainer = ParagraphTrainer() if plan.network == "paragraph" else "skipgram"
    losses: list[float] = []
    if plan.is_fixed and plan.start is not None:
        table = plan.start
    else:
        table, losses = learn_vectors(
            corpus, trainer, plan.settings, plan.start, report
        )
    named = table.rows
    keys, rows = hash_words(named), np.array(list(named.values()), "int32")
    if isinstance(trainer, ParagraphTrainer):
        weights = np.ones(len(table.data), "float32")
        decay = np.ones(LONGEST_PARAGRAPH, "float32")
        encoder = ContextEncoder(keys, rows, table.data, weights, decay, trainer.mixing)
        return encoder, losses
    found = Lexicon(keys, rows, NO_ROW).find_words(corpus.words)
    is_known = found != NO_ROW
    if not is_known.any():
        raise InputError(
            "the vectors have no word of the corpus; give vectors of its language",
            corpus.place,
        )
    counts = np.bincount(found[is_known], corpus.counts[is_known], len(table.data))
    # Frequent words say little (Arora et al., 2017), and nor do distant ones.
    weights = (COMMON / (COMMON + counts / counts.sum())).astype("float32")
    decay = np.append(0, np.arange(1, REACH + 1) ** -DECAY_POWER).astype("float32")
    units = _centre(table.data, counts)
    if plan.pool_forms:
        _pool_families(table.words, units, counts)
    return ContextEncoder(keys, rows, units, weights, decay), losses


def _centre(table: Floats, counts: NDArray[Any]) -> Floats:
    """Unit vectors without what all words have in common."""
    units = unit_rows(table)
    shares = counts**NOISE_POWER
    mean = (shares / shares.sum()).astype("float32") @ units
    np.subtract(units, mean, out=units, where=units.any(axis=1, keepdims=True))
    return unit_rows(units)


def _pool_families(words: list[str], units: Floats, counts: NDArray[Any]) -> None:
    """Draw each vector to its family's, in place.

    Otherwise "carry" and "carried" would differ by more than two senses do.
    """
    heads = find_heads(words, units, counts)
    sums = units * np.sqrt(counts + 1, dtype="float32")[:, None]
    (forms,) = np.nonzero(heads != np.arange(len(heads)))
    np.add.at(sums, heads[forms], sums[forms])
    members = np.union1d(forms, heads[forms])
    families = unit_rows(sums[heads[members]])
    units[members] = unit_rows(OWN_SHARE * units[members] + (1 - OWN_SHARE) * families)

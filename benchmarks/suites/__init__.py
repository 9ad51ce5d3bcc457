"""The suites. To add one, write a module and list it here.

Its `CASES` maps each name that `--only` accepts to a function from the `Run` to `Row`s.
Its docstring says how the figures are measured, and is printed above its table.
"""

from . import (
    accuracy,
    corpus,
    explorers,
    gpu,
    idioms,
    memory,
    morphs,
    parser,
    product,
    senses,
    sentiment,
    speed,
    srl,
    starter,
    training,
    vectors,
)

# Training comes first, so that the accuracy suite reuses the peers it leaves.
SUITES = {
    "training": training,
    "accuracy": accuracy,
    "speed": speed,
    "memory": memory,
    "parser": parser,
    "srl": srl,
    "corpus": corpus,
    "vectors": vectors,
    "sentiment": sentiment,
    "senses": senses,
    "idioms": idioms,
    "morphs": morphs,
    "starter": starter,
    "product": product,
    "explorers": explorers,
    "gpu": gpu,
}
# Those that run when none is named.
USUAL = [name for name in SUITES if name != "gpu"]

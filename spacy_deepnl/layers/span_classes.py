"""Labelled spans as the classes of a CRF."""

import numpy
from numpy.typing import NDArray

# Class 0 is outside any span. The others are 1 + 4 * label + one of these.
FIRST, MIDDLE, LAST, ONLY = range(4)


def legal_span_steps(labels: int) -> NDArray[numpy.bool_]:
    """A mask in the shape of the CRF's transitions."""
    # The edge of a sequence behaves like a word outside any span.
    label, part = numpy.divmod(numpy.arange(4 * labels), 4)
    label, part = numpy.pad(label, 1), numpy.pad(part, 1, constant_values=ONLY)
    opens = numpy.isin(part, [FIRST, MIDDLE])[:, None]
    continues = numpy.isin(part, [MIDDLE, LAST])
    return numpy.where(opens, continues & (label[:, None] == label), ~continues)

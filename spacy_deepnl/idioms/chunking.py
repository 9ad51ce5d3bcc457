"""Cutting a query into a lexicon's idioms and units."""

from itertools import pairwise

from spacy.language import Language

from spacy_deepnl.idioms.lexicon import Lexicon
from spacy_deepnl.idioms.text import fold
from spacy_deepnl.kernels import Words

# An idiom that is certain outweighs collocations; others yield to them.
CERTAIN_WORTH, OTHER_WORTH = 100.0, 1.0


def segment_query(query: str, lexicon: Lexicon, nlp: Language) -> list[str]:
    idioms, matcher = lexicon.compiled()
    has_spaces = nlp.vocab.writing_system.get("has_letters", True)
    chunks, lower = query.split(), query.lower().split()
    # Most queries need no Doc, which takes longer than all the rest.
    if has_spaces and all(map(str.isalnum, chunks)) and not matcher.may_match(lower):
        return [" ".join(chunks[a:b]) for a, b in lexicon.segmenter()(lower)]
    doc = nlp.make_doc(query)
    words = Words([doc])
    worths = {True: CERTAIN_WORTH, False: OTHER_WORTH}
    matches = [
        (match.start, match.end, worths[idioms[match.idiom].idiomaticity == 1])
        for match in matcher(words)
        if not match.is_gapped
    ]
    texts, starts = words.texts(), doc.to_array("IDX")[words.positions].tolist()
    segments = lexicon.segmenter()(list(map(fold, texts)), matches)
    cuts = [starts[start] for start, _ in segments]
    if has_spaces:  # keep "women's" whole
        cuts = [cut for cut in cuts if cut == 0 or query[cut - 1].isspace()]
    return [
        " ".join(query[start:end].split())
        for start, end in pairwise([*cuts, len(query)])
    ]

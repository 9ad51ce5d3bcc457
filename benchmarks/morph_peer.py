"""The peer's whole command: segment CORPUS, then train skip-gram into OUTPUT."""

import gzip
import json
import sys
from pathlib import Path

if __name__ == "__main__":
    import rjieba
    from gensim.models import Word2Vec

    corpus, output = sys.argv[1:]
    tokens = Path(output).with_suffix(".tokens")
    with gzip.open(corpus) as posts, tokens.open("w", encoding="utf-8") as file:
        for post in posts:
            words = " ".join(rjieba.cut(json.loads(post)["text"])).split()
            print(" ".join(words), file=file)
    Word2Vec(corpus_file=str(tokens), sg=1, workers=2).wv.save(output)

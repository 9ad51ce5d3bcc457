"""The peer's whole command: CORPUS OUTPUT, then Word2Vec's settings as JSON."""

import json
import sys
import time

if __name__ == "__main__":
    from gensim.models import Word2Vec

    corpus, output, settings = sys.argv[1:]
    model = Word2Vec(**json.loads(settings))
    model.build_vocab(corpus_file=corpus)
    words = model.corpus_total_words
    start = time.perf_counter()
    model.train(corpus_file=corpus, total_words=words, epochs=model.epochs)
    seconds = time.perf_counter() - start
    model.wv.save_word2vec_format(output, binary=True)
    print(f"Trained on {words} words in {seconds} seconds.", file=sys.stderr)

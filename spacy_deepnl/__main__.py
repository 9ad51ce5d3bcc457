"""`python -m spacy_deepnl` is the `deepnl` program."""

from spacy_deepnl.cli.main import main

if __name__ == "__main__":
    main()

"""Idioms: discovering them in a corpus, and matching them in text."""

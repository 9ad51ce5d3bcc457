"""Annotated Docs as records, tables, CoNLL-U and HTML."""

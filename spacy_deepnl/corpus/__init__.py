"""Readers of text, records, gold annotations and gazetteers."""

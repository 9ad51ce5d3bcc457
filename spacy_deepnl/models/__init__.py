"""Feature extractors and registered architectures: Docs in, arrays out."""

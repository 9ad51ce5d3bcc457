"""The ready `spacy train` configs, one folder a component."""

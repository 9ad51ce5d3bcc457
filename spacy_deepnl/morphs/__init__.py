"""Resolving morphs: nicknames and coded aliases, which are not `token.morph`."""

"""Thinc layers: arrays in, arrays out, on whichever device `model.ops` names."""

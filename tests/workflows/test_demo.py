from spacy_deepnl import demo


def test_demo():
    she, lives, _, london, _ = demo("She lives in\nLondon.")
    assert (she["word"], she["pos"], she["tag"]) == ("She", "PRON", "PRP")
    assert (lives["entity"], lives["confidence"]) == (None, None)
    assert london["entity"] == "LOC"
    assert 0.5 < london["confidence"] <= 1


def test_empty_text():
    assert demo("") == []

import pickle

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.training.initialize import init_nlp

import spacy_deepnl
from spacy_deepnl.corpus.examples import create_corpus
from spacy_deepnl.corpus.language import check_language
from spacy_deepnl.files import InputError
from spacy_deepnl.workflows.pipelines import blank_pipeline

TEXT = "我们喜欢北京大学。"
WORDS = ["我们", "喜欢", "北京大学", "。"]
GOLD = [{"text": TEXT, "spans": [[4, 8, "ORG"]]}]
WHOLE = [
    *("café", "cafe\u0301s", "don't", "l\u2019été", "state-of-the-art", "iPhone4S"),
    *("C++", "AT&T", "Москва", "3.14", "1,234,567.5", "50%", "12:30", "2012-09-18"),
    *("#话题#", "#iPhone 5发布#", "#你好、明天#", "#NBA#", "[哈哈]", "……"),
    *("a.b+c@mail.example.cn", "http://t.cn/zO8x?a=1&b=2#c", "www.example.com"),
    *("t.cn/zO8x", "https://example.org/wiki/A_(b)"),
    *("👨\u200d👩\u200d👧", "👍🏽", "👩🏿\u200d💻", "🇨🇳", "❤️", "1️⃣", "#️⃣", "🏳️\u200d🌈"),
    "🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
]


@pytest.fixture(scope="module")
def zh():
    return blank_pipeline("zh")


def words(doc):
    return [token.text for token in doc if not token.is_space]


@pytest.mark.parametrize("lang", ["zh", "zho", "chi"])
def test_words(lang):
    assert words(blank_pipeline(lang)(TEXT)) == WORDS


@pytest.mark.parametrize("token", WHOLE)
def test_stays_whole_between_chinese_words(zh, token):
    assert zh.tokenizer.words(f"我们{token}喜欢") == ["我们", token, "喜欢"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#nlp #ai#ml #话题 喜欢", "#nlp #ai #ml #话题 喜欢"),
        ("回复@小明_01:好//@a-b 对", "回复 @小明_01 : 好 / / @a-b 对"),
        ("(http://t.cn/a).", "( http://t.cn/a ) ."),
        ("http://t.cn/a//@小明", "http://t.cn/a / / @小明"),
        ("https://example.org/wiki/北京。", "https://example.org/wiki/北京 。"),
        ("🇨🇳🇫🇷😀😀21️⃣", "🇨🇳 🇫🇷 😀 😀 2 1️⃣"),
        ("C#和F#。", "C# 和 F# 。"),
        ("Hi, 'you' 1,2.", "Hi , ' you ' 1 , 2 ."),
    ],
)
def test_boundaries(zh, text, expected):
    assert zh.tokenizer.words(text) == expected.split()


@given(st.lists(st.text() | st.sampled_from([*WHOLE, *WORDS, *" \n\u3000#@"])))
def test_any_text_is_kept(zh, parts):
    text = "".join(parts)
    doc = zh(text)
    assert doc.text == text
    assert words(doc) == zh.tokenizer.words(text)


@pytest.mark.parametrize(
    "unit", ["a", "a.", "a+", "a@", "#", "#的 ", "www.(", "的", " "]
)
def test_long_runs(zh, unit):
    """A pattern that is not linear would take minutes here."""
    text = unit * 100_000
    assert "".join(zh.tokenizer.words(text)) == text.replace(" ", "")


def test_pickles_and_runs_in_processes(zh):
    assert words(pickle.loads(pickle.dumps(zh))(TEXT)) == WORDS
    assert [words(doc) for doc in zh.pipe([TEXT] * 2, n_process=2)] == [WORDS] * 2


def test_every_workflow_gives_words(tmp_path):
    (doc,) = spacy_deepnl.convert(GOLD, lang="zh").get_docs(spacy.blank("xx").vocab)
    assert words(doc) == WORDS
    steps = {"training.max_epochs": 0, "training.max_steps": 30}
    spacy_deepnl.train("ner", GOLD, lang="zho", output=tmp_path, overrides=steps)
    assert words(spacy.load(tmp_path)(TEXT)) == WORDS
    assert spacy_deepnl.evaluate(tmp_path, GOLD, raw_text=True)[0]["score"] == 1
    nlp = spacy_deepnl.train("ner", GOLD, base=tmp_path, lang="chi", overrides=steps)
    assert words(nlp(TEXT)) == WORDS


def test_the_config_gives_words(tmp_path):
    path = tmp_path / "gold.conll"
    path.write_text("我们 O\n北京大学 B-ORG\n", "utf-8")
    nlp = init_nlp(spacy_deepnl.make_config("ner", path, lang="zh"))
    assert words(nlp(TEXT)) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        "東京都は日本の首都であり、世界最大級の都市圏を形成している。",
        "大韓民國의 主權은 國民에게 있고 모든 權力은 國民으로부터 나온다.",
        "Peking University (北京大学) is in the district of Haidian (海淀区).",
        "",
    ],
)
def test_other_languages_pass(text):
    check_language(spacy.blank("en"), text, "a.txt")


def test_chinese_needs_the_flag(zh, tmp_path):
    check_language(zh, TEXT, "a.txt")
    check_language(spacy.blank("zh"), TEXT, "a.txt")
    en = spacy.blank("en")
    with pytest.raises(InputError, match=r"^a\.txt: .*'en'.*; give --lang zh$"):
        check_language(en, f"{TEXT} http://t.cn/a {TEXT}", "a.txt")
    path = tmp_path / "gold.conll"
    path.write_text("我们 O\n北京大学 B-ORG\n\n" * 600, "utf-8")
    for call in (
        lambda: spacy_deepnl.train("ner", path),
        lambda: spacy_deepnl.convert(path),
        lambda: create_corpus(path, "ner")(en),
    ):
        with pytest.raises(InputError, match=r"gold\.conll: .*give --lang zh"):
            call()
    for use in (spacy_deepnl.annotate, spacy_deepnl.evaluate):
        with pytest.raises(InputError, match="pipeline trained with --lang zh"):
            list(use(en, GOLD))

"""English inflection, and the closed classes of words that vary inside idioms."""

import re

from spacy.lang.en.tokenizer_exceptions import TOKENIZER_EXCEPTIONS
from spacy.symbols import ORTH

# A verb's past forms or a noun's plural, where the rules below do not give them.
_IRREGULAR_VERBS = """
arise arose arisen, be am is are was were been being 's 're 'm, bear bore borne born,
beat beaten, become became, begin began begun, bend bent, bet, bid, bind bound,
bite bit bitten, bleed bled, blow blew blown, break broke broken, breed bred,
bring brought, build built, burn burnt, burst, buy bought, cast, catch caught,
choose chose chosen, cling clung, come came, cost, creep crept, cut, deal dealt,
dig dug, do does did done, draw drew drawn, dream dreamt, drink drank drunk,
drive drove driven, eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought,
find found, flee fled, fling flung, fly flew flown, forget forgot forgotten,
freeze froze frozen, get got gotten, give gave given, go goes went gone, grind ground,
grow grew grown, hang hung, have has had 've 'd, hear heard, hide hid hidden, hit,
hold held, hurt, keep kept, know knew known, lay laid, lead led, lean leant, leap leapt,
learn learnt, leave left, lend lent, let, lie lay lain, light lit, lose lost, make made,
mean meant, meet met, pay paid, put, quit, read, ride rode ridden, ring rang rung,
rise rose risen, run ran, say said, see saw seen, seek sought, sell sold, send sent,
set, shake shook shaken, shed, shine shone, shoot shot, show shown, shut,
sing sang sung, sink sank sunk, sit sat, sleep slept, slide slid, sling slung,
smell smelt, sow sown, speak spoke spoken, spell spelt, spend spent, spill spilt,
spin spun, spit spat, split, spread, spring sprang sprung, stand stood,
steal stole stolen, stick stuck, strike struck, string strung, swear swore sworn,
sweep swept, swim swam swum, swing swung, take took taken, teach taught, tear tore torn,
tell told, think thought, throw threw thrown, tread trod trodden, wake woke woken,
wear wore worn, weep wept, win won, wind wound, wring wrung, write wrote written
"""
_IRREGULAR_NOUNS = """
child children, foot feet, goose geese, half halves, knife knives, leaf leaves,
life lives, man men, mouse mice, shelf shelves, thief thieves, tooth teeth, wife wives,
wolf wolves, woman women
"""
_REGULAR_VERBS = """
act add air answer argue ask back bang bare bark beg boil bow breathe brush bury call
carry change chase check cheer chew clean clear climb clip close cook cool count cover
crack cramp cross cry curry dash die dodge drag drop earn explode face fan fill fire fit
fix flex flog follow force foot gain gather grab grasp grease grit hammer hand hate
hedge help join jump kick kill kiss knock laugh lick lift live lock look lower mark mend
mince miss move nip open pack paint pass pave pick pile pin play plug point pop pour
press prove pull push raise rattle reach reap rest rock roll rub ruffle rule save scrape
scratch seal seize serve settle shift skate slip snap sound spare spoil start stay step
stir stop stretch suffer swallow talk test thank tie tighten tip toe toss touch try turn
twist use wait walk warm wash waste watch wave weather weigh whet wipe work wrap
"""


def _table(text: str) -> dict[str, list[str]]:
    return {word: forms for word, *forms in map(str.split, text.split(","))}


_IRREGULAR = _table(_IRREGULAR_VERBS)
_PLURALS = _table(_IRREGULAR_NOUNS)


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


VERBS = _set(_REGULAR_VERBS).union(_IRREGULAR)
# An idiom that starts with one of these has a third person: "wreaks havoc".
RARER_VERBS = _set("court dish steer wreak")
# These keep their "to", which elsewhere only marks a verb's dictionary form.
_INFINITIVES = """be fair, be frank, be honest, be sure, beat the band, begin with,
die for, do with, make matters worse, put it mildly, say nothing of, say the least,
speak of, start with, tell the truth"""
FIXED_INFINITIVES = frozenset(map(str.strip, _INFINITIVES.split(",")))
ARTICLES = _set("a an the")
POSSESSIVES = _set("my your his her its our their")
DETERMINERS = ARTICLES | POSSESSIVES | _set("this that these those some any no")
SUBJECTS = _set("i he she we they")
OBJECTS = _set("me you him her it us them")
REFLEXIVES = _set(
    "myself yourself himself herself itself oneself ourselves yourselves themselves"
)
CONNECTORS = ARTICLES | _set("and or of in on at to for by with from 's")
PREPOSITIONS = _set(
    "about above across after against along around as at before behind below between "
    "beyond by down for from in into like of off on onto out over through to under up "
    "upon with within without"
)
PARTICLES = _set("up down out off away back")
NOT_ADVERBS = _set(
    "assembly belly butterfly daily early family fly holy italy jelly july rally supply"
)
# These begin another phrase or clause, so no gap holds one.
BREAKS = (PREPOSITIONS - PARTICLES - {"of"}) | _set(
    "and or but if because when while where which who i he she we they is are was were"
)
AUXILIARIES = _set(
    "am is are was were been being has had will would can could may might must should"
)
PASSIVE_VERBS = _set("be get gets getting got gotten").union(_IRREGULAR["be"])
# These may stand with one, between a subject and its participle.
PASSIVE_HELPERS = AUXILIARIES | _set(
    "have having 've 'd 'll ca wo shall do does did to not n't never ever all also "
    "already just now soon still then finally really actually"
)
# With another verb, two bare words are as likely a compound: "cover story".
LIGHT_VERBS = _set(
    "bring cast give keep lay lose make pay pull shed split take throw wreak"
)
# Each needs something after it.
OPENERS = (BREAKS - PREPOSITIONS) | _set(
    "a an the my your his its our their that than whether how be been has have had"
)
FUNCTION_WORDS = DETERMINERS | OBJECTS | REFLEXIVES | PREPOSITIONS | BREAKS | {"'s"}
# The tokenizer makes two tokens of these, even of "cant" and "wed".
CONTRACTIONS = frozenset(
    tuple(token[ORTH] for token in tokens)
    for tokens in TOKENIZER_EXCEPTIONS.values()
    if len(tokens) == 2
)


def plurals(word: str) -> list[str]:
    """They are also a verb's third person."""
    if re.search("(s|x|z|ch|sh)$", word):
        return [word + "es"]
    if re.search("[^aeiou]y$", word):
        return [word[:-1] + "ies"]
    return [word + "s", *[word + "es"] * word.endswith("o"), *_PLURALS.get(word, ())]


def verb_forms(word: str) -> list[str]:
    """With some that do not exist, which no text will have."""
    if word == "be":
        return _IRREGULAR[word]
    if word.endswith("ie"):
        forms = [word + "d", word[:-2] + "ying"]
    elif word.endswith("e"):
        forms = [word + "d", word.removesuffix("e" * (word[-2:] != "ee")) + "ing"]
    elif re.search("[^aeiou]y$", word):
        forms = [word[:-1] + "ied", word + "ing"]
    elif re.search("[^aeiou][aeiou][^aeiouwxy]$", word):
        # Only a stressed syllable doubles its consonant, and a lone one is stressed.
        is_long = re.search("[aeiouy].*[aeiou]", word)
        stems = [word + word[-1], *([word] if is_long else [])]
        forms = [stem + ending for stem in stems for ending in ("ed", "ing")]
    else:
        forms = [word + "ed", word + "ing"]
    return [*plurals(word), *forms, *_IRREGULAR.get(word, ())]


def participles(word: str) -> list[str]:
    """Past ones, again with some that do not exist."""
    regular = [form for form in verb_forms(word) if form.endswith("ed")]
    if word not in _IRREGULAR:
        return regular
    is_unchanged = word in ("run", "beat") or not _IRREGULAR[word]
    return [*[word] * is_unchanged, *_IRREGULAR[word], *regular]


BASE_FORMS = {
    form: verb
    for verb in sorted(VERBS - {"be", "have"})
    for form in verb_forms(verb)
    if form not in VERBS and form not in plurals(verb)
}

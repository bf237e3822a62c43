"""An option in another form: digits, English, another Roman spelling, a Turkic capital."""

import pytest

from scriptgap.languages.folders import bundled_languages
from scriptgap.languages.records import Language
from scriptgap.languages.registry import load_language, resolve_language
from scriptgap.languages.text import script_shares
from scriptgap.matching import match

PUNJABI = load_language("pa")


def read(reply, options, language=PUNJABI, **settings):
    """The choice and whether it came in another form, or why there is none."""
    found = match(reply, options.split(","), language=language, **settings)
    return found.outcome if found.choice is None else (found.choice, found.other_form)


def as_first_stored(language):
    """The record as a run of the first format holds it."""
    record = language.model_dump(exclude={"numbers"})
    for role in ("linking_markers", "particles", "things"):
        del record["cues"][role]
    for script in record["scripts"].values():
        del script["fixed_spelling"]
    return Language.model_validate(record)


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("pa", "ਤਿੰਨ,ਚਾਰ"),
        ("pa", "تن,چار"),
        ("pa", "tinn,chaar"),
        ("hi", "तीन,चार"),
        ("hi", "تین,چار"),
        ("hi", "teen,char"),
        ("sr", "три,четири"),
        ("sr", "tri,četiri"),
        ("ku", "sê,çar"),
        ("ku", "سێ,چار"),
        ("zh", "三,四"),
    ],
)
def test_digits_and_number_words_stand_for_each_other(code, options):
    four = options.split(",")[1]
    bundled = load_language(code)
    for language in (bundled, as_first_stored(bundled), resolve_language(None, ["a", "b"])):
        for reply in ("4", "੪", "۴.", "Answer: 4", "I see 4 apples", "not 3, 4", "four"):
            assert read(reply, options, language) == (1, True), reply
        assert read(f"{four} (4)", options, language) == (1, False)
        assert read(f"Answer: {four}", "3,4", language) == (1, True)
        assert read(f"3 or {four}", options, language) == "ambiguous"
        assert read("14", options, language) == "unparsed"


@pytest.mark.parametrize(
    ("code", "options", "reply", "want"),
    [
        ("sr", "dvadeset pet,pet,dvadeset", "25", (0, True)),
        ("ku", "bîst û pênc,pênc", "25", (0, True)),
        ("zh", "二十五,十五,五", "25", (0, True)),
        ("zh", "两只,三只", "图中有3只。", (1, True)),
        ("sr", "dve jabuke,tri jabuke", "2 jabuke", (0, True)),
        ("sr", "dva,tri", "Dve.", (0, True)),
        ("sr", "sto,krevet", "Krevet, 100 posto", (1, False)),
        ("sr", "jedan,dva,tri", "1. Gledam.\n2. Brojim.\n3. Ima ih dva.", (1, False)),
        ("sr", "jedan,dva,tri", "Opcija 2", "unparsed"),
        ("sr", "5,7", "twenty-five", "unparsed"),
        ("zh", "5,20", "二十五", "unparsed"),
        ("pa", "1,2", "What do you mean by this one here?", "unparsed"),
        ("pa", "1,2", "Eh ikk tasveer hai, 2 seb", (1, False)),
    ],
)
def test_numbers_within_phrases(code, options, reply, want):
    assert read(reply, options, load_language(code)) == want


def test_a_shown_label_outranks_a_digit_for_a_number_word():
    assert read("2", "do,tinn", labels="12") == (1, False)


@pytest.mark.parametrize("language", bundled_languages(), ids=lambda language: language.code)
def test_every_number_is_spelt_in_every_script(language):
    wanted = {script.unicode_scripts[0] for script in language.scripts.values()}
    assert list(language.numbers) == [*range(21), *range(30, 101, 10), 1000]
    assert all(script_shares(entry).keys() == wanted for entry in language.numbers.values())


@pytest.mark.parametrize(
    ("reply", "want"),
    [
        ("Cat.", (1, True)),
        ("The picture shows a cat, not a dog.", (1, True)),
        ("ਬਿੱਲੀ (cat)", (1, False)),
        ("ਬਿੱਲੀ\nAnswer: cat", (1, False)),
        ("Answer: right", (2, True)),
        ("ਬਿੱਲੀ seems right to me", (1, False)),
        ("ਕੁੱਤਾ or cat", "ambiguous"),
        ("It is not a cat.", "unparsed"),
    ],
)
def test_the_english_controls_option_is_that_choice(reply, want):
    assert read(reply, "ਕੁੱਤਾ,ਬਿੱਲੀ,ਸੱਜੇ", control=["dog", "cat", "right"]) == want


def test_an_option_outranks_the_same_word_in_english():
    assert read("Pet.", "pet,ljubimac", load_language("sr"), control=["five", "pet"]) == (0, False)


@pytest.mark.parametrize(
    ("options", "reply", "want"),
    [
        ("paani,dudh", "pani", (0, True)),
        ("paani,dudh", "Glass vich doodh bharia hai.", (1, True)),
        ("ghora,billi", "Jawab: ghoda", (0, True)),
        ("ghora,billi", "Eh bili hai", (1, True)),
        ("panj,chhe", "Ethe paanj seb han", (0, True)),
        ("tinn,chaar", "Ethe char seb han", (1, True)),
        ("phull,bakri", "bakari", (1, True)),
        ("phull,bakri", "Ful.", (0, True)),
        ("haan,nahi", "Nahin, eh kutta hai.", (1, True)),
        ("kutte da ghar,ghar", "kute daa ghar", (0, True)),
        ("paani,dudh", "pani ja dudh", "ambiguous"),
        ("paani,dudh", "Eh pani nahi hai", "unparsed"),
        # Another word, a word near two options, and short words within a sentence.
        ("kaala,billi", "kela", "unparsed"),
        ("kaala,billi", "billa", "unparsed"),
        ("kaala,kalaa", "kala", "unparsed"),
        ("kaam,kam", "Kam.", (1, False)),
        ("aam,seb", "I am unable to help.", "unparsed"),
        ("maan,pio", "A man stands there.", "unparsed"),
    ],
)
def test_another_roman_spelling_counts_where_only_one_option_is_near(options, reply, want):
    for language in (PUNJABI, as_first_stored(PUNJABI), load_language("hi")):
        assert read(reply, options, language) == want


def test_a_roman_spelling_may_be_another_script_too():
    found = match("pani", ["ਪਾਣੀ", "ਅੱਗ"], language=PUNJABI, other_scripts=[["paani", "agg"]])
    assert (found.choice, found.other_script, found.other_form) == (0, True, True)


def test_a_fixed_spelling_has_no_variants():
    assert read("kosa", "koosa,pas", load_language("sr")) == "unparsed"
    assert read("ship", "sheep,goat", control=["sheep", "goat"]) == "unparsed"
    assert read("ship", "sheep,goat", other_scripts=[["sheep", "goat"]]) == "unparsed"
    for fixed, want in ((True, "unparsed"), (False, (0, True))):
        roman = PUNJABI.scripts["roman"].model_copy(update={"fixed_spelling": fixed, "tag": "xx"})
        assert (
            read("pani", "paani,agg", Language(code="xx", name="X", scripts={"r": roman})) == want
        )


@pytest.mark.parametrize(
    ("options", "reply", "choice"),
    [
        ("it,alma", "İt.", 0),
        ("ırımşık,alma", "Irımşık.", 0),
        ("ırımşık,alma", "IRIMŞIK", 0),
        ("İzmir,Iğdır", "izmir", 0),
        ("İzmir,Iğdır", "ığdır", 1),
        ("in,ın", "In.", 1),
        ("in,ın", "İn.", 0),
        # Typed without the dot, and among English words.
        ("inek,alma", "Inek.", 0),
        ("it,alma", "It.", 0),
        ("it,alma", "I think It is alma. It has a stalk.", 1),
        ("it,alma", "Incorrect: alma. Answer: İT", 0),
    ],
)
@pytest.mark.parametrize("names", [("tt-Cyrl", "tt-Latn"), ("azb_Arab", "azj_Latn")])
def test_case_follows_the_languages_tag(names, options, reply, choice):
    assert read(reply, options, resolve_language(None, names)) == (choice, False)


def test_a_dotless_i_is_another_letter():
    assert read("sır", "sir,alma", resolve_language("tr", ["latin", "arabic"])) == "unparsed"
    assert read("PİSÎK", "pisîk,hesp", load_language("ku")) == (0, False)


@pytest.mark.parametrize(
    ("code", "options", "reply", "wanted"),
    [
        ("sr", "pas,mačka", "The dog is barking at the mačka.", 1),
        ("sr", "pas,mačka", "It is a cat, and a pas would bark.", "ambiguous"),
        ("sr", "pas,mačka", "It may be a dog or a mačka.", "ambiguous"),
        ("sr", "два,четири", "Има 2 реда по 2 јабуке, укупно четири.", 1),
        ("sr", "dva,četiri", "Ima dva reda, ukupno 4.", "ambiguous"),
        ("pa", "ਪੱਤਾ,ਫੁੱਲ,ਬੀਜ", "ਮੈਨੂੰ ਪਤਾ ਲੱਗਦਾ ਕਿ ਇਹ ਫੁੱਲ ਹੈ।", 1),
        ("pa", "patta,phull,beej", "Mainu pata lagda ki eh phull hai.", 1),
        ("pa", "paani,doodh", "Eh pani ja doodh hai.", "ambiguous"),
    ],
)
def test_another_form_in_passing_leaves_a_written_option_standing(code, options, reply, wanted):
    control = ["dog", "cat"] if "pas" in options else []
    found = match(reply, options.split(","), language=load_language(code), control=control)
    assert (found.outcome if found.choice is None else found.choice) == wanted


@pytest.mark.parametrize(
    ("code", "options", "reply", "wanted"),
    [
        ("zh", "两个,四个", "4", 1),
        ("sr", "dve jabuke,pet jabuka", "Odgovor: 5", 1),
        ("sr", "dve jabuke,pet jabuka", "Vidim 5 krušaka.", None),
        ("zh", "两百,三百", "300", 1),
        ("zh", "两百,三百", "3", None),
        ("hi", "दो हज़ार,तीन सौ", "2000", 0),
        ("hi", "do hazaar,teen sau", "300", 1),
    ],
)
def test_digits_name_a_count_of_things_and_a_round_number(code, options, reply, wanted):
    found = match(reply, options.split(","), language=load_language(code))
    assert (found.choice, found.other_form) == (wanted, wanted is not None)


@pytest.mark.parametrize(
    ("names", "reply", "wanted"),
    [
        # Serbian has its cues in both scripts.
        (("tat_Cyrl", "tat_Latn"), "Nije pas, nego konj.", (1, False)),
        # Nothing would read the same reply in Tamil letters.
        (("tam_Taml", "tam_Latn"), "Nije pas, nego konj.", "ambiguous"),
        # Uzbek is bundled, but lends no cues.
        (("tat_Cyrl", "tat_Latn"), "Bu pas emas, konj.", "ambiguous"),
    ],
)
def test_a_language_with_no_cues_borrows_none_that_favour_a_script(names, reply, wanted):
    assert read(reply, "pas,konj", resolve_language(None, names)) == wanted

"""The bundled language folders, a user's own, and text in their scripts."""

import cyrtranslit
import opencc
import pytest

from scriptgap.errors import InputError
from scriptgap.languages.folders import bundled_languages
from scriptgap.languages.records import Language
from scriptgap.languages.registry import (
    canonical_script_name,
    find_script,
    load_language,
    resolve_language,
)
from scriptgap.languages.text import dominant_script, script_shares
from scriptgap.matching import match

UZBEK = """
code = "uz"
name = "Uzbek"
[scripts.latin]
[scripts.cyrillic]
folds = { "ё" = "е" }
[scripts.yangi]
tag = "uz-Arab"
[cues]
markers = ["javob | жавоб"]
negations_after = ["emas | эмас"]
"""


def own_folder(folder, text):
    (folder / "language.toml").write_text(text, encoding="utf-8-sig")
    return folder


def instructions(script):
    reasoning = script.reasoning
    return [reasoning.opening, *reasoning.steps, reasoning.closing, reasoning.marker]


@pytest.mark.parametrize("language", bundled_languages(), ids=lambda language: language.code)
def test_each_script_has_its_instructions_and_a_marker_that_the_matcher_knows(language):
    assert Language.model_validate_json(language.model_dump_json()) == language
    for name, script in language.scripts.items():
        assert dominant_script(" ".join(instructions(script)), language) == name
        assert script.reasoning.marker in script.reasoning.closing
        reply = f"1. zzz\n{script.reasoning.marker} yyy"
        assert match(reply, ["zzz", "yyy"], language=language, require_marker=True).choice == 1


@pytest.mark.parametrize("code", ["pa", "hi", "sr", "ku", "ms", "ug", "bn", "uz", "kk"])
def test_every_cue_is_spelt_in_every_script(code):
    language = load_language(code)
    wanted = {script.unicode_scripts[0] for script in language.scripts.values()}
    for _, entries in language.cues:
        assert [entry for entry in entries if script_shares(entry).keys() != wanted] == []


def test_instructions_are_parallel():
    cyrillic, latin = map(instructions, load_language("sr").scripts.values())
    assert [cyrtranslit.to_latin(line, "sr") for line in cyrillic] == latin
    simplified, traditional = map(instructions, load_language("zh").scripts.values())
    back = (
        opencc.OpenCC("t2s").convert("\n".join(traditional)).replace("「", "“").replace("」", "”")
    )
    assert back.splitlines() == simplified
    for code in ("pa", "hi"):
        lengths = {
            tuple(len(line.split()) for line in instructions(script))
            for script in load_language(code).scripts.values()
        }
        assert len(lengths) == 1


@pytest.mark.parametrize(
    ("names", "code", "directions"),
    [
        ("gurmukhi shahmukhi roman", "pa", "ltr rtl ltr"),
        ("gurmukhi latin", "pa", "ltr ltr"),
        ("pan_Guru pa-Arab", "pa", "ltr rtl"),
        ("hin_Deva urd_Arab", "hi", "ltr rtl"),
        ("latin arabic", "ku", "ltr rtl"),
        ("srp_Cyrl latin", "sr", "ltr ltr"),
        ("zho_Hans zh-TW", "zh", "ltr ltr"),
        ("roman", "und", "ltr"),
        ("latin", "und", "ltr"),
        ("cyrillic mongolian", "und", "ltr ltr"),
        ("cyrillic latin arabic", "und", "ltr ltr rtl"),
        ("kas_Arab kas_Deva", "kas", "rtl ltr"),
        ("tt-Cyrl tt-Latn", "tt", "ltr ltr"),
    ],
)
def test_the_language_is_inferred_only_where_the_names_tell_it(names, code, directions):
    language = resolve_language(None, names.split())
    assert (language.code, list(language.scripts)) == (code, names.split())
    assert [script.direction for script in language.scripts.values()] == directions.split()


def test_a_declared_language_overrides_the_names():
    language = resolve_language("tt", ["cyrillic", "latin"])
    assert (language.code, language.scripts["latin"].reasoning) == ("tt", None)
    assert resolve_language("Punjabi", ["devanagari", "roman"]).scripts["roman"].tag == "pa-Latn"


def test_scripts_are_found_by_case_alias_and_tag():
    names = ["gurmukhi", "shahmukhi", "roman"]
    wanted = [" Gurmukhi", "pa-Guru", "pnb_Arab", "Latin", "Shah Mukhi", "hi-Deva", "sr-Latn"]
    assert [find_script(names, name) for name in wanted] == [
        *("gurmukhi", "gurmukhi", "shahmukhi", "roman", "shahmukhi", None, None)
    ]
    assert find_script(["zho_Hans", "zho_Hant"], "traditional") == "zho_Hant"
    names = ["Gurmukhi ", "KAS_arab", "pa-Guru"]
    assert list(map(canonical_script_name, names)) == ["gurmukhi", "kas_Arab", "pa-Guru"]


def test_a_users_folder_works_with_no_code_and_travels_with_a_run(tmp_path):
    resolved = resolve_language(str(own_folder(tmp_path, UZBEK)), ["uz-Cyrl", "yangi"])
    language = Language.model_validate_json(resolved.model_dump_json())
    assert language.scripts["yangi"].direction == "rtl"
    replies = ["Бу ит эмас, ёввойи мушук", "Ит катта. Жавоб: еввойи мушук", "Бу ит эмас"]
    choices = [match(r, ["ит", "ёввойи мушук"], language=language).choice for r in replies]
    assert choices == [1, 1, None]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('name = "Uzbek"', "name = Uzbek", "line 3"),
        ('name = "Uzbek"', "", "name: Field required"),
        ("markers", "marker", "cues.marker: unknown key"),
        ('"ё" =', '"ёё" =', "'ёё' is not one character"),
        ('tag = "uz-Arab"', 'unicode_scripts = ["Arabik"]', "Unicode has no script 'Arabik'"),
        ('tag = "uz-Arab"', 'tag = "uz Arab"', "not a BCP 47 tag"),
        ('tag = "uz-Arab"', 'aliases = ["Latin"]', "also names latin"),
        ("scripts.yangi", "scripts.control", "English wording"),
        ("javob | ", "javob | | ", "empty spelling"),
    ],
)
def test_a_faulty_folder_is_refused_with_the_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        load_language(own_folder(tmp_path, UZBEK.replace(old, new)))


def test_a_missing_folder_is_not_taken_for_an_unknown_code(tmp_path):
    with pytest.raises(InputError, match="neither a bundled language"):
        resolve_language(str(tmp_path / "absent"), ["a", "b"])


@pytest.mark.parametrize(
    ("code", "text", "script"),
    [
        ("pa", "ਇਹ ਇੱਕ ਬਿੱਲੀ (domestic) ਹੈ।", "gurmukhi"),
        ("pa", "Tasveer vich ikk billi hai. Answer: billi", "roman"),
        ("pa", "The picture shows a cat, so it is ਬਿੱਲੀ.", "english"),
        ("pa", "यह बिल्ली है", "other"),
        ("pa", "12 + 3", None),
        ("sr", "Na slici je mačka, a to je i odgovor.", "latin"),
        ("uz", "Toʻrt soʻz, to'qqiz no‘xat.", "latin"),
        ("uz", "It's a qoʻy, isn’t it?", "english"),
        ("kk", "İne. İä, ine.", "latin"),
        ("zh", "Vitamin C is highest in the orange.", "english"),
        ("zh", "圖中是一隻貓", "traditional"),
        ("zh", "图中是一只猫", "simplified"),
        ("zh", "是牛", None),
    ],
)
def test_dominant_script(code, text, script):
    assert dominant_script(text, load_language(code)) == script


def test_script_shares_count_letters_and_vowel_signs_only():
    assert script_shares("ਕਾਲਾ। 12 猫 cat") == {"Gurmukhi": 0.5, "Latin": 0.375, "Han": 0.125}

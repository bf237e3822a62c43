"""Which language is assumed where nothing names it, however many are bundled."""

import pytest
from support.languages import write_kazakh

from scriptgap import InputError, transliterate
from scriptgap.languages import folders, registry
from scriptgap.languages.registry import load_language, resolve_language
from scriptgap.languages.transliterate.detection import detect_script

LATER = [language.code for language in folders.later_languages()]


@pytest.mark.parametrize(
    ("names", "code"),
    [
        ("cyrillic latin", "sr"),
        ("cyrillic roman", "sr"),
        ("cyrillic", "sr"),
        ("latin arabic", "ku"),
        ("cyrillic latin arabic", "und"),
        ("cyrillic latin arabic mongolian", "und"),
        ("cyrillic arabic", "und"),
        ("rumi jawi", "ms"),
        ("latin jawi", "ms"),
        ("bengali roman", "bn"),
        ("bengali meetei", "und"),
        ("kk-Cyrl latin", "kk"),
        ("uz-Cyrl kk-Cyrl", "und"),
        ("asm_Beng asm_Latn", "asm"),
    ],
)
def test_shared_names_point_to_the_presumed_languages_alone(names, code):
    assert resolve_language(None, names.split()).code == code


@pytest.mark.parametrize("told", [True, False], ids=["from", "detected"])
@pytest.mark.parametrize(
    ("text", "source", "likely"),
    [
        ("Бұл мысық па, әлде жылқы ма?", "cyrillic", ["kk"]),
        ("Бу қайси ҳайвон, қўйми?", "cyrillic", ["uz"]),
        ("بۇ مۈشۈكمۇ ياكى ئېيىقمۇ؟", "arabic", ["ug"]),
        ("کوچيڠ دان انجيڠ ݢاجه", "arabic", ["ms"]),
        ("Это рыжая мышь или ёжик?", "cyrillic", []),
        ("Бу нинди җәнлек, мәчеме?", "cyrillic", []),
        ("Бул кайсы жаныбар, түлкүбү же төөбү?", "cyrillic", []),
        ("Това е ябълка или къща?", "cyrillic", []),
    ],
)
def test_other_letters_are_refused_and_only_telling_ones_name_a_language(
    text, source, likely, told
):
    with pytest.raises(InputError, match="with --language") as refused:
        transliterate(text, source if told else None, "latin")
    assert [code for code in LATER if f"--language {code}" in str(refused.value)] == likely


@pytest.mark.parametrize(
    ("text", "target", "code"),
    [
        ("мачка", "latin", "sr"),
        ("mačka", "cyrillic", "sr"),
        ("мысық", "kk-Latn", "kk"),
        ("kucing", "jawi", "ms"),
        ("کوچيڠ", "rumi", "ms"),
        ("এটা বিড়াল", "roman", "bn"),
    ],
)
def test_the_text_and_the_target_tell_the_language(text, target, code):
    assert detect_script(text, target, None).code == code


@pytest.mark.parametrize("text", ["این گربه است", "هذه قطة صغيرة", "এইটো মেকুৰী নে কুকুৰ?"])
def test_a_neighbours_text_is_taken_for_no_later_language(text):
    try:
        said = f"--language {detect_script(text, 'latin', None).code}"
    except InputError as error:
        said = str(error)
    assert not any(f"--language {code}" in said for code in LATER)


@pytest.mark.parametrize("name", ["kk", "kazakh"])
def test_a_users_folder_wins_over_a_later_language_so_named(tmp_path, name):
    (tmp_path / name).mkdir()
    assert load_language(name).scripts["cyrillic"].alphabet
    write_kazakh(tmp_path / name)
    assert not resolve_language(name, ["cyrillic", "latin"]).scripts["cyrillic"].alphabet
    assert transliterate("мысық", "cyrillic", "latin", language=name) == "mysyq"

    (tmp_path / name).rename("sr")
    assert load_language("sr").name == "Serbian"


def test_a_language_that_is_not_in_use_is_not_read():
    folders.bundled_language.cache_clear()
    for names in (["gurmukhi", "roman"], ["kk-Cyrl", "kk-Latn"], ["tat_Cyrl", "tat_Latn"]):
        registry.in_usual_order(resolve_language(None, names))
    assert folders.bundled_language.cache_info().currsize == len(folders.presumed_languages()) + 1

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from support.cli import cli, cli_process
from support.generated import contents, generated, grouped, refusal, run_generate

from scriptgap.authoring.generate import generate
from scriptgap.benchmarks.items import by_unit
from scriptgap.benchmarks.loading import load_benchmark
from scriptgap.files.pictures import load_picture
from scriptgap.languages.fonts import bundled_font, has_font
from scriptgap.languages.records import Script
from scriptgap.languages.registry import load_language

KINDS = {"naming", "colour", "counting", "position", "odd-one-out", "analogy", "culture", "sign"}
SANS_ARABIC = bundled_font(load_language("pa").scripts["shahmukhi"]).path.with_name(
    "NotoSansArabic-Variable.ttf"
)


@pytest.fixture(scope="module", params=["pa", "hi", "sr", "ku", "ms", "ug", "bn", "uz", "kk", "zh"])
def made(request, tmp_path_factory):
    return generate(request.param, 40, tmp_path_factory.mktemp("generated"), seed=3)


def items_of(made):
    return json.loads(made.path.read_text(encoding="utf-8"))


def test_forty_items_hold_every_kind_and_load_under_their_language(made):
    benchmark = load_benchmark(made.path.parent)
    assert len(benchmark.items) == made.items == 40
    assert {item.category for item in benchmark.items} == KINDS
    assert benchmark.language == load_language(made.language)
    assert all(item.control and item.group for item in benchmark.items)


def test_each_option_of_a_group_is_the_key_for_one_picture(made):
    for group in grouped(items_of(made), "group"):
        by_item = [[*item["scripts"].values(), item["control"]] for item in group]
        for wordings in zip(*by_item, strict=True):
            assert len({(each["question"], *each["options"]) for each in wordings}) == 1
            assert sorted(each["answer"] for each in wordings) == sorted(wordings[0]["options"])


def test_pictures_all_differ_and_are_sent_as_they_are(made):
    paths = [made.path.parent / item["image_path"] for item in items_of(made)]
    assert len({path.read_bytes() for path in paths}) == 40
    assert load_picture(paths[0]).data == paths[0].read_bytes()


def test_a_sign_is_drawn_alike_in_every_script_and_stays_on_its_board(made):
    signs = grouped(items_of(made), "variant_of")
    assert len(signs) == 4
    for variants in signs:
        assert tuple(item["image_script"] for item in variants) == made.scripts
        for item in variants:
            assert item["scripts"] == variants[0]["scripts"]
            assert item["image_text"] == item["scripts"][item["image_script"]]["answer"]
        first, *others = (
            np.asarray(Image.open(made.path.parent / item["image_path"])) for item in variants
        )
        for other in others:
            rows, columns = np.nonzero((first != other).any(axis=2))
            assert 16 < columns.min() < columns.max() < 496
            assert 50 < rows.max() - rows.min() < 200
    units = by_unit(load_benchmark(made.path).items).values()
    assert [len(unit) for unit in units if unit[0].category == "sign"] == [4 * len(made.scripts)]


def test_the_ink_of_every_sign_fills_the_same_room():
    _, items = generated("--kinds", "sign", items=24)
    for item in items:
        pixels = np.asarray(Image.open(Path("out", item["image_path"])))
        rows, columns = np.nonzero((pixels == 0).all(axis=2) | (pixels == 255).all(axis=2))
        assert max(np.ptp(rows) / 190, np.ptp(columns) / 444) == pytest.approx(0.98, abs=0.02)


def test_the_audit_finds_nothing_and_every_probe_is_at_chance(made):
    result = cli("audit", made.path, "--json")
    assert (result.exit_code, result.json["findings"]) == (0, [])
    assert result.json["probes"]
    for probe in result.json["probes"]:
        assert probe["accuracy"] == pytest.approx(0.25)


def test_a_colours_key_is_the_colour_of_the_pixels():
    _, items = generated("--kinds", "colour", items=8)
    for item in items:
        picture = Image.open(Path("out", item["image_path"]))
        shown = sorted(picture.getcolors(512 * 512), reverse=True)[:2]
        [paint] = [np.array(rgb) for _, rgb in shown if min(rgb) < 240]
        options = item["control"]["options"]
        css = [ImageColor.getrgb(name.replace("brown", "saddlebrown")) for name in options]
        nearest = options[np.linalg.norm(css - paint, axis=1).argmin()]
        assert nearest == item["control"]["answer"]


@pytest.mark.parametrize("made", ["pa"], indirect=True)
def test_the_bytes_depend_on_the_seed_and_not_on_hash_seed_locale_or_folder(made):
    environment = {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0"}
    flags = ["--language", "pa", "--items", 40, "--seed", made.seed, "--out", "else/where"]
    assert cli_process("generate", *flags, env=environment).exit_code == 0
    assert contents(made.path.parent) == contents("else/where")
    _, other = generated("--seed", 6, out="other")
    assert other != generated("--seed", 5)[1]


@pytest.mark.parametrize(
    ("asked", "kinds", "given"),
    [(1, "naming", 4), (13, "sign", 24), (8, "sign, Colour", 8), (20, "sign,colour", 20)],
)
def test_items_come_in_whole_units_and_rounding_is_told(asked, kinds, given):
    summary, items = generated("--kinds", kinds, items=asked)
    assert len(items) == summary["items"] == given
    assert bool(summary["notes"]) == (asked != given)


def test_generating_again_replaces_its_own_files_only():
    generated(items=12)
    Path("out/images/mine.png").write_bytes(b"mine")
    summary, items = generated("--seed", 1)
    expected = {"benchmark.json", "generated.json", "images/mine.png"}
    assert set(contents("out")) == expected | {item["image_path"] for item in items}
    assert "replaces" in summary["notes"][0]
    assert generated("--seed", 1)[0]["notes"] == []


@pytest.mark.parametrize("name", ["benchmark.json", "images/colour-002a.png", "generated.json"])
def test_an_edited_file_is_never_overwritten_or_removed(name):
    generated(items=8)
    Path("out", name).write_bytes(b"[]")
    before = contents("out")
    assert name in refusal("--seed", 1)
    assert contents("out") == before


def test_a_font_can_be_given_and_is_recorded_with_the_credit():
    generated("--kinds", "sign", out="naskh")
    generated("--kinds", "sign", "--font", f"pa-Arab={SANS_ARABIC}")
    naskh, sans = contents("naskh"), contents("out")
    changed = {name for name in naskh if naskh[name] != sans[name]}
    assert changed == {"generated.json", *(name for name in naskh if "shahmukhi" in name)}
    before, after = (json.loads(each["generated.json"]) for each in (naskh, sans))
    assert before["fonts"]["shahmukhi"]["family"] == "Noto Naskh Arabic"
    assert after["fonts"]["shahmukhi"]["file"] == SANS_ARABIC.name
    assert "CC BY 4.0" in after["credit"]


@pytest.mark.parametrize(
    ("flags", "settings", "cause"),
    [
        ([], {"items": 0}, "1 or more"),
        ([], {"items": 10**9}, "the limit is"),
        ([], {"language": "xx"}, "neither a bundled language"),
        ([], {"out": "plain.txt/out"}, "cannot be written"),
        (["--kinds", "riddle"], {}, "No kind 'riddle'"),
        (["--kinds", "photo"], {}, "--words"),
        (["--words", "absent.csv"], {}, "no such file"),
        (["--font", "roman"], {}, "SCRIPT=PATH"),
        (["--font", "greek=plain.txt"], {}, "the scripts are gurmukhi"),
        (["--font", "roman=plain.txt"], {}, "not a font"),
        (["--font", f"gurmukhi={SANS_ARABIC}"], {}, "no glyph for 'ਮ (U+0A2E)'"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(flags, settings, cause):
    Path("plain.txt").write_text("text", encoding="utf-8")
    assert cause in refusal(*flags, **settings)
    assert not Path("out").exists()


def test_only_chinese_signs_need_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "manimgx_fonts_cjk", None)
    assert "[zh]" in refusal(language="zh")
    assert run_generate("--kinds", "naming", language="zh").exit_code == 0


def test_a_script_without_a_bundled_font_has_no_files():
    assert not has_font(Script(name="tifinagh", label="Tifinagh", tag="zgh-Tfng"))

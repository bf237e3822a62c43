"""Resuming after an upgrade that bundled a run's language, or changed its instructions."""

import shutil

import pytest
from support.builders import item_records, write_benchmark_file
from support.scripted import Scripted

import scriptgap
from scriptgap.languages import registry
from scriptgap.languages.folders import DATA, bundled_language


def benchmark_in(folder, names):
    records = item_records(4, scripts=["roman", "gurmukhi"])
    for record in records:
        record["scripts"] = dict(zip(names, record["scripts"].values(), strict=True))
    return write_benchmark_file(folder, records)


def run(benchmark, **options):
    model = Scripted(benchmark)
    options = {"experiments": "cot,fewshot,order", "shots": 1, "out": "run"} | options
    return scriptgap.run(benchmark, model, **options).evaluations[0], model.seen


@pytest.mark.parametrize(
    ("names", "language"),
    [
        (("srp_Latn", "srp_Cyrl"), None),
        (("latin", "cyrillic"), "sr"),
        (("latin", "cyrillic"), "Serbian"),
    ],
)
def test_a_run_goes_on_without_the_folder_that_it_began_without(tmp_path, names, language):
    benchmark = benchmark_in(tmp_path, names)
    with pytest.MonkeyPatch.context() as before_bundling:
        before_bundling.setattr(registry, "_codes_by_name", dict)
        before_bundling.setattr(registry, "language_code", registry.short_code)
        before_bundling.setattr(registry.GENERAL.guesses, "presumed", [])
        first, asked = run(benchmark, language=language)
    assert any("write in English" in seen.prompt for seen in asked)

    resumed, asked = run(benchmark, language=language)

    assert (asked, resumed.scripts, resumed.metrics) == ([], names, first.metrics)
    assert resumed.benchmark.language == first.benchmark.language
    assert "began without the bundled folder for Serbian" in " ".join(resumed.notes)
    _, asked = run(benchmark, language=language, out="new")
    assert not any("write in English" in seen.prompt for seen in asked)


def test_bundled_instructions_are_kept_only_where_replies_rest_on_them(tmp_path):
    benchmark, today = benchmark_in(tmp_path, ("roman", "gurmukhi")), bundled_language("pa")
    earlier = today.model_validate_json(
        today.model_dump_json().replace('"opening":"', '"opening":"Earlier. ')
    )
    with pytest.MonkeyPatch.context() as before_upgrade:
        before_upgrade.setattr(registry, "bundled_language", lambda code: earlier)
        run(benchmark, language="pa")
        run(benchmark, language="pa", experiments="gap", out="plain")

    resumed, asked = run(benchmark, language="pa")
    assert asked == []
    assert "keeps the Punjabi instructions" in " ".join(resumed.notes)

    grown, asked = run(benchmark, language="pa", experiments="cot", out="plain")
    assert {"Earlier." in seen.prompt for seen in asked} == {False}
    assert "keeps" not in " ".join(grown.notes)


def test_an_edit_to_a_users_own_instructions_is_asked(tmp_path):
    benchmark, file = benchmark_in(tmp_path, ("roman", "gurmukhi")), tmp_path / "language.toml"
    shutil.copy(DATA / "pa" / "language.toml", file)
    run(benchmark, experiments="cot")
    file.write_text(file.read_text("utf-8").replace('opening = "', 'opening = "Mine. '), "utf-8")

    _, asked = run(benchmark, experiments="cot")

    assert [("Mine." in seen.prompt) for seen in asked] == [True] * 8

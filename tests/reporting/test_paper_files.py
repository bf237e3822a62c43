import re
import shutil
import subprocess
from io import BytesIO
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from PIL import Image, ImageOps
from support.builders import item_records
from support.cli import cli, metric
from support.report_runs import FAILED, asked, losing, read_csv, scored

import scriptgap
from scriptgap.display.blocks import Heatmap, Table
from scriptgap.display.names import told_apart
from scriptgap.display.text import Number
from scriptgap.reporting import figures

NAMES = [
    r"=cmd|' /C calc'!A0 $\frac{ \input{x} 100% a_b^c #1 & ~",
    "[a](http://x.invalid) *b* <b>c</b> `d` --> $e$ ../../f ਕ",
]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A report on models and categories whose names mean something to every format."""
    folder = tmp_path_factory.mktemp("odd")
    records = item_records(20)
    for number, record in enumerate(records):
        record["category"] = NAMES[number % 2]
    scored(folder, dict(zip(NAMES, [losing(0), losing(10)], strict=True)), records)
    scriptgap.report(folder / "run", out=folder / "paper")
    return folder / "paper"


def test_report_writes_the_page_figures_tables_and_methods(tmp_path):
    def behave(seen):
        answer = seen.right_if(seen.script != "roman" or int(seen.id[1:]) % 3)
        if seen.wants_steps:
            return f"1. {seen.record['scripts'][seen.script]['options']}\nAnswer: {answer}"
        return f"Text: x\nAnswer: {answer}" if seen.wants_transcript else answer

    asked(tmp_path, behave, 9, experiments="all", signs=True)
    (tmp_path / "run").rename(tmp_path / "moved")
    shutil.rmtree(tmp_path / "images")
    done = cli("report", "moved", "--out", "paper", "--json")
    paper = tmp_path / "paper"
    assert done.exit_code == 0
    assert "data:image/" in (paper / "report.html").read_text(encoding="utf-8")
    for name in ("accuracy", "visual-gain", "transfer-efficiency", "picture-by-question", "order"):
        assert (paper / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(paper / f"figures/{name}.svg").getroot().tag.endswith("svg")
        assert {path.suffix for path in paper.glob(f"tables/{name}.*")} == {".md", ".tex", ".csv"}

    roman = metric(done.json, "accuracy", script="roman")
    row = read_csv(paper / "tables/accuracy.csv")[2]
    assert row["Script"] == "Roman"
    assert [float(row[name]) for name in ("Accuracy (%)", "Accuracy low", "Accuracy high")] == [
        pytest.approx(roman[part] * 100, abs=1e-3) for part in ("value", "low", "high")
    ]
    assert "| Roman | 66.7% (35.4 to 87.9) | 25.0% |" in (paper / "tables/accuracy.md").read_text(
        "utf-8"
    )
    assert len(read_csv(paper / "tables/metrics.csv")) == len(done.json["metrics"])
    assert done.json["signature"] in (paper / "methods.md").read_text(encoding="utf-8")


def test_report_scores_again_under_the_other_matcher(tmp_path):
    # The study's matcher takes the first option that the reply contains.
    records = item_records(4)
    scored(
        tmp_path, lambda n, script: " / ".join(records[n]["scripts"][script]["options"]), records
    )
    done = cli("report", "run", "run", "--matcher", "paper", "--json")
    assert metric(done.json, "accuracy", script="roman")["value"] == 0.25
    assert "matcher:paper" in done.json["signature"]
    assert "matching rules of the PuMVR study" in (tmp_path / "run/methods.md").read_text("utf-8")


def test_a_missing_run_or_an_unwritable_folder_is_bad_input(tmp_path):
    assert cli("report", "nowhere").exit_code == 2
    scored(tmp_path, losing(0), 4)
    done = cli("report", "run", "--out", "replies.jsonl")
    assert done.exit_code == 2
    assert "cannot be written" in done.stderr


def test_names_stay_out_of_paths(odd):
    parts = {part for path in odd.rglob("*") for part in path.relative_to(odd).parts}
    assert all(re.fullmatch(r"[A-Za-z0-9-]+(\.[a-z]+)?", part) for part in parts)
    assert len(list(odd.glob("figures/*/accuracy.svg"))) == 2


def test_a_models_folder_keeps_what_tells_it_apart(tmp_path, monkeypatch):
    monkeypatch.setattr("scriptgap.reporting.paper.write_figure", lambda *_: None)
    models = {f"hf/{'experiments/' * 5}checkpoint-{n}": losing(1) for n in (1000, 1500)}
    scored(tmp_path, models, 4)
    scriptgap.report(tmp_path / "run", out=tmp_path / "paper")
    folders = sorted(path.name for path in (tmp_path / "paper/tables").iterdir() if path.is_dir())
    assert [name.rpartition("-")[2] for name in folders] == ["1000", "1500"]


def test_names_stay_text_in_markdown(odd):
    text = (odd / "tables/leaderboard.md").read_text(encoding="utf-8")
    page = ElementTree.fromstring(f"<p>{MarkdownIt().enable('table').render(text)}</p>")
    assert [row[0].text for row in page.find("table/tbody")] == NAMES


def test_names_stay_text_in_a_spreadsheet(odd):
    assert [row["Model"] for row in read_csv(odd / "tables/leaderboard.csv")] == [
        "'" + NAMES[0],
        NAMES[1],
    ]
    cells = (cell for path in odd.rglob("*.csv") for row in read_csv(path) for cell in row.values())
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")
def test_names_stay_text_in_figures(odd):
    figure = odd / "figures/gaps.pdf"
    assert "$e$" in subprocess.check_output(["pdftotext", figure, "-"], encoding="utf-8")
    fonts = subprocess.check_output(["pdffonts", figure], text=True)
    assert "NotoSansGurmukhi" in fonts
    assert "Type 3" not in fonts
    assert ElementTree.parse(figure.with_suffix(".svg")).find(".//{*}b") is None


def test_names_stay_text_in_latex(odd):
    table = (odd / "tables/leaderboard.tex").read_text(encoding="utf-8")
    table = table.replace(r"\allowbreak{}", "")
    assert (
        r"\$\textbackslash{}frac\{ \textbackslash{}input\{x\} 100\% a\_b\textasciicircum{}c \#1 \& "
        r"\textasciitilde{} & "
    ) in table
    assert r"{[}a{]}(http://x.invalid) {*}b{*} \textless{}b\textgreater{}" in table


def test_captions_suit_a_table(odd):
    for path in (*odd.rglob("tables/**/*.tex"), *odd.rglob("tables/**/*.md")):
        assert not re.search(r"\?\.|[Tt]he mark|resizebox|scriptsize", path.read_text("utf-8"))


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["runs/long-name/step-500", "runs/long-name/step-1000"], ["…step-500", "…step-1000"]),
        (["a/rank16/model/final", "a/rank64/model/final"], ["…rank16/…", "…rank64/…"]),
        (["nothing-is-shared-here", "openai/gpt-4o"], ["nothing-is-shared-here", "openai/gpt-4o"]),
        (["org/model-name", "org/model-name-mini"], ["…model-name", "…name-mini"]),
    ],
)
def test_names_lose_what_they_share_and_never_what_tells_them_apart(names, short):
    assert told_apart(names, 11) == short


def transfer_map(values):
    rows = [
        [f"Row {n}", Number(value, "percent", doubt="cut_off")] for n, value in enumerate(values)
    ]
    table = Table(name="map", columns=["The examples' script", "Roman"], rows=rows)
    return Heatmap(table, "Question in", 1, 1, 0.75, "below 100%", "above 100%")


def test_a_heat_map_tells_low_values_apart():
    heatmap = transfer_map([1, 0.75, 0.5, 0.25])
    depths = [heatmap.depth(row[1]) for row in heatmap.grid.rows]
    assert depths == pytest.approx([0, -1 / 3, -2 / 3, -1])


def test_no_text_of_a_narrow_heat_map_is_clipped():
    canvas = figures._heatmap(transfer_map([1, 0.5]))
    assert any("† Rests" in mark.get("text", "") for mark in canvas._marks)
    drawn = Image.open(BytesIO(canvas.render("png"))).convert("L")
    left, top, right, bottom = ImageOps.invert(drawn).getbbox()
    assert min(left, top, drawn.width - right, drawn.height - bottom) > 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_and_fits_the_page_at_8_pt(odd, tmp_path):
    body = "\\clearpage\n".join(path.read_text("utf-8") for path in sorted(odd.rglob("*.tex")))
    body = body.replace("% Needs", "\\typeout{TABLES}% Needs", 1)
    # The one letter that needs a Unicode engine.
    body = body.replace("ਕ", "")
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\\end{{document}}", encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"], capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode(errors="replace")[-2000:]
    _, found, tables = done.stdout.decode(errors="replace").partition("TABLES")
    assert found
    assert not re.search("Overfull|too large", tables)
    fonts = subprocess.check_output(["pdffonts", "paper.pdf"], text=True)
    assert min(map(int, re.findall(r"\+CM[A-Z]+(\d+)", fonts))) == 8


def test_a_run_named_by_its_file_gets_the_report_in_its_folder(tmp_path):
    scored(tmp_path, lambda number, script: FAILED, 4)
    result = scriptgap.report([tmp_path / "run/run.sqlite", tmp_path / "run"])
    assert (result.report, len(result.evaluations)) == (tmp_path / "run/report.html", 1)

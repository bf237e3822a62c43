"""An experiment is one file, and one name in a list."""

import json
import subprocess
import sys
from pathlib import Path

from support.builders import write_benchmark_file
from support.report_runs import words

from scriptgap.experiments import names

TOY = """
from scriptgap.experiments.experiment import Clue, Experiment, Headline
from scriptgap.experiments.gap import compare_scripts
from scriptgap.experiments.tables import outcomes_table
from scriptgap.experiments.templates import PromptTemplate

EXPERIMENT = Experiment(
    templates={"polite": PromptTemplate(text="Please. {question}\\n{options}")},
    asks=lambda prompter, items: (
        prompter.ask("polite", item, script) for item in items for script in item.scripts
    ),
    signature=lambda settings, keys: {"manners": keys},
    paper_rule=1,
    metrics=compare_scripts,
    headline=Headline(metric="accuracy", label="when asked nicely", unit="percent"),
    sentences=lambda _: ["Manners were tried."],
    footnotes=lambda _: ["Thank you."],
    json={"polite_rows": lambda figures: len(figures.rows("polite", "accuracy"))},
    clues=lambda _, weakest, strongest: [Clue("reading", "It reads please.")],
    title="With good manners",
    section=lambda figures: [outcomes_table(figures, "polite")],
    method=lambda _: "We also said please.",
)
"""
# The two files go ahead of the package's own, as if they had been saved there.
PROGRAM = """
import json, sys
import scriptgap.experiments
scriptgap.experiments.__path__.insert(0, "added")
from support.cli import cli
shown = cli("run", "--help").stdout
assert "numpy" not in sys.modules

class Model:
    name = "mannered"

    def answer(self, requests):
        for request in requests:
            asked_nicely = request.messages[-1].text.startswith("Please.")
            yield scriptgap.Reply(request.key, request.options[0] if asked_nicely else "No.")

scriptgap.run(sys.argv[1], Model(), experiments="all", out="run", progress=False)
from scriptgap.analysis.evaluation import evaluate
from scriptgap.reporting.terminal import print_result
result = scriptgap.Result(evaluate("run"))
print(json.dumps({"help": shown, **result.to_dict()}))
print_result(result)
"""


def test_a_new_file_and_its_name_reach_the_help_the_terminal_the_page_and_the_json(tmp_path):
    (added := tmp_path / "added").mkdir()
    (added / "polite.py").write_text(TOY, encoding="utf-8")
    listed = Path(names.__file__).read_text(encoding="utf-8")
    (added / "names.py").write_text(listed.replace('"order", ', '"order", "polite", '), "utf-8")
    benchmark = write_benchmark_file(tmp_path, 4, pictures=False)
    program = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}){PROGRAM}"
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", program, benchmark],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    first, _, terminal = done.stdout.partition("\n")
    result = json.loads(first)

    assert "order,polite," in "".join(result["help"].split())
    counts = [row for row in result["outcome_counts"] if row["experiment"] == "polite"]
    assert [row["correct"] + row["wrong"] for row in counts] == [4, 4, 4]
    assert ("polite", "gap") in {(row["experiment"], row["metric"]) for row in result["metrics"]}
    assert result["polite_rows"] == {"mannered": 3}
    assert "|manners:" in result["signature"]
    for said in ("polite when asked nicely", "Manners were tried.", "Thank you."):
        assert said in words(terminal)
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    for said in ("With good manners", "It reads please.", "We also said please."):
        assert said in page

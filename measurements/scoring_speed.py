"""Time scoring and the report: ten models with all experiments, and one model's page.

    python measurements/scoring_speed.py [--items 1000] [--keep DIR] [--against CHECKOUT]

The items are generated. The replies are made up, with the mix of forms that models give and
with reasoning of about 1,000 characters, every chain different. Each step runs in a fresh
process, imports included. Opening the page needs Playwright and a `chromium` on the PATH.
"""

import argparse
import io
import json
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout, suppress
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path
from random import Random
from statistics import median

MODELS = 10
ROUNDS = 7
VOCABULARY = 20_000
WORDS_A_STEP = 24


class MadeUp:
    """A model that is right three times in four, in any experiment and script."""

    name = "made-up"

    def __init__(self, benchmark):
        self.random = Random(0)
        self.items = {item["id"]: item for item in json.loads(benchmark.read_text("utf-8"))}
        wordings = [item["scripts"] for item in self.items.values()]
        self.words = {}
        for script in wordings[0]:
            seen = sorted({word for each in wordings for word in each[script]["options"]})
            # Joined words stand in for the long tail of a real vocabulary.
            joined = ["".join(self.random.sample(seen, 2)) for _ in range(VOCABULARY)]
            self.words[script] = seen + joined
        ranks = range(1, VOCABULARY + 1)
        self.zipf = list(accumulate(1 / rank for rank in ranks))

    def reply(self, experiment, id, script):
        item = self.items[id]
        wording = item["scripts"].get(script) or item["control"]
        right = self.random.random() < 2 / 3
        answer = wording["answer"] if right else self.random.choice(wording["options"])
        if experiment == "ocr":
            return f"Text: {item['image_text']}\nAnswer: {answer}"
        if experiment == "cot":
            steps = (f"{step}. {self.prose(script, WORDS_A_STEP)}" for step in range(1, 6))
            return "\n".join([*steps, f"Answer: {answer}"])
        forms = [answer, f"{answer}.", f"The answer is **{answer}**.", None]
        [form] = self.random.choices(forms, [70, 15, 10, 5])
        return form or (self.prose(script, 8) if script in self.words else "I cannot tell.")

    def prose(self, script, length):
        ranks = self.random.choices(range(VOCABULARY), cum_weights=self.zipf, k=length)
        return " ".join(self.words[script][rank] for rank in ranks)

    def answer(self, requests):
        from scriptgap.models.protocol import Reply

        for request in requests:
            prompt, scripts = request.messages[-1].text, self.items[request.item]["scripts"]
            script = next((s for s in scripts if scripts[s]["question"] in prompt), "control")
            experiment = "cot" if "\n5." in prompt else "ocr" if "Text:" in prompt else "gap"
            yield Reply(request.key, self.reply(experiment, request.item, script))


def prepare(folder, sizes):
    """One whole run with pictures, and for each size a table of ten models' replies."""
    from scriptgap.authoring.generate import generate
    from scriptgap.files.writing import write_table
    from scriptgap.runs import run_folder
    from scriptgap.runs.job import make_job
    from scriptgap.runs.planner import plan_work

    benchmark = generate("pa", max(sizes), folder / "benchmark").path
    model = MadeUp(benchmark)
    # Stored in one go: a run saves each reply to disk on its own, which is not what is timed here.
    work = plan_work(make_job(benchmark, {"experiments": "all", "progress": False}), model, None)
    replies = model.answer(request for request, _ in work.requests.values())
    with run_folder.writing(folder / "one") as stored:
        bodies = ((key, body) for key, (_, body) in work.requests.items())
        stored.save_plan(work.plan, requests=bodies, pictures=work.pictures, results=replies)
    counts = []
    for size in sizes:
        ids = set(list(model.items)[:size])
        cells = [entry[1:5] for entry in work.plan.entries if entry.id in ids]
        rows = (
            (
                f"model-{number}",
                experiment,
                condition,
                id,
                script,
                model.reply(experiment, id, script),
            )
            for number in range(MODELS)
            for experiment, condition, id, script in cells
        )
        columns = ["model", "experiment", "condition", "id", "script", "reply"]
        write_table(folder / f"{size}.csv", columns, rows)
        counts.append(MODELS * len(cells))
    return counts


def score(folder, size):
    from scriptgap.cli.main import main as command

    out = (
        tempfile.mkdtemp(dir=folder)
        if (folder / f"ten-{size}").exists()
        else folder / f"ten-{size}"
    )
    arguments = ["score", folder / f"{size}.csv", "--benchmark", folder / "benchmark", "--out", out]
    with redirect_stdout(io.StringIO()), suppress(SystemExit):
        command(list(map(str, arguments)))
    assert Path(out, "report.html").is_file()


def score_in(checkout, folder, size):
    source = checkout.resolve(strict=True) / "src"
    sys.path.insert(0, str(source))
    score(folder, size)
    assert Path(sys.modules["scriptgap"].__file__).is_relative_to(source)


def evaluate_stored(folder, size):
    from scriptgap.analysis.evaluation import evaluate
    from scriptgap.reporting.result import Result

    assert len(Result(evaluate(folder / f"ten-{size}")).comparisons) == MODELS * (MODELS - 1) // 2


def write_again(run):
    from scriptgap.analysis.evaluation import evaluate
    from scriptgap.reporting.page import write_page
    from scriptgap.reporting.result import Result

    result = Result(evaluate(run))
    start = time.perf_counter()
    write_page(result, run / "report.html")
    return time.perf_counter() - start


def open_page(path):
    """Median seconds until the first item is drawn, and what the page says that it leaves out."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        times = []
        for _ in range(3):
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(path.resolve().as_uri())
            page.wait_for_selector("article.item")
            times.append(time.perf_counter() - start)
            omissions = page.locator("#items .notes li").all_inner_texts()
            page.close()
        return median(times), omissions


def measured(function, *arguments):
    start = time.perf_counter()
    returned = function(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return returned, time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def fresh(function, *arguments):
    """What a function returns in a process of its own, its seconds and its peak megabytes."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, function, *arguments).result()


def main(folder, items, against):
    sizes = [items // 4, items]
    counts, _, _ = fresh(prepare, folder, sizes)
    print(
        f"| {MODELS} models, all experiments | Items | Replies | Seconds | µs a reply | Peak MB |"
    )
    print("|---|---:|---:|---:|---:|---:|")
    for name, step in (
        ("`score`: import, scoring, statistics and page", score),
        ("Scoring and statistics, from the store", evaluate_stored),
    ):
        for size, count in zip(sizes, counts, strict=True):
            _, seconds, peak = fresh(step, folder, size)
            each = seconds / count * 1e6
            print(f"| {name} | {size:,} | {count:,} | {seconds:.1f} | {each:.0f} | {peak:.0f} |")
    if against:
        # By turns, since a machine's speed drifts.
        rounds = [
            (fresh(score_in, against, folder, items)[1], fresh(score, folder, items)[1])
            for _ in range(ROUNDS)
        ]
        theirs, ours = map(median, zip(*rounds, strict=True))
        each = ", ".join(f"{one:.1f} against {other:.1f}" for other, one in rounds)
        print(f"\n`score` is {theirs / ours:.2f} times as fast as in {against.name} ({each} s).")

    print(f"\n| Page of {items:,} items | MB | Seconds to write | Seconds to open | Left out |")
    print("|---|---:|---:|---:|---|")
    for name, run in (("One model, with pictures", "one"), (f"{MODELS} models", f"ten-{items}")):
        written, _, _ = fresh(write_again, folder / run)
        path = folder / run / "report.html"
        opened, omissions = open_page(path)
        megabytes, left_out = path.stat().st_size / 1e6, " ".join(omissions[:-1]) or "Nothing"
        print(f"| {name} | {megabytes:.1f} | {written:.1f} | {opened:.2f} | {left_out} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="Leave the runs in this folder.")
    parser.add_argument("--against", type=Path, help="Time `score` in this checkout too.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(options.keep or Path(scratch), options.items, options.against)

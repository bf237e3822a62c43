"""The page in a real headless Chromium."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.builders import item_records, write_benchmark_file
from support.report_runs import FAILED, asked, losing, read_csv, scored

import scriptgap
from scriptgap.reporting.readings import RULES

pytestmark = pytest.mark.slow

MARKUP = "</script><!--<script>window.injected=1</script><img src=x onerror='window.injected=1'>"


@pytest.fixture(scope="module")
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        give_up = pytest.fail if os.environ.get("SCRIPTGAP_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("chromium is not on the PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def visit(chromium):
    """Open a result's page. Any request, complaint, dialog or injected script fails the test."""
    pages, troubles = [], []

    def open_page(result, address="", **options):
        page = chromium.new_page(offline=True, **options)
        own = result.report.resolve().as_uri()

        def on_request(request):
            if request.url.partition("#")[0] != own and not request.url.startswith("data:"):
                troubles.append(request.url)

        page.on("request", on_request)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: troubles.append(str(what)))
        page.goto(own + address)
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        assert page.evaluate("window.injected") is None
        page.close()
    assert troubles == []


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """All experiments on 16 items. Shahmukhi is wrong on q0 to q3, and unreadable on q4."""

    def behave(seen):
        number = int(seen.id[1:])
        answer = seen.right_if(number != 15 and (seen.script != "shahmukhi" or number > 3))
        if not seen.has_picture:
            return seen.right_if(number == 9)
        if seen.wants_steps:
            options = seen.record["scripts"][seen.script]["options"]
            steps = [f"{step}. {word}" for step, word in enumerate(options, 1)]
            return "\n".join([*steps, f"Answer: {answer}"])
        if seen.wants_transcript:
            return f"Text: {seen.record['image_text']}\nAnswer: {answer}"
        return "I Cannot read this" if (number, seen.script) == (4, "shahmukhi") else answer

    folder = tmp_path_factory.mktemp("study")
    return asked(folder, behave, 16, experiments="all", control=True, signs=True)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two models on 40 items. The second misses in Shahmukhi in every way, and lacks replies."""
    records = item_records(40, control=True)
    records[1]["scripts"]["gurmukhi"]["question"] = "ਖ਼ਤਰਾ ਆਮ ٤۲ Mačka"
    said = dict.fromkeys(range(18), "I cannot read this") | {
        18: "A) نہیں",
        19: "बिल्ली",
        20: ("", "refused"),
        21: ("", "length"),
        22: "",
        23: False,
        24: records[24]["scripts"]["roman"]["answer"],
    }

    def troubled(number, script):
        if script == "roman" and number in (0, 30, 31):
            return FAILED
        if script == "gurmukhi":
            return number not in (2, 35)
        return said.get(number, True) if script == "shahmukhi" else True

    models = {"fair-" + "long" * 20: losing(0), "troubled": troubled}
    return scored(tmp_path_factory.mktemp("mixed"), models, records)


def choose(page, label, option):
    page.get_by_label(label, exact=True).select_option(label=option)


def shown(page):
    return page.locator("article.item h3").all_inner_texts()


def test_the_verdict_comes_first_and_the_filters_work(visit, study):
    page = visit(study)
    expect(page.locator("h1")).to_have_text(study.evaluations[0].verdict.headline)
    expect(page.locator("#count")).to_have_text("16 of 16 items")
    assert page.locator("article.item img").first.evaluate("i => i.decode().then(() => i.width)")

    page.get_by_label("Show", exact=True).select_option("split")
    assert shown(page) == ["q0", "q1", "q2", "q3", "q4"]
    page.get_by_label("Category", exact=True).select_option("kind0")
    assert shown(page) == ["q0", "q2", "q4"]
    choose(page, "In any script", "Unreadable, of any kind")
    assert shown(page) == ["q4"]
    expect(page.locator(".sought")).to_have_text(
        "I Cannot read this? Unreadable: in another script · names no option"
    )
    choose(page, "In Roman", "Not right")
    expect(page.locator("#count")).to_have_text("0 of 16 items")

    page.get_by_role("link", name="Clear the filters").click()
    choose(page, "In Gurmukhi", "Right")
    choose(page, "In Shahmukhi", "Wrong choice")
    assert shown(page) == ["q0", "q1", "q2", "q3"]
    page.get_by_title("Enlarge").first.click()
    assert page.locator("dialog img").bounding_box()["width"] > 500
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_any_script_leaves_out_the_english_control(visit, tmp_path):
    def behave(seen):
        return seen.right_if(seen.script != "control")

    page = visit(asked(tmp_path, behave, 4, control=True), "#items?any=wrong")
    assert shown(page) == []
    choose(page, "In any script", "Any reply")
    choose(page, "In English control", "Wrong choice")
    assert len(shown(page)) == 4


# Follows each link to items, and gives its words, its table's row and the browser's count.
FOLLOW_LINKS = """scope => [...document.querySelectorAll(`${scope} [href^="#items?"]`)]
.map(link => {
    link.click();
    const row = link.closest("tr"), cell = link.closest("td, th");
    return {
        text: link.textContent,
        row: row?.cells[0].textContent,
        column: row?.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent,
        count: document.getElementById("count").textContent,
    };
})"""


def followed(page, scope):
    links = page.evaluate(FOLLOW_LINKS, scope)
    return [link | {"items": int(link["count"].split()[0])} for link in links]


def test_each_link_opens_exactly_the_items_that_it_counts(visit, mixed, tmp_path):
    page = visit(mixed)
    rows = read_csv(scriptgap.export(mixed.report.parent, tmp_path / "all.csv"))
    exported = Counter((r["script"], r["outcome"]) for r in rows if r["model"] == "troubled")
    names = {"Right": "correct", "Unreadable": "unparsed", "Cut off": "truncated"}
    names["No reply"] = "error"
    cells = {
        (c["row"].lower(), c["column"]): c["items"] for c in followed(page, "#model-2-accuracy")
    }
    assert cells.pop(("shahmukhi", "In another script")) == 1
    assert {(s, names.get(c, c.lower())): n for (s, c), n in cells.items()} == exported

    causes, combinations = (followed(page, f"#model-2-{s}") for s in ("why", "consistency"))
    assert len(causes) >= 12
    assert sum(link["items"] for link in combinations) == 37
    assert all(int(link["text"].split()[0]) == link["items"] for link in causes + combinations)

    kind0 = {c["column"]: c for c in followed(page, "#model-2-categories") if c["row"] == "kind0"}
    assert (kind0["Category"]["items"], kind0["Items"]["items"]) == (20, 18)
    for column in ("Gurmukhi", "Shahmukhi", "Roman", "SCR"):
        assert kind0[column]["text"].startswith(f"{kind0[column]['items'] / 18:.1%}")
    assert kind0["Gap"]["items"] == 11


def test_replies_are_counted_where_an_item_has_several(visit, study):
    page = visit(study, "#items?experiment=order&in.roman=correct&in.shahmukhi=missed")
    expect(page.locator("#count")).to_have_text("5 of 16 items · 30 such replies")
    page.select_option("#condition", index=1)
    expect(page.locator(".sought")).to_have_count(10)


def test_items_that_the_figures_leave_out_are_marked(visit, mixed):
    page = visit(mixed, "#items?model=2&in.gurmukhi=correct")
    expect(page.locator("#count")).to_have_text(
        "38 of 40 items · 35 counted in the figures, 3 left out"
    )
    choose(page, "In the figures", "Left out")
    assert shown(page) == ["q0", "q30", "q31"]
    expect(page.locator(".left-out")).to_have_count(3)


def test_the_main_cause_is_two_clicks_away_and_its_view_can_be_sent_and_printed(
    visit, mixed, tmp_path
):
    page = visit(mixed)
    page.get_by_role("link", name="troubled").click()
    page.get_by_role("link", name="See the main cause in Shahmukhi").click()
    expect(page.locator("#count")).to_have_text("18 of 40 items")
    expect(page.locator(".sought").first).to_be_in_viewport()

    choose(page, "Category", "kind1")
    narrowed = shown(page)
    page.reload()
    assert shown(page) == narrowed
    assert len(narrowed) == 10
    page.go_back()
    expect(page.locator("#category")).to_have_value("")
    expect(page.locator("#count")).to_have_text("18 of 40 items")

    sent = visit(mixed, "#" + page.url.partition("#")[2])
    expect(sent.get_by_label("In Shahmukhi")).to_have_value("foreign")
    expect(sent.locator("#model-2")).to_have_attribute("open", "")
    expect(sent.locator("#count")).to_be_in_viewport()
    sent.pdf(path=tmp_path / "view.pdf")
    text = subprocess.check_output(["pdftotext", tmp_path / "view.pdf", "-"], text=True)
    assert re.findall(r"\bq(\d+)\b", text) == [str(n) for n in (*range(1, 18), 19)]
    assert "In Shahmukhi: Unreadable: in another script" in text

    sent.evaluate("() => { window.print = () => {} }")
    sent.get_by_role("button", name="Print these items").click()
    sent.pdf(path=tmp_path / "items.pdf")
    alone = subprocess.check_output(["pdftotext", tmp_path / "items.pdf", "-"], text=True)
    assert alone.startswith("Items\ntroubled")
    assert len(re.findall(r"\bq\d+\b", alone)) == 18

    sent.get_by_role("link", name="q3", exact=True).click()
    sent.reload()
    assert shown(sent) == ["q3"]
    expect(sent.locator("#model")).to_have_value("2")


def test_scores_in_two_languages_lead_to_their_items_and_claim_no_cause(visit, tmp_path):
    for name, weak, lost in (("sr", "srp_Cyrl", 3), ("tt", "tat_Cyrl", 20)):
        rows = [f"m,{n},{weak},{n >= lost}\nm,{n},{weak[:4]}Latn,1" for n in range(40)]
        table = tmp_path / f"{name}.csv"
        table.write_text("\n".join(["model,id,script,correct", *rows]), encoding="utf-8")
        scriptgap.score(table, out=tmp_path / name)
    page = visit(scriptgap.report([tmp_path / "sr", tmp_path / "tt"], out=tmp_path / "both"))
    page.locator("#overview").get_by_role("link", name="50.0").click()
    page.get_by_role("link", name="replies that the source judged wrong, on 20 items").click()
    expect(page.locator("#count")).to_have_text("20 of 40 items")
    expect(page.locator(".sought").first).to_have_text(
        "The reply was not recorded✗ Wrong · as judged where it was made"
    )


def test_a_remedys_reply_stands_under_what_the_model_was_asked(visit, tmp_path):
    class Unsure:
        name = "unsure"

        def answer(self, requests):
            for each in requests:
                yield scriptgap.Reply(each.key, "ne znam" if each.item == "q0" else each.options[0])

    scripts = {
        "latin": {"question": "Šta je ovo?", "options": ["pas", "lav"], "answer": "pas"},
        "cyrillic": {"question": "Ко је то?", "options": ["пас", "лав"], "answer": "пас"},
    }
    benchmark = write_benchmark_file(
        tmp_path, [{"id": f"q{n}", "scripts": scripts} for n in (0, 1)]
    )
    options = {"remedies": "pivot,vote", "pivot": "latin", "language": "sr", "progress": False}
    page = visit(scriptgap.run(benchmark, Unsure(), out=tmp_path / "run", **options))
    page.get_by_role("link", name="pivot (into Latin)").first.click()
    expect(page.locator("#count")).to_have_text("2 of 2 items")
    expect(page.locator("#condition")).to_have_value("With pivot")
    converted = page.locator(".answer", has_text="With pivot").filter(has_text="Ko je to?").first
    # The reply is in the script that the model was shown, so that is not its fault.
    expect(converted).to_contain_text("Unreadable: no clear answer")
    expect(page.locator(".answer", has_text="With vote").last).to_contain_text("wins the vote")


def test_an_address_opens_its_model_and_never_anothers_items(visit, mixed):
    page = visit(mixed, "#model-2")
    expect(page.locator("#model-2 .subject")).to_be_in_viewport()
    page.locator("#model-2 nav").get_by_role("link", name="Items").click()
    expect(page.locator("article.item").first).to_contain_text("I cannot read this")
    for stale in ("model=7", "category=gone", "experiment=cot", "show=constructor", "any=odd"):
        page.evaluate("filter => location.hash = `#items?${filter}`", stale)
        assert shown(page) == []
        expect(page.locator(f"#{stale.split('=')[0]}")).to_have_value(stale.split("=")[1])


def test_search_ignores_what_the_matcher_ignores(visit, mixed):
    page = visit(mixed)

    def count(text):
        page.fill("#text", text)
        return int(page.locator("#count").inner_text().split()[0])

    assert 0 < count("بلی") == count("بلّی") == count("بلي") < 40
    assert 0 < count("کتا") == count("كتا") < 40
    for text in ("ਖ਼ਤਰਾ", "ਖਤਰਾ", "ਅ\u0a3eਮ", "42", "MACKA", "q1"):
        assert (count(text), shown(page)) == (1, ["q1"])


def test_a_reply_has_its_own_direction_font_and_label(visit, mixed):
    page = visit(mixed, "#items?model=2&in.shahmukhi=missed")
    page.get_by_role("button", name="Show more items").click()
    line = page.locator(".reply .written", has_text="A) نہیں")
    expect(line).to_have_css("direction", "rtl")
    expect(line).to_have_css("unicode-bidi", "isolate")
    expect(page.locator(".answer", has_text="the provider withheld")).not_to_contain_text("Empty")
    # Gurmukhi and Arabic for the items, and Devanagari for one reply.
    statuses = page.evaluate("document.fonts.ready.then(f => [...f].map(face => face.status))")
    assert statuses == ["loaded"] * 3


def test_every_rule_in_the_manual_has_its_words():
    manual = (Path(__file__).parents[2] / "docs/matching.md").read_text(encoding="utf-8")
    rules = set(re.findall(r"^\| (?:`\w+` )?(?:\| )?`([a-z_]+)` \|", manual, re.MULTILINE))
    assert {"exact", "no_option", "provider"} <= rules
    assert rules - {"empty"} <= RULES.keys()


def test_text_search_and_the_other_experiments(visit, study):
    page = visit(study)
    for text, ids in (("cannot READ", ["q4"]), ("تصویر 12", ["q12"]), (".*", [])):
        page.fill("#text", text)
        assert shown(page) == ids
    page.fill("#text", "")
    page.select_option("#show", "none")
    assert shown(page) == ["q15"]
    page.select_option("#experiment", "blind")
    page.select_option("#show", "right")
    assert shown(page) == ["q9"]
    for experiment, replies in (("fewshot", 12), ("order", 9), ("cot", 3), ("ocr", 3)):
        page.select_option("#experiment", experiment)
        expect(page.locator("article.item").first.locator(".reply")).to_have_count(replies)


def test_right_to_left_text_is_isolated_tagged_and_has_its_font(visit, study):
    page = visit(study)
    question = page.locator(".question", has_text="تصویر 0")
    expect(question).to_have_attribute("dir", "rtl")
    expect(question).to_have_attribute("lang", "pa-Arab")
    expect(question).to_have_css("unicode-bidi", "isolate")
    expect(page.locator(".reply .written", has_text="I Cannot")).to_have_css("direction", "ltr")
    statuses = page.evaluate("document.fonts.ready.then(f => [...f].map(face => face.status))")
    assert statuses == ["loaded", "loaded"]


def test_it_works_by_keyboard(visit, study):
    page = visit(study)
    page.get_by_role("link", name="Items", exact=True).focus()
    for key in ("Enter", "Tab", "Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("5 of 16 items")
    page.keyboard.press("ArrowUp")
    assert len(shown(page)) == 12
    page.get_by_role("button", name="Show more items").press("Enter")
    assert len(shown(page)) == 16
    expect(page.locator("article.item").nth(12)).to_be_focused()


def test_it_fits_a_phone_and_follows_dark_mode(visit, study):
    page = visit(study, viewport={"width": 340, "height": 700}, color_scheme="dark")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(21, 24, 27)")


def test_a_long_model_name_leaves_room_for_figures_on_a_phone(visit, tmp_path):
    models = {f"hf/{'experiments' * 6}/checkpoint-{n}": losing(n) for n in range(4)}
    page = visit(scored(tmp_path, models, 12), viewport={"width": 340, "height": 700})
    figure = page.locator("#leaderboard td").first.bounding_box()
    assert figure["x"] + figure["width"] < 340
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_text_from_a_benchmark_or_a_model_stays_text(visit, tmp_path):
    script = "<i>odd</i> \"'"
    records = item_records(4)
    for number, record in enumerate(records):
        record["id"] = f"<b>q{number}</b>"
        record["category"] = ("__proto__", MARKUP)[number % 2]
        record["scripts"][script] = record["scripts"].pop("roman")
        record["scripts"][script]["question"] = MARKUP
    models = {MARKUP: lambda number, script: MARKUP + "\u2028\x00", "x" * 300: losing(2)}
    page = visit(scored(tmp_path, models, records), viewport={"width": 340, "height": 700})
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("#model-1 .subject")).to_be_visible()
    expect(page.locator("#model-1-categories")).to_contain_text(MARKUP)
    assert page.locator(".reply").first.text_content() == MARKUP + "\u2028\x00"
    assert page.locator("script").count() == 2
    assert page.locator("img, main i:not(.legend i), h3 b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    page.select_option("#model", "2")
    page.select_option("#category", "__proto__")
    page.select_option("#show", "split")
    assert shown(page) == ["<b>q0</b>"]


def test_the_policy_stops_a_script_that_is_not_ours(chromium, study, tmp_path):
    altered = tmp_path / "altered.html"
    source = study.report.read_text(encoding="utf-8")
    extra = "<script>window.injected=1</script></main>"
    altered.write_text(source.replace("</main>", extra), encoding="utf-8")
    page = chromium.new_page(offline=True)
    page.goto(altered.as_uri())
    expect(page.locator("#count")).to_have_text("16 of 16 items")
    assert page.evaluate("window.injected") is None

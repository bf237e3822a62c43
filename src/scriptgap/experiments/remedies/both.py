"""Show the original and its transliteration together."""

from collections.abc import Callable, Sequence

from scriptgap.experiments.records import Shown
from scriptgap.experiments.remedies.pivot import transliterated
from scriptgap.experiments.remedies.remedy import Answer, Recipe, Remedy
from scriptgap.options import AnswerBy


def show(plain: Shown, pivot: str, respell: Callable[[str], str], way: AnswerBy) -> Shown:
    turned = transliterated(plain, pivot, respell, way)
    if way == "similarity":
        # An encoder has scored the original already, so `average` needs only the other half.
        return turned
    pairs = zip(plain.options, turned.options, strict=True)
    return Shown(
        script=pivot,
        question=f"{plain.question}\n{turned.question}",
        options=tuple(f"{own} ({other})" for own, other in pairs),
        spellings=turned.options,
    )


def average(answers: Sequence[Answer]) -> int | None:
    scores = [each.scores for each in answers if each.scores is not None]
    if len(scores) < len(answers):
        return None
    sums = list(map(sum, zip(*scores, strict=True)))
    return sums.index(max(sums)) if sums.count(max(sums)) == 1 else None


def code(recipe: Recipe) -> str:
    if recipe.answer_by == "similarity":
        return f"""{recipe.respell}
def choose(question, options, script, ask):
    # ask(question, options) gives each option's cosine with the picture.
    scores = list(ask(question, options))
    if script in {recipe.sources!r}:
        more = ask(respell(question, script), [respell(o, script) for o in options])
        scores = [one + other for one, other in zip(scores, more)]
    return scores.index(max(scores)) if scores.count(max(scores)) == 1 else None
"""
    return f"""{recipe.respell}
def choose(question, options, script, ask):
    # ask(question, options) calls your model, and gives an option's index.
    if script in {recipe.sources!r}:
        question += "\\n" + respell(question, script)
        options = [f"{{option}} ({{respell(option, script)}})" for option in options]
    return ask(question, options)
"""


REMEDY = Remedy(
    name="both",
    does="shows the original with its transliteration (an encoder's similarities are averaged)",
    show=show,
    code=code,
    combine={"similarity": average},
)

"""Ask in the pivot script instead."""

from collections.abc import Callable

from scriptgap.experiments.records import Shown
from scriptgap.experiments.remedies.remedy import Recipe, Remedy
from scriptgap.options import AnswerBy


def transliterated(own: Shown, pivot: str, respell: Callable[[str], str], _: AnswerBy) -> Shown:
    options = tuple(map(respell, own.options))
    return Shown(script=pivot, question=respell(own.question), options=options)


def code(recipe: Recipe) -> str:
    return f"""{recipe.respell}
def choose(question, options, script, ask):
    # ask(question, options) calls your model, and gives an option's index.
    if script in {recipe.sources!r}:
        question = respell(question, script)
        options = [respell(option, script) for option in options]
    index = ask(question, options)
    return None if index is None or options.count(options[index]) > 1 else index
"""


REMEDY = Remedy(
    name="pivot",
    does="transliterates the question and options into the pivot script",
    show=transliterated,
    code=code,
)

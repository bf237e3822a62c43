"""Let the model itself rewrite the question in the pivot script, and then answer."""

from dataclasses import replace

from scriptgap.experiments.remedies.remedy import Recipe, Remedy
from scriptgap.experiments.templates import PromptTemplate

_TEMPLATE = PromptTemplate(
    text="{question}\nOptions:\n{options}\nFirst rewrite the question and the options in {script} "
    'script, word for word and without translating. Then, on a last line, write "Answer:" and '
    "the correct option as it stands in the list above."
)


def code(recipe: Recipe) -> str:
    return f"""PROMPT = {recipe.prompt!r}

def choose(question, options, script, ask, chat):
    # ask(question, options) gives an option's index, and chat(prompt) a reply.
    if script not in {recipe.sources!r}:
        return ask(question, options)
    reply = chat(PROMPT.format(question=question, options="\\n".join(options)))
    answer = reply.rpartition("Answer:")[2].strip()
    return options.index(answer) if answer in options else None
"""


REMEDY = Remedy(
    name="rewrite",
    does="has the model rewrite the question in the pivot script before it answers",
    show=lambda own, pivot, *_: replace(own, script=pivot),
    code=code,
    converts=False,
    template=_TEMPLATE,
    cannot_answer_by={
        "similarity": "a dual encoder writes nothing",
        "likelihood": "scoring the options leaves no room to rewrite the question",
    },
)

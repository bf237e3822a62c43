"""What the experiments' requests have in common. Nothing here depends on the script."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import mode
from typing import TypeVar

from scriptgap.benchmarks.items import CONTROL, Benchmark, Item, Wording
from scriptgap.experiments.draws import Draws
from scriptgap.experiments.records import Ask, Settings, Shown, Turn
from scriptgap.experiments.templates import PromptTemplate, captions, templates_for
from scriptgap.languages.casing import Casing, casing_of

ANSWER_CAP = 256
# Tokens left for a marker or a short sentence around the longest option.
SLACK = 64

T = TypeVar("T", int, str)


class Prompter:
    """Renders prompts for the items of a whole benchmark, whichever of them are sampled."""

    def __init__(
        self,
        benchmark: Benchmark,
        settings: Settings,
        templates: Mapping[str, PromptTemplate],
        kept: Draws | None = None,
    ) -> None:
        # Orders and examples are taken from `kept` if it has them, and all are noted in `drawn`.
        self.kept = kept or Draws()
        self.drawn = Draws()
        self.benchmark = benchmark
        self.settings = settings
        self.templates = templates_for(settings, templates)
        self.units = benchmark.units
        self.unit_of = {item.id: unit for unit, items in self.units.items() for item in items}

    def shuffled(self, things: Iterable[T], *purpose: str) -> list[T]:
        """A seeded order that no release of Python or NumPy can change."""
        seed = json.dumps([self.settings.seed, *purpose])
        return sorted(things, key=lambda thing: hashlib.sha256(f"{seed}{thing}".encode()).digest())

    def option_order(self, item: Item) -> tuple[int, ...]:
        """A unit's items share one order, so that a model that ignores pictures is at chance."""
        count, unit = item.option_count, self.unit_of[item.id]
        if not self.settings.rules.shuffles_options:
            return tuple(range(count))
        if item.id not in self.drawn.orders:
            alike = [other.id for other in self.units[unit] if other.option_count == count]
            kept = (self.kept.orders.get(id, ()) for id in alike)
            order = mode(
                [order for order in kept if len(order) == count]
                or [tuple(self.shuffled(range(count), "options", unit))]
            )
            self.drawn.orders.update(dict.fromkeys(alike, order))
        return self.drawn.orders[item.id]

    def answer_cap(self, item: Item) -> int:
        """Room for the longest option in any script, even at one token a byte."""
        if self.settings.rules.answer_cap:
            return self.settings.rules.answer_cap
        options = [option for wording in item.scripts.values() for option in wording.options]
        return max(ANSWER_CAP, SLACK + max(len(option.encode()) for option in options))

    def render(
        self, template: str, item: Item, script: str, order: Sequence[int], **more: str
    ) -> str:
        wording, record = item.wording(script), self.benchmark.script(script)
        return self.templates[template].format(
            question=wording.asked,
            options="\n".join(wording.options[index] for index in order),
            script="Latin" if script == CONTROL else record.label,
            script_tag=record.own_name or record.label,
            **more,
        )

    def ask(
        self,
        experiment: str,
        item: Item,
        script: str,
        *,
        template: str | None = None,
        condition: str | None = None,
        order: tuple[int, ...] | None = None,
        before: Sequence[Turn] = (),
        picture: bool = True,
        cap: int | None = None,
        shown: Shown | None = None,
        **more: str,
    ) -> Ask:
        """The item's question, or what is `shown` in its place, as the last turn of a chat."""
        order = order or self.option_order(item)
        worded, written = item, script
        if shown is not None:
            wording = Wording(shown.question, shown.options, answer="")
            worded, written = replace(item, scripts={shown.script: wording}), shown.script
        texts: tuple[str, ...] = ()
        if self.settings.caption is None:
            text = self.render(template or experiment, worded, written, order, **more)
        else:
            casing = Casing() if written == CONTROL else casing_of(self.benchmark.language)
            unordered = captions(self.settings.caption, worded.wording(written), casing)
            texts = tuple(unordered[index] for index in order)
            text = "\n".join(texts)
        turns = (*before, Turn("user", text, picture_of=picture_of(item) if picture else None))
        if self.settings.system:
            # Some chat templates take only one system turn, so an experiment's own is joined to it.
            rules = [self.settings.system, *(each.text for each in turns if each.role == "system")]
            chat = (each for each in turns if each.role != "system")
            turns = (Turn("system", "\n\n".join(rules)), *chat)
        cap = self.settings.max_tokens or cap or self.answer_cap(item)
        return Ask(
            experiment=experiment,
            condition=condition,
            id=item.id,
            script=script,
            order=order,
            turns=turns,
            max_tokens=cap,
            captions=texts,
            shown=shown,
        )


def picture_of(item: Item) -> str | None:
    return None if item.image_path is None else item.id

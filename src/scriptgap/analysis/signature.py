"""One line that tells whether two figures were measured alike."""

import hashlib
from collections.abc import Mapping, Sequence

from scriptgap.benchmarks.writing import item_record
from scriptgap.experiments.registry import EXPERIMENTS
from scriptgap.models.hosted.tuning import NO_PENALTY, effort_sent
from scriptgap.models.protocol import Setting
from scriptgap.models.served import answering_model, ignores_temperature
from scriptgap.options import MatcherName
from scriptgap.runs.plan import KEPT_DRAWS, Entry, Plan, known_digest
from scriptgap.runs.store import to_json
from scriptgap.version import __version__

_SHORT = 8


def items_digest(plan: Plan) -> str:
    """Of the items' wordings and pictures, whatever their order in the file."""
    items = sorted(plan.benchmark.items, key=lambda item: item.id)
    return _digest([(item_record(item), known_digest(plan.pictures, item.id)) for item in items])


def signature(
    plan: Plan,
    digest: str,
    entries: Sequence[Entry],
    matcher: MatcherName,
    sent: Sequence[Mapping[str, Setting]],
    served: str | None,
) -> str:
    """For the model that has these entries."""
    settings, model = plan.settings, entries[0].model
    parts: dict[str, Setting] = {
        "model": model,
        "served": None if served == model.partition("/")[2] else served,
        "benchmark": f"{plan.benchmark.name}@{digest}",
        "items": sum(not item.try_of for item in plan.benchmark.items),
        "protocol": settings.protocol,
        "matcher": None if matcher == settings.protocol else matcher,
    }
    if plan.identity is None:
        parts |= {"replies": "imported", "labels": settings.labels, "chance": settings.chance}
        parts["verdicts"] = settings.source if matcher == "source" else None
    else:
        parts |= {
            "answer_by": settings.answer_by,
            "seed": settings.seed,
            # The seed tells the option orders, unless some outlived an edit of the benchmark.
            "orders": _digest(sorted({(entry.id, entry.order) for entry in entries}))
            if KEPT_DRAWS in plan.notes
            else None,
            "caption": settings.caption,
            "temperature": None
            if settings.caption
            else _temperature(settings.temperature_asked, sent, answering_model(model, served)),
            "max_tokens": settings.max_tokens,
        }
        for name, experiment in EXPERIMENTS.items():
            if keys := sorted(entry.key for entry in entries if entry.experiment == name):
                parts |= experiment.signature(settings, _digest(keys))
        parts |= {
            # A server's address is private, but two servers may give one name to two models.
            "server": _digest(plan.identity["endpoint"]) if plan.at_custom_endpoint else None,
            "prompts": _digest(sorted(settings.prompts.items())) if settings.prompts else None,
            "system": settings.system and _digest(settings.system),
        }
        if plan.at_custom_endpoint and sent:
            parts |= {name: sent[0].get(name) for name in NO_PENALTY}
        # Flags that are off are left out. Tiling is kept, since most models have it on.
        parts |= {
            name: value[:_SHORT] if name.endswith("revision") and isinstance(value, str) else value
            for name, value in identity_as_sent(plan, sent).items()
            if name not in parts and name != "endpoint" and (value is not False or name == "tiling")
        }
    # Its folds, cues and scripts decide how a reply is read.
    language = plan.benchmark.language
    parts["language"] = f"{language.code}@{_digest(language.model_dump(exclude_defaults=True))}"
    parts["scriptgap"] = __version__
    return "|".join(f"{name}:{_shown(value)}" for name, value in parts.items() if value is not None)


def identity_as_sent(plan: Plan, sent: Sequence[Mapping[str, Setting]]) -> dict[str, Setting]:
    """The identity holds the effort that was asked for, which the model may have refused."""
    identity = dict(plan.identity or {})
    if "reasoning_effort" in identity and sent:
        identity["reasoning_effort"] = "+".join(sorted(set(map(effort_sent, sent))))
    return identity


def _temperature(wanted: float, sent: Sequence[Mapping[str, Setting]], model: str) -> Setting:
    """A model that refuses a temperature, or ignores it, uses its own."""
    its_own = ignores_temperature(model) or any("temperature" not in each for each in sent)
    return "default" if its_own else wanted


def _shown(value: Setting) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _digest(value: object) -> str:
    return hashlib.sha256(to_json(value).encode()).hexdigest()[:_SHORT]

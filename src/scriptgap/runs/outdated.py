"""Which stored replies a new plan leaves out, and why."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import fields

from scriptgap.experiments.records import Settings
from scriptgap.options import flag_name
from scriptgap.runs.plan import Entry, Plan


def outdated(
    earlier: Plan, plan: Plan, replied: Container[str], now: Mapping[str, str]
) -> Counter[str]:
    """Count the replies by cause. `now` gives the present id of each earlier item."""
    keys = {entry.key for entry in plan.entries}
    gone = {e.key: e for e in reversed(earlier.entries) if e.key in replied and e.key not in keys}
    if not gone:
        return Counter()
    cells = {(e.experiment, e.condition, e.id, e.script): e for e in plan.entries}
    old_items, items = earlier.benchmark.by_id, plan.benchmark.by_id
    flags = [
        flag_name(field.name)
        for field in fields(Settings)
        if field.name not in ("remedies", "language")
        and getattr(earlier.settings, field.name) != getattr(plan.settings, field.name)
    ]

    def cause(old: Entry) -> str:
        if (old.model, earlier.identity) != (plan.entries[0].model, plan.identity):
            return "the model, its address or its revision is another"
        if old.id not in now:
            return "their item was removed"
        if old.script in earlier.benchmark.scripts and old.script not in plan.benchmark.scripts:
            return "their script was removed or renamed"
        new = cells.get((old.experiment, old.condition, now[old.id], old.script))
        if new is not None:
            was, wording = old_items[old.id].wording(old.script), items[new.id].wording(new.script)
            if (was.asked, was.options) != (wording.asked, wording.options):
                return "their wording changed"
            if earlier.pictures.get(old.id) != plan.pictures.get(new.id):
                return "their picture changed"
        if flags:
            return f"{', '.join(flags)} changed"
        if new is None:
            return "an edit touches their item or group, which this command does not ask again"
        if new.order != old.order:
            return "their options now stand in the one order of their group"
        if old.experiment == "fewshot":
            return "their solved examples changed with an edit to another item"
        return "their prompt or token cap changed with an edit elsewhere in their item or language"

    return Counter(map(cause, gone.values()))


def outdated_note(causes: Counter[str], missing: int) -> str:
    why = "; ".join(f"{count:,} because {cause}" for cause, count in causes.most_common())
    total = causes.total()
    subject = f"{total:,} stored replies no longer apply"
    if total == 1:
        subject = "1 stored reply no longer applies"
    return f"{subject}: {why}. Nothing is deleted. Requests to ask: {missing:,}."

"""What a run would ask and cost, with no model called and nothing written."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from scriptgap.models.prices import estimate_tokens
from scriptgap.models.protocol import Model, Reply, Request
from scriptgap.models.served import main_model, stand_in
from scriptgap.runs import run_folder
from scriptgap.runs.budget import Tariff
from scriptgap.runs.job import Job
from scriptgap.runs.outdated import outdated_note
from scriptgap.runs.planner import plan_work


@dataclass(frozen=True)
class Estimate:
    """The requests that are still to be asked. Tokens are rough; None is an unknown price."""

    model: str
    items: int
    experiments: tuple[str, ...]
    requests: int
    stored: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    prompt: str
    notes: tuple[str, ...]
    # The stored replies that the folder's figures rest on, and that would no longer apply.
    outdated: int = 0
    # Whether the price is a batch's.
    batch: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def estimate(job: Job, model: Model, folder: Path) -> Estimate:
    with run_folder.reading(folder) if run_folder.holds_run(folder) else nullcontext() as stored:
        work = plan_work(job, model, stored)
        submitted = {key for batch in stored.batches() for key in batch.lines} if stored else set()
        served = main_model(stored.served(work.requests)) if stored else None
    missing = [request for request in work.missing if request.key not in submitted]
    requests = [request for request, _ in work.requests.values()]
    tokens = [estimate_tokens(model.name, request) for request in missing]
    kind = Reply("", "", served_model=served, batched=job.batch)
    replies = (replace(kind, input_tokens=i, output_tokens=o) for i, o in tokens)
    causes = [outdated_note(work.outdated, len(tokens))] if work.outdated else []
    if waiting := len(work.missing) - len(missing):
        causes.append(f"{waiting:,} more requests are in batches that were submitted already.")
    if other := stand_in(model.name, served):
        causes.append(f"{other} answers in place of {model.name}, and the price is that model's.")
    return Estimate(
        model=model.name,
        items=len(work.plan.benchmark.items),
        experiments=tuple(dict.fromkeys(entry.experiment for entry in work.plan.entries)),
        requests=len(tokens),
        stored=work.stored,
        input_tokens=sum(inputs for inputs, _ in tokens),
        output_tokens=sum(outputs for _, outputs in tokens),
        cost_usd=Tariff(model.name, work.plan.at_custom_endpoint, job.price).cost(*replies),
        prompt=_rendered(requests[0]),
        notes=(*causes, *work.plan.notes),
        outdated=work.outdated.total(),
        batch=job.batch,
    )


def _rendered(request: Request) -> str:
    lines = []
    for message in request.messages:
        if message.picture is not None:
            lines.append("[picture, {} x {}]".format(*message.picture.size))
        lines.append(message.text)
    return "\n".join(lines)

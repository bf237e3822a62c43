"""A cap on spending, held by handing a model only the requests that the money left can pay for.

Two tests decide. A unit is begun only if its likely cost fits, so that a run ends on a whole unit.
A request is sent only if it fits even should every call in flight cost the most that it can. So
only the last reply can pass the cap.
"""

import threading
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from scriptgap.errors import InputError, RunStopped
from scriptgap.matching import shows_thinking
from scriptgap.models.batches import Wasted
from scriptgap.models.hosted.dispatch import POLL_SECONDS
from scriptgap.models.prices import BATCH_SHARE, Price, cost_usd, estimate_tokens, most_tokens
from scriptgap.models.protocol import (
    TOKEN_COUNTS,
    Failure,
    Model,
    Reply,
    Request,
    identity_of,
    is_cap,
)
from scriptgap.models.registry import is_hosted, is_local
from scriptgap.runs.planner import Work
from scriptgap.runs.store import Store

# A unit is expected to cost this much more than the replies so far suggest.
_MARGIN = 1.5
_NO_TOKENS: dict[str, Any] = dict.fromkeys(TOKEN_COUNTS, 0)
# Guards every budget, since a study's runs share one from several threads.
_changed = threading.Condition()


@dataclass(kw_only=True, eq=False)
class Budget:
    """Dollars for one run, or for all the runs of a study."""

    cap: float
    spent: float
    # What the message calls the cap, when it stops a run.
    name: str = "--max-cost"
    # The likely cost of each request that was promised, and the highest of each one in flight.
    promised: float = 0.0
    at_risk: float = 0.0
    # Whether it has stopped a run.
    reached: bool = False

    def add(self, *, spent: float = 0.0, promised: float = 0.0, at_risk: float = 0.0) -> None:
        with _changed:
            self.spent += spent
            self.promised += promised
            self.at_risk += at_risk
            _changed.notify_all()

    @property
    def may_recover(self) -> bool:
        """Whether money is set aside that may come back. Less than this is rounding."""
        return self.at_risk > 1e-6


@dataclass(frozen=True)
class Tariff:
    """What one model's replies cost."""

    model: str
    custom_endpoint: bool
    price: Price | None = None

    @classmethod
    def of(cls, model: Model, price: Price | None) -> "Tariff":
        if price is None and is_local(model.name):
            price = Price(0, 0)
        return cls(model.name, "endpoint" in identity_of(model), price)

    @property
    def is_free(self) -> bool:
        return self.price == (0, 0)

    def cost(self, *replies: Reply) -> float | None:
        return cost_usd(self.model, replies, custom_endpoint=self.custom_endpoint, price=self.price)

    def require_known(self) -> None:
        if self.cost() is None:
            raise InputError(
                f"--max-cost needs a price, and none is known for {self.model}"
                f"{' at this address' * self.custom_endpoint}. Give --price IN,OUT in dollars for "
                "a million input and output tokens, or --price 0,0 if it is free. In a study, "
                "give its entry price = [IN, OUT]."
            )


def spent_in(store: Store, tariff: Tariff | None) -> float:
    """The price of every reply in a folder, those of earlier settings and models included.

    A batch that is still out counts at the most that it can cost.
    """
    if tariff is None and (plan := store.plan()):
        tariff = Tariff(plan.entries[0].model, plan.at_custom_endpoint, plan.price)
    total = owed_in(store, tariff)
    for (model, custom_endpoint), replies in store.replies_by_model().items():
        own = tariff if tariff and model == tariff.model else Tariff(model, custom_endpoint)
        costs = [own.cost(_as_charged(reply)) for reply in replies]
        dearest = max(filter(None, costs), default=0.0)
        total += sum(dearest if cost is None else cost for cost in costs)
    return total


def owed_in(store: Store, tariff: Tariff | None) -> float:
    """The most that the folder's batches can cost, beyond their stored replies."""
    if not (batches := store.batches()):
        return 0.0
    total, replied, stored = 0.0, store.replied(), store.replies_by_model()
    for batch in batches:
        at_endpoint = batch.endpoint is not None
        own = tariff if tariff and batch.model == tariff.model else Tariff(batch.model, at_endpoint)
        latest = stored.get((batch.model, at_endpoint), [Reply("", "")])[-1]
        kind = Reply("", "", served_model=latest.served_model, batched=True)
        most = (line.most_tokens for key, line in batch.lines.items() if key not in replied)
        replies = (replace(kind, input_tokens=i, output_tokens=o) for i, o in most)
        total += own.cost(*replies) or 0.0
    return total


def _as_charged(reply: Reply) -> Reply:
    """A cut-off that came as an error has no token counts, but it used up its token cap."""
    if reply.stop == "length" and reply.output_tokens is None and not reply.text:
        return replace(reply, input_tokens=0, output_tokens=_cap_sent(reply))
    return reply


def _cap_sent(reply: Reply) -> int:
    return next((n for name, n in reply.sent.items() if is_cap(name) and isinstance(n, int)), 0)


class _Forecast:
    """What a request will cost, by its estimate and by how the replies so far compared with it."""

    def __init__(self, tariff: Tariff, effort: object, batch: bool) -> None:
        self._share = BATCH_SHARE if batch else 1.0
        self._tariff = tariff
        self._effort = effort if isinstance(effort, str) else None
        self._kind: Reply | None = None
        self._price_like(Reply("", ""))
        self._paid = self._estimated = self._dearest = 0.0
        self._input_factor = 1.0
        self._longest = 0
        # A live call that first shows thinking is at once asked again, with room for it.
        self.thinks = is_hosted(tariff.model) and not batch

    def learn(self, request: Request, reply: Reply) -> float | None:
        """Take in a reply, and return its cost. One with no token counts costs as the dearest."""
        self.thinks |= _cap_sent(reply) > request.max_tokens
        if (cost := self._tariff.cost(_as_charged(reply))) is None:
            return self._dearest or None
        if reply.input_tokens and reply.output_tokens is not None:
            self._price_like(reply)
            inputs, outputs = estimate_tokens(self._tariff.model, request)
            self._paid += cost
            self._estimated += self._cost(inputs, outputs) * (BATCH_SHARE if reply.batched else 1)
            self._dearest = max(self._dearest, cost)
            self._input_factor = max(self._input_factor, reply.input_tokens / inputs)
            self._longest = max(self._longest, reply.output_tokens)
            self.thinks |= bool(reply.reasoning_tokens) or shows_thinking(reply.text)
            self.thinks |= reply.output_tokens > request.max_tokens
        return cost

    def likely(self, request: Request) -> float:
        factor = self._paid / self._estimated if self._estimated else 1.0
        factor *= self._share
        return _MARGIN * factor * self._cost(*estimate_tokens(self._tariff.model, request))

    def most(self, request: Request) -> float:
        inputs, outputs = most_tokens(self._tariff.model, request, self._effort, self.thinks)
        # Some providers let thinking run past the cap.
        outputs = max(outputs, self._longest)
        # Input costs most when all of it is written to a cache.
        dollars = inputs * self._input_factor * self._rates[2] + outputs * self._rates[1]
        return self._share * dollars

    def _price_like(self, reply: Reply) -> None:
        """Go by the latest reply's rates, since a provider may serve another model than named."""
        kind = replace(reply, key="", text="", batched=False, **_NO_TOKENS)
        if kind != self._kind:
            self._kind = kind
            probes = (
                replace(kind, input_tokens=1000),
                replace(kind, output_tokens=1000),
                replace(kind, input_tokens=1000, cache_write_tokens=1000),
            )
            self._rates = [(self._tariff.cost(probe) or 0.0) / 1000 for probe in probes]

    def _cost(self, inputs: int, outputs: int) -> float:
        return inputs * self._rates[0] + outputs * self._rates[1]


class Spending:
    """One run's requests, let out in rounds.

    A model takes its requests in the thread that yields its replies, so it cannot be made to wait
    for one. A round ends instead, and the next begins when the replies have told the real cost.
    """

    def __init__(
        self,
        work: Work,
        store: Store,
        tariff: Tariff,
        budgets: Sequence[Budget],
        *,
        batch: bool = False,
    ) -> None:
        self._store = store
        self._tariff = tariff
        self._budgets = budgets
        self._unit_of = work.unit_of
        effort = (work.plan.identity or {}).get("reasoning_effort")
        self._forecast = _Forecast(tariff, effort, batch)
        for replies in store.replies_by_model().values():
            for reply in (reply for reply in replies if reply.key in work.requests):
                self._forecast.learn(work.requests[reply.key][0], reply)
        self._units: deque[list[Request]] = deque()
        # The unsent requests of the unit in hand.
        self._begun: deque[Request] = deque()
        self._promised: dict[str, float] = {}
        self._in_flight: dict[str, tuple[Request, float]] = {}
        self._has_price = False
        # Why the cap cannot be held, once a reply has shown that.
        self._unpriced: str | None = None

    def rounds(self, requests: Sequence[Request]) -> Generator[Iterator[Request], None, None]:
        units = groupby(requests, lambda request: self._unit_of[request.item])
        self._units.extend(list(unit) for _, unit in units)
        owed = owed_in(self._store, self._tariff)
        try:
            while self._begun or self._units:
                if self._unpriced:
                    raise RunStopped(f"--max-cost cannot be held: {self._unpriced}")
                yield self._round(self._first_of_round())
                self._release(list(self._in_flight))
        finally:
            # In one step, or a study's other runs would spend what batches may still cost.
            with _changed:
                self._release(list(self._promised))
                self._add(spent=owed_in(self._store, self._tariff) - owed)

    def note(self, result: Reply | Failure) -> None:
        if isinstance(result, Wasted):
            self._forecast.thinks = True
            result = replace(result.reply, key=result.key)
        with _changed:
            if isinstance(result, Reply) and result.key in self._in_flight:
                cost = self._forecast.learn(self._in_flight[result.key][0], result)
                self._has_price |= bool(cost)
                if cost is None and (result.input_tokens is None or result.output_tokens is None):
                    self._unpriced = (
                        f"{self._tariff.model} reports no token counts. Run without it."
                    )
                elif cost is None:
                    self._unpriced = (
                        f"no price is known for {result.served_model}, which answers for "
                        f"{self._tariff.model}. Give --price IN,OUT."
                    )
                self._add(spent=cost or 0.0)
            self._release([result.key])

    def _round(self, first: Request) -> Iterator[Request]:
        yield first
        # Requests go alone until a reply has shown what this model, today, really charges.
        while self._has_price and (self._begun or self._units):
            if not isinstance(request := self._take(), Request):
                return
            yield request

    def _first_of_round(self) -> Request:
        with _changed:
            while isinstance(short := self._take(), Budget):
                # Nothing of this run is in flight, but other runs' replies may leave money over.
                if not short.may_recover:
                    short.reached = True
                    raise RunStopped(
                        f"Asking more could pass {short.name}, ${round(short.cap, 4):,.10g}; "
                        f"${short.spent:,.4f} is spent. A higher cap resumes the run."
                    )
                _changed.wait(POLL_SECONDS)
        return short

    def _take(self) -> Request | Budget:
        """The next request, or the budget that cannot pay for it."""
        with _changed:
            if not self._begun:
                likely = {each.key: self._forecast.likely(each) for each in self._units[0]}
                for budget in self._budgets:
                    if budget.spent + budget.promised + sum(likely.values()) > budget.cap:
                        return budget
                self._begun.extend(self._units.popleft())
                self._promised |= likely
                self._add(promised=sum(likely.values()))
            request = self._begun[0]
            for budget in self._budgets:
                if budget.spent + budget.at_risk + self._promised[request.key] > budget.cap:
                    return budget
            most = self._forecast.most(request)
            self._in_flight[request.key] = (self._begun.popleft(), most)
            self._add(at_risk=most)
            return request

    def _release(self, keys: Sequence[str]) -> None:
        for key in keys:
            _, most = self._in_flight.pop(key, (None, 0.0))
            self._add(promised=-self._promised.pop(key, 0.0), at_risk=-most)

    def _add(self, **dollars: float) -> None:
        for budget in self._budgets:
            budget.add(**dollars)

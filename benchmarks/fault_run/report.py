"""Prints which faults struck, and what led to each violation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from benchmarks.fault_run.clock import ScaledClock
from benchmarks.fault_run.exchanges import POST_WRITES, READ, Exchange
from benchmarks.fault_run.oracle import VERDICTS, Evidence
from benchmarks.fault_run.proxy import FAULTS, LATE
from benchmarks.fault_run.run import Outcome
from benchmarks.fault_run.servers import DESTINATIONS, PUBLIC, Landing

_OVERTAKEN = "after a later instruction"


def print_outcome(outcome: Outcome) -> None:
    violations = outcome.violations()
    for _, same in groupby(sorted(violations, key=repr), lambda each: repr(each).split(":")[0]):
        own = list(same)
        print(*own, *history(own[-1].evidence, outcome.clock), "", sep="\n")
    _print_faults(outcome)
    print("The editor:", ", ".join(f"{count} {step}" for step, count in outcome.steps.items()))
    for verdict, name in VERDICTS.items():
        found = [each for each in violations if each.verdict == verdict]
        print(f"{name}: {len(found)}", *found, sep="\n  ")
    print(f"Settled without a person: {outcome.settled:.1%} of {len(outcome.evidence)} deliveries")
    asks = Counter((each.destination, each.claim.asks[:70]) for each in outcome.asking)
    for (name, why), count in asks.most_common():
        print(f"  {count} at {name}: {why}…")


def _print_faults(outcome: Outcome) -> None:
    spoilt = Counter((each.fault, each.destination) for each in outcome.exchanges if each.fault)
    _print_table("Requests spoilt", FAULTS, DESTINATIONS, spoilt)
    landed, latest = Counter(), 0.0
    for evidence in outcome.evidence:
        for landing in late_landings(evidence):
            sent, kind = landing.exchange.sent_at, _kind_of(landing)
            landed[landing.exchange.fault, kind] += 1
            overtaken = any(sent < each.at < landing.at for each in evidence.story.instructions)
            landed[_OVERTAKEN, kind] += overtaken
            latest = max(latest, outcome.clock.elapsed(landing.at) - outcome.clock.elapsed(sent))
    _print_table("Late writes carried out", (*LATE, _OVERTAKEN), POST_WRITES, landed)
    print(
        f"{spoilt.total():,} of {len(outcome.exchanges):,} requests spoilt, {outcome.timeouts} "
        f"client timeouts, {outcome.kills} kills, {outcome.cached:,} replies kept by the cache. "
        f"The latest write landed after {latest:.0f} seconds."
    )


def _print_table(
    title: str, rows: Iterable[str], columns: Iterable[str], counts: Mapping[tuple[str, str], int]
) -> None:
    print(f"{title:<26}", *(f"{column:>10}" for column in columns))
    for row in rows:
        print(f"{row:<26}", *(f"{counts[row, column]:>10}" for column in columns))
    print()


def late_landings(evidence: Evidence) -> list[Landing]:
    """The first of each late request. One that the server refused has none."""
    late = [each for each in evidence.landings if each.exchange and each.exchange.fault in LATE]
    return list({each.exchange.number: each for each in reversed(late)}.values())


def _kind_of(landing: Landing) -> str:
    """An update that finds a post public and leaves it a draft has unpublished it."""
    kind, before = landing.exchange.call.kind, landing.before
    took_down = before and before.state in PUBLIC and landing.after.state == "draft"
    return "unpublish" if kind == "update" and took_down else kind


def history(evidence: Evidence, clock: ScaledClock) -> Iterator[str]:
    """Instructions, requests and landings in order, at the scaled clock's seconds."""
    story = evidence.story
    lines = [(e.at, f"EDITOR {e.step}, revision {e.revision}") for e in story.instructions]
    for report in story.reports:
        said = "down" if evidence.destination in report.down else "not down"
        lines.append((report.at, f"COMMAND exits {report.exit_code}: {said} here"))
    lines += [(each.sent_at, _request_line(each)) for each in evidence.exchanges]
    lines += [(each.at, _landing_line(each)) for each in evidence.landings]
    for text, same in groupby(sorted(lines), lambda line: line[1]):
        first, *more = (clock.elapsed(at) for at, _ in same)
        yield f"{first:9.1f}  {text}" + (f", {len(more)} more by {more[-1]:.1f}" if more else "")
    claim = evidence.claim
    yield f"  The product says: {claim.status}" + (f". {claim.asks}" if claim.asks else "")


def _request_line(exchange: Exchange) -> str:
    call = exchange.call
    fault = f" [{exchange.fault}]" if exchange.fault else ""
    if call.kind == READ:
        return f"  read{fault}"
    parts = (call.name, call.status, exchange.revision and f"revision {exchange.revision}")
    return f"  sent #{exchange.number}: {', '.join(filter(None, parts))}{fault}"


def _landing_line(landing: Landing) -> str:
    copy = landing.after
    cause = f"landed #{landing.exchange.number}" if landing.exchange else "by hand"
    text = f"revision {copy.revision}" if copy.revision else "no text"
    return f"    {cause}: {copy.id[:6]} is {copy.state}, {text}" + ", mixed" * copy.mixed

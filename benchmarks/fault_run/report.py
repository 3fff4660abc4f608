"""Prints which faults struck, and what led to each violation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from benchmarks.fault_run.clock import ScaledClock
from benchmarks.fault_run.oracle import VERDICTS, DeliveryEvidence
from benchmarks.fault_run.proxy import FAULTS, LATE, POST_WRITES, READ, ProxiedRequest
from benchmarks.fault_run.run import FaultRunResult
from benchmarks.fault_run.servers import DESTINATIONS, PUBLIC, AppliedWrite

_OVERTAKEN = "after a later instruction"


def print_outcome(outcome: FaultRunResult) -> None:
    """Print each violation with its history, the faults that struck, and the totals."""
    violations = outcome.violations()
    for _, same in groupby(sorted(violations, key=repr), lambda each: repr(each).split(":")[0]):
        own = list(same)
        print(*own, *describe_history(own[-1].evidence, outcome.clock), "", sep="\n")
    _print_faults(outcome)
    print("The editor:", ", ".join(f"{count} {step}" for step, count in outcome.steps.items()))
    for verdict, name in VERDICTS.items():
        found = [each for each in violations if each.verdict == verdict]
        print(f"{name}: {len(found)}", *found, sep="\n  ")
    print(f"Settled without a person: {outcome.settled:.1%} of {len(outcome.evidence)} deliveries")
    request_for_help = Counter(
        (each.destination, each.reported.request_for_help[:70]) for each in outcome.needing_a_person
    )
    for (name, why), count in request_for_help.most_common():
        print(f"  {count} at {name}: {why}…")


def _print_faults(outcome: FaultRunResult) -> None:
    faulty = Counter((each.fault, each.destination) for each in outcome.exchanges if each.fault)
    _print_table("Requests with a fault", FAULTS, DESTINATIONS, faulty)
    landed, latest = Counter(), 0.0
    for evidence in outcome.evidence:
        for write in list_late_writes(evidence):
            sent, kind = write.exchange.sent_at, _classify_write(write)
            landed[write.exchange.fault, kind] += 1
            overtaken = any(sent < each.at < write.at for each in evidence.story.instructions)
            landed[_OVERTAKEN, kind] += overtaken
            latest = max(latest, outcome.clock.elapsed(write.at) - outcome.clock.elapsed(sent))
    _print_table("Late writes carried out", (*LATE, _OVERTAKEN), POST_WRITES, landed)
    print(
        f"{faulty.total():,} of {len(outcome.exchanges):,} requests faulty, {outcome.timeouts} "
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


def list_late_writes(evidence: DeliveryEvidence) -> list[AppliedWrite]:
    """List the first write of each delayed request. One that the server refused has none."""
    late = [each for each in evidence.writes if each.exchange and each.exchange.fault in LATE]
    return list({each.exchange.number: each for each in reversed(late)}.values())


def _classify_write(write: AppliedWrite) -> str:
    """Name a write's kind. An update that leaves a public post a draft has unpublished it."""
    kind, before = write.exchange.call.kind, write.before
    took_down = before and before.state in PUBLIC and write.after.state == "draft"
    return "unpublish" if kind == "update" and took_down else kind


def describe_history(evidence: DeliveryEvidence, clock: ScaledClock) -> Iterator[str]:
    """Yield a line for each instruction, request and write, at the scaled clock's seconds."""
    story = evidence.story
    lines = [(e.at, f"EDITOR {e.step}, revision {e.revision}") for e in story.instructions]
    for report in story.reports:
        said = "down" if evidence.destination in report.down else "not down"
        lines.append((report.at, f"COMMAND exits {report.exit_code}: {said} here"))
    lines += [(each.sent_at, _request_line(each)) for each in evidence.exchanges]
    lines += [(each.at, _write_line(each)) for each in evidence.writes]
    for text, same in groupby(sorted(lines), lambda line: line[1]):
        first, *more = (clock.elapsed(at) for at, _ in same)
        yield f"{first:9.1f}  {text}" + (f", {len(more)} more by {more[-1]:.1f}" if more else "")
    reported = evidence.reported
    yield f"  The product says: {reported.status}" + (
        f". {reported.request_for_help}" if reported.request_for_help else ""
    )


def _request_line(exchange: ProxiedRequest) -> str:
    call = exchange.call
    fault = f" [{exchange.fault}]" if exchange.fault else ""
    if call.kind == READ:
        return f"  read{fault}"
    parts = (call.name, call.status, exchange.revision and f"revision {exchange.revision}")
    return f"  sent #{exchange.number}: {', '.join(filter(None, parts))}{fault}"


def _write_line(write: AppliedWrite) -> str:
    copy = write.after
    cause = f"landed #{write.exchange.number}" if write.exchange else "by hand"
    text = f"revision {copy.revision}" if copy.revision else "no text"
    return f"    {cause}: {copy.id[:6]} is {copy.state}, {text}" + ", mixed" * copy.mixed

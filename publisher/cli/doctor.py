"""`doctor`: tests the model, sources and destinations, and prints the findings."""

import click

from publisher.actions.doctor import Diagnosis, run_diagnostics
from publisher.assistant.proposals import Proposer
from publisher.assistant.tools import Lookups, build_assistant_tools
from publisher.cli.home import open_home
from publisher.cli.invocation import (
    Invocation,
    all_workflows_option,
    pass_invocation,
)
from publisher.domain.errors import PublisherError
from publisher.domain.labels import format_label
from publisher.i18n import join, msg


@click.command()
@click.option("--notify", is_flag=True, help="Also send a test message to each address.")
@all_workflows_option
@pass_invocation
def doctor(invocation: Invocation, notify: bool, workflow: str | None) -> None:
    """Test the model, each source and each destination. Nothing is published."""
    services = open_home(invocation, quietly=True)
    tools = build_assistant_tools(Lookups(services), Proposer(services))
    diagnoses = run_diagnostics(services, workflow, notify=notify, assistant_tools=tools)
    invocation.result = {
        "checks": [
            {"kind": each.kind, "name": each.name} | vars(finding)
            for each in diagnoses
            for finding in each.findings
        ]
    }
    for each in diagnoses:
        invocation.say(_format_subject(each))
        for finding in each.findings:
            status = invocation.translate(format_label(finding.status))
            invocation.say(f"  {status:<8} " + finding.message)
    failed = [each for each in diagnoses if each.failed]
    # A workflow fails when none of its sources can be read.
    if fatal := [each for each in failed if each.kind != "source"]:
        names = join(", ", map(_format_subject, fatal))
        raise PublisherError(msg("These need fixing: {names}.", names=names), kind="doctor")
    if idle := join(", ", (each.name for each in diagnoses if each.kind == "workflow")):
        invocation.say(
            "\n"
            + msg(
                "Add sources to {names}, resume any paused ones, or run with --source.", names=idle
            )
        )
    elif failed:
        invocation.say(
            "", msg("Ready to run, without {count} broken source(s).", count=len(failed))
        )
    else:
        invocation.say("", msg("Ready to run."))


def _format_subject(diagnosis: Diagnosis) -> str:
    """Name what was tested, as in "source weibo"."""
    return format_label(diagnosis.kind) + " " + diagnosis.name

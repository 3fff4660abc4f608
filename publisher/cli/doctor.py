"""`doctor`: tests the model, sources and destinations, and prints the findings."""

import click

from publisher.actions.doctor import run_diagnostics
from publisher.assistant.privacy import PrivacyMask
from publisher.assistant.proposals import Proposer
from publisher.assistant.tools import Lookups, build_assistant_tools
from publisher.cli.home import open_home
from publisher.cli.invocation import Invocation, pass_invocation, workflow_option
from publisher.domain.errors import PublisherError


@click.command()
@click.option("--notify", is_flag=True, help="Also send a test message to each address.")
@workflow_option
@pass_invocation
def doctor(invocation: Invocation, notify: bool, workflow: str | None) -> None:
    """Test the model, each source and each destination. Nothing is published."""
    services = open_home(invocation, quietly=True)
    mask = PrivacyMask.of(services)
    tools = build_assistant_tools(Lookups(services), Proposer(services, mask), mask)
    examined = run_diagnostics(services, workflow, notify=notify, assistant_tools=tools)
    invocation.result = {
        "checks": [
            {"kind": each.kind, "name": each.name} | vars(finding)
            for each in examined
            for finding in each.findings
        ]
    }
    for each in examined:
        invocation.say(f"{each.kind} {each.name}")
        for finding in each.findings:
            invocation.say(f"  {finding.status:<8} {finding.message}")
    failed = [each for each in examined if each.failed]
    # A workflow fails when none of its sources can be read.
    if fatal := [each for each in failed if each.kind != "source"]:
        names = ", ".join(f"{each.kind} {each.name}" for each in fatal)
        raise PublisherError(f"These need fixing: {names}.", kind="doctor")
    if idle := ", ".join(each.name for each in examined if each.kind == "workflow"):
        invocation.say(f"\nAdd sources to {idle}, resume any paused ones, or run with --source.")
        return
    invocation.say(f"\nReady to run{f', without {len(failed)} broken source(s)' * bool(failed)}.")

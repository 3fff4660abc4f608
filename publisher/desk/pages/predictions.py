"""How the predictions made before publication compare with the reads that followed."""

from flask import Blueprint, render_template

from publisher.desk.access import needs
from publisher.desk.context import get_daemon, get_services, get_workflow
from publisher.domain.roles import Role
from publisher.memory.accuracy import load_accuracy

blueprint = Blueprint("predictions", __name__, url_prefix="/readership/predictions")


@blueprint.get("")
@needs(Role.WRITER)
def show() -> str:
    """Show the verdict on a workflow's predictions, its chart, and the latest articles."""
    workflow = get_workflow().name
    return render_template(
        "readership/predictions.html",
        workflow=workflow,
        workflows=get_daemon().workflows(),
        predictions=load_accuracy(get_services().store, workflow),
    )

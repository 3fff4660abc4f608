"""How the predictions made before publication compare with the reads that followed."""

from flask import Blueprint

from publisher.desk.access import needs
from publisher.desk.context import get_services, get_workflow
from publisher.desk.pages import readership
from publisher.domain.roles import Role
from publisher.memory.accuracy import load_accuracy

blueprint = Blueprint("predictions", __name__, url_prefix="/readership/predictions")


@blueprint.get("")
@needs(Role.WRITER)
def show() -> str:
    """Show the verdict on a workflow's predictions, its chart, and the latest articles."""
    predictions = load_accuracy(get_services().store, get_workflow().name)
    return readership.render("predictions", predictions=predictions)

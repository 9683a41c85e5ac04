from pathlib import Path
from typing import TYPE_CHECKING

from featcomb_app.cli import options, terminal
from featcomb_app.cli.report import Report, write_report

if TYPE_CHECKING:
    from featcomb_app.model.summary import TrainingSummary


def inspect(model: options.ModelFile, as_json: options.Json = False, report: Report = None) -> None:
    """Show what a model holds, and how it did in training."""
    from featcomb_app.model.file import read_model

    found = read_model(model)
    show_model(found.summary, as_json, report)
    if not as_json:
        if crop := found.recipe.view.crop:
            terminal.say(f"It looks at the region {','.join(map(str, crop))} of each image.")
        for name, weights in found.recipe.networks.items():
            if name in found.summary.selected:
                terminal.say(
                    f"It needs the network {weights.location}, with the digest {weights.digest[:12]}."
                )


def show_model(summary: "TrainingSummary", as_json: bool, report: Path | None) -> None:
    from featcomb_app.cli.summary_text import show_summary

    (terminal.say_json if as_json else show_summary)(summary)
    write_report(report, "training_page", summary)

from typing import TYPE_CHECKING

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, say_advice, say_tables, write_report
from featcomb_app.cli.terminal import say, say_json

if TYPE_CHECKING:
    from featcomb_app.model.contents import Model
    from featcomb_app.reports.context import Context


def inspect(model: options.ModelFile, as_json: options.Json = False, report: Report = None) -> None:
    """Show what a model holds, and how it did in training."""
    from featcomb_app.model.file import read_model
    from featcomb_app.reports.context import Context

    show_model(read_model(model), as_json, Context(model=model, report=report))


def show_model(model: "Model", as_json: bool, context: "Context") -> None:
    from featcomb_app.reports import tables
    from featcomb_app.reports.advice.training import of_training

    summary = model.summary
    if as_json:
        say_json(summary)
    else:
        for fact in tables.training_facts(summary):
            say(fact)
        if crop := model.config.view.crop:
            say(f"It looks at the region {','.join(map(str, crop))} of each image.")
        for name, weights in model.config.networks.items():
            if name in summary.selected or not model.task.is_supervised:
                say(f"It needs the network {weights.location}, with the digest {weights.digest[:12]}.")
        say_tables(
            tables.feature_order(summary),
            tables.kept_features(summary),
            tables.robustness(summary),
            tables.recalls(summary),
            tables.tag_scores(summary.tags),
            tables.thresholds(summary.thresholds),
            tables.tradeoffs(summary.inspection),
        )
    write_report("training_page", summary, context=context)
    if not as_json:
        say_advice(of_training(summary, context))

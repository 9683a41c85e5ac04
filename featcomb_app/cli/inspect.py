from typing import TYPE_CHECKING

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, say_advice, say_tables, write_report
from featcomb_app.cli.terminal import say, say_json

if TYPE_CHECKING:
    from featcomb_app.analysis.advice.advice import Inputs
    from featcomb_app.model.contents import Model


def inspect(model: options.ModelFile, as_json: options.Json = False, report: Report = None) -> None:
    """Show what a model holds, and how it did in training."""
    from featcomb_app.analysis.advice.advice import Inputs
    from featcomb_app.model.file import read_model

    show_model(read_model(model), as_json, Inputs(model=model, report=report))


def show_model(model: "Model", as_json: bool, inputs: "Inputs") -> None:
    from featcomb_app.analysis.advice.training import of_training
    from featcomb_app.reports import tables
    from featcomb_app.reports.context import PageContext

    summary = model.summary
    if as_json:
        say_json(summary)
    else:
        for fact in tables.training_facts(summary):
            say(fact)
        if crop := model.recipe.view.crop:
            say(f"It looks at the region {','.join(map(str, crop))} of each image.")
        for name, weights in model.recipe.networks.items():
            if name in summary.selected or summary.task == "anomaly":
                say(f"It needs the network {weights.location}, with the digest {weights.digest[:12]}.")
        say_tables(
            *(
                table(summary)
                for table in (tables.feature_order, tables.kept_features, tables.drift, tables.recalls)
            ),
            tables.tag_scores(summary.tags),
            tables.thresholds(summary.thresholds),
            tables.tradeoffs(summary.inspection),
        )
    write_report("training_page", summary, context=PageContext.of(inputs))
    if not as_json:
        say_advice(of_training(summary, inputs))

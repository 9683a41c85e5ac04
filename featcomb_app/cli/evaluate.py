import typer

from featcomb_app.cli import options
from featcomb_app.cli.report import Report, say_advice, say_tables, write_report
from featcomb_app.cli.terminal import say, say_json
from featcomb_app.text import counted


def evaluate(
    command: typer.Context,
    model: options.ModelFile,
    data: options.Data,
    target: options.Target = None,
    images: options.Images = None,
    masks: options.Masks = None,
    intensity_range: options.Range = None,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    report: Report = None,
) -> None:
    """Measure a model on labelled images that it was not trained on."""
    from featcomb_app import api
    from featcomb_app.reports.advice.evaluation import of_evaluation
    from featcomb_app.reports.context import Context
    from featcomb_app.reports.tasks import REPORTS

    predictor = api.load(model, intensity_range=intensity_range)
    result = api.evaluate(predictor, **options.for_api(command, "model", "intensity_range"))
    if as_json:
        say_json(result)
    else:
        say(f"Measured on {counted(result.images, 'image')}, of which {result.unfamiliar:,} unfamiliar.")
        for fact in REPORTS[result.task].facts(result):
            say(fact)
        say_tables(*REPORTS[result.task].tables(result))
    context = Context(model=model, data=tuple(data), report=report).with_model(predictor.model)
    write_report("evaluation_page", result, predictor, context=context)
    if not as_json:
        say_advice(of_evaluation(result, context))

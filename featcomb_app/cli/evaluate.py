from featcomb_app.cli import options
from featcomb_app.cli.report import Report, write_report
from featcomb_app.cli.terminal import progress, say_json


def evaluate(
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
    from featcomb_app.cli.evaluation_text import show_evaluation

    predictor = api.load(model, intensity_range=options.intensity_range(intensity_range))
    result = api.evaluate(
        predictor,
        data,
        target=target,
        images=images,
        masks=masks,
        encoding=encoding,
        jobs=jobs,
        progress=progress,
    )
    (say_json if as_json else show_evaluation)(result)
    write_report(report, "evaluation_page", result)

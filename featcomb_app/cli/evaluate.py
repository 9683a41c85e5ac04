from featcomb_app.cli import options
from featcomb_app.cli.report import Report, write_report
from featcomb_app.cli.summary_text import show_thresholds
from featcomb_app.cli.terminal import percent, progress, say, say_json, say_table


def evaluate(
    model: options.ModelFile,
    data: options.Data,
    encoding: options.Encoding = None,
    jobs: options.Jobs = None,
    as_json: options.Json = False,
    report: Report = None,
) -> None:
    """Measure a model on labelled images that it was not trained on."""
    from featcomb_app.analysis import evaluation
    from featcomb_app.api import load
    from featcomb_app.datasets.examples import Reading
    from featcomb_app.datasets.reading import read_examples
    from featcomb_app.parallel.processes import ProcessWorkers

    predictor, images = load(model), read_examples(data, Reading(encoding=encoding), purpose="evaluate")
    with ProcessWorkers(jobs, progress) as workers:
        result = evaluation.evaluate(predictor, images, workers)
    if as_json:
        say_json(result)
    else:
        rows = [
            (name, scores.images, *map(percent, (scores.precision, scores.recall, scores.f1)))
            for name, scores in result.per_class.items()
        ]
        say_table(["class", "images", "precision", "recall", "F1"], rows, numbers=[1, 2, 3, 4])
        say()
        show_thresholds(result.thresholds)
        if result.unknown_classes:
            say(f"Left out, as the model never saw them: {', '.join(result.unknown_classes)}.")
        if result.skipped:
            say(f"Skipped {len(result.skipped)} unreadable image(s).")
        say(
            f"Accuracy on {result.images} images: {percent(result.accuracy)}; mean over the classes "
            f"{percent(result.mean_class_accuracy)}; calibration error {result.calibration_error:.3f}."
        )
    write_report(report, "evaluation_page", result)

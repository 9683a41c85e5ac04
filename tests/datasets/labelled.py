from featcomb_app.datasets.examples import Reading
from featcomb_app.datasets.reading import read_dataset
from featcomb_app.tasks.registry import TASKS

LABEL_HEADER = "path,label,confidence,status,note,predicted,reviewed\n"


def dataset(*data, purpose="train", task="classes", **options):
    return read_dataset(data, Reading(task=TASKS[task], **options), purpose=purpose)


def labels(*data, **options):
    return {example.name: example.label for example in dataset(*data, **options).examples}

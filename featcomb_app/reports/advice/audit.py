"""What an audit's findings come to."""

from collections.abc import Iterator

from featcomb_app.analysis.results import SMALL_CLASS, Audit
from featcomb_app.reports.advice.advice import Advice, Figure, Step, advice, task_option
from featcomb_app.reports.advice.phrases import small_ones
from featcomb_app.reports.context import Context
from featcomb_app.text import counted, listed


def of_audit(audit: Audit, context: Context) -> Advice:
    to_check = {one.path for one in audit.suspects}.union(*audit.conflicts)
    found = {
        counted(len(audit.suspects), "doubtful label"): audit.suspects,
        f"{counted(len(audit.duplicates), 'set')} of copies"
        + f" ({len(audit.conflicts):,} with different labels)" * bool(audit.conflicts): audit.duplicates,
        f"{counted(len(audit.related), 'group')} of near-duplicates": audit.related,
        counted(len(audit.outliers), "outlier"): audit.outliers,
    }
    findings = [words for words, items in found.items() if items]
    verdict = [
        f"The audit found {listed(findings)}." if findings else "There is no doubtful label, copy or outlier."
    ]
    if audit.leaks:
        differing = sum(leak.label != leak.other_label for leak in audit.leaks)
        verdict.append(
            f"The other set has a copy or a near-duplicate of {counted(len(audit.leaks), 'image')}"
            + f", {differing:,} of them under another label" * bool(differing)
            + f". This set has one of {counted(audit.leaked_in_other, 'image')} of the other."
        )
    elif audit.leaks is not None:
        verdict.append("The two sets share no image.")
    caveats = [
        f"Left out: {counted(len(audit.skipped), 'file')} that could not be read." * bool(audit.skipped)
    ]
    figure = Figure("Labels to check", counted(len(to_check)), f"of {audit.images:,}")
    return advice(figure, caveats, verdict, _steps(audit, bool(to_check), context))


def _steps(audit: Audit, has_issues: bool, context: Context) -> Iterator[Step]:
    if audit.leaks:
        yield Step("Take the shared images out of one set: any test across the two would overstate accuracy.")
    if has_issues and context.report:
        yield Step("Correct the labels in the report, download corrections.csv, and train with it as well.")
    elif has_issues:
        yield Step(
            "See those images, and correct them, in a page:", context.audit_command("--report", "audit.html")
        )
    if context.output:
        command = "featcomb", "train", context.output, *task_option(audit.task), "-o", "MODEL"
        yield Step("Train on the clean list:", command)
    elif audit.duplicates:
        yield Step(
            "Write a list without the copies, to train on:", context.audit_command("--clean", "clean.csv")
        )
    if audit.small_classes:
        yield Step(f"Add images of {small_ones(audit.small_classes)}: each needs {SMALL_CLASS} at least.")
    if audit.outliers:
        yield Step("Look at the outliers, and take out any that don't belong.")

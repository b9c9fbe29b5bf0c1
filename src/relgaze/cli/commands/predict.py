"""`relgaze predict`."""

from pathlib import Path
from typing import Annotated

import typer

from relgaze.cli.options import (
    ConsensusOption,
    JobsOption,
    JsonOption,
    LabelsOption,
    QuotaOption,
    SourceArgument,
    TaskOption,
    ThresholdOption,
)
from relgaze.cli.terminal import console, counts_in_words, print_json, progress


def predict(
    source: SourceArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The predictions table to write.")],
    using: Annotated[
        str,
        typer.Option(
            metavar="MODEL.json",
            help="A model from 'relgaze train', or 'builtin' for the one that comes with relgaze.",
        ),
    ] = "builtin",
    unread: Annotated[
        bool, typer.Option("--unread", help="Add rows for the sentences that were not looked at.")
    ] = False,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add columns that say what moved each prediction.")
    ] = False,
    consensus: ConsensusOption = None,
    quota: QuotaOption = None,
    task: TaskOption = None,
    labels: LabelsOption = None,
    threshold: ThresholdOption = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give each sentence's class probabilities, from the built-in model or your own.

    \b
    Example:
      relgaze predict my-study --out predictions.csv
      relgaze predict new.dat --using model.json --quota question --out predictions.csv
    """
    from relgaze.data.csv_output import write_csv
    from relgaze.data.wording import counted
    from relgaze.models.quota import parse_quota
    from relgaze.study.corpus import Corpus
    from relgaze.workflows.builtin import BUILTIN, as_trained, model_path
    from relgaze.workflows.outputs import check_outputs

    on_screen = None if quota is None else parse_quota(quota)
    corpus, trained = Corpus(source, n_jobs=jobs, progress=progress), as_trained(using)
    written = check_outputs([out, consensus], {"model": model_path(using), **corpus.inputs})
    if consensus is not None:
        write_csv(
            corpus.consensus(trained, task=task, labels=labels, threshold=threshold), consensus
        )
    predictions = corpus.predict(
        trained,
        quota=quota,
        unread=unread,
        explain=explain,
        task=task,
        labels=labels,
        threshold=threshold,
    )
    write_csv(predictions, out)

    classes = [name.removeprefix("p_") for name in predictions if name.startswith("p_")]
    counts = {name: int((predictions["predicted"] == name).sum()) for name in classes}
    credits = list(dict.fromkeys(data.credit for data in trained.origins if data.credit))
    if as_json:
        print_json(
            {
                "out": str(out),
                "consensus": consensus and str(consensus),
                "model": trained.name,
                "builtin": using == BUILTIN,
                "credits": credits,
                "quota": on_screen,
                "sentences": len(predictions),
                "predicted": counts,
            }
        )
        return
    units = counted(len(predictions), predictions.attrs["unit"])
    which = f"the built-in model ({trained.name})" if using == BUILTIN else trained.name
    console().print(
        f"Predicted {units} with {which}: {counts_in_words(counts)}.",
        *(f"Please cite the data that the model learnt from: {credit}" for credit in credits),
        *(f"Wrote {path}" for path in written),
        sep="\n",
        soft_wrap=True,
    )

"""Two tasks that a new study's config.yaml has as its own, to run, copy or delete."""

from relgaze.stimuli.settings import Task

WORKED_TASKS = {
    "passages": Task(
        sheet="stimuli/passages.csv",
        layout="passage",
        keep_prompt=True,
        response="choose",
        choices=2,
        request="Which two sentences helped most to answer the question?",
        instructions="You will see a question, and then a short text. Read the text to find the "
        "answer, and press Enter.\n\nThen choose the two sentences that helped most.",
    ),
    "snippets": Task(
        sheet="stimuli/snippets.csv",
        layout="results",
        keep_prompt=True,
        response="rate_each",
        scale=("I", "R"),
        request="Is this result irrelevant (I) or relevant (R) to the search?",
        feedback=True,
        instructions="You will see a search, and then a page of results. Read them as if the "
        "search were yours. Enter shows the next page, or ends the reading.\n\n"
        "Then say of each result whether it is relevant.",
    ),
}

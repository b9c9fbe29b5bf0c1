"""The classifiers of summaries, which are one row of numbers for each sentence."""

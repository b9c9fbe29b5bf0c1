"""Reading measures for words and sentences, from fixations that have been given their words."""

from relgaze.analysis.measures.sentences import sentence_measures
from relgaze.analysis.measures.settings import MeasureSettings
from relgaze.analysis.measures.words import word_measures

__all__ = ["MeasureSettings", "sentence_measures", "word_measures"]

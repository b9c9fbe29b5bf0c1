"""A study's trials as the review page shows and corrects them. See docs/guides/review.md."""

from relgaze.workflows.reviewing.review import Review
from relgaze.workflows.reviewing.trials import check_request

__all__ = ["Review", "check_request"]

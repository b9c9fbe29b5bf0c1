"""From a SOURCE to its processing states, as tables and a page. See docs/methods/states.md."""

from relgaze.workflows.states.finding import States, find_states, parse_numbers

__all__ = ["States", "find_states", "parse_numbers"]

"""Words for a fault that is not the input's, where other files or sessions are to go on."""


def unexpected(error: Exception) -> str:
    """A sentence on the fault, and one on the remedy."""
    if isinstance(error, MemoryError):
        return "There was not enough memory. Close other programs, or use fewer --jobs."
    if isinstance(error, OSError):
        return f"{error.strerror or error}. Check the disk, and try again."
    return f"relgaze failed unexpectedly ({type(error).__name__}: {error}). Please report this."

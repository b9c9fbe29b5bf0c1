"""`python -m relgaze`."""

from relgaze.cli import main

if __name__ == "__main__":
    main()

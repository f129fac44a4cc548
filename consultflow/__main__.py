"""`python -m consultflow`."""

from consultflow.cli.main import main

if __name__ == "__main__":
    main()

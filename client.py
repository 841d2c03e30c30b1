"""`council`, from a checkout."""

from council.cli import main

if __name__ == "__main__":
    main()

"""`council worker`, from a checkout."""

from council.worker import main

if __name__ == "__main__":
    main()

"""`python -m council.cli`"""

from council.cli import main

main()

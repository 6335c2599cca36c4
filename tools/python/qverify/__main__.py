"""The command line, which the package carries as a program."""

import os
import sys

from qverify._commands import PROGRAM


def main() -> None:
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])


if __name__ == "__main__":
    main()

"""The command line. The package carries it as a program, but for `campaign`."""

import os
import sys

from qverify import _campaign
from qverify._commands import PROGRAM


def main() -> None:
    if sys.argv[1:2] == ["campaign"]:
        sys.exit(_campaign.main(sys.argv[2:]))
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])


if __name__ == "__main__":
    main()

"""The same as `fairsift compare`: python scripts/compare.py compare.dataset=adult"""

import sys

from fairsift.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main(["compare", *sys.argv[1:]]))

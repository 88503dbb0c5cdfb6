"""`python -m heschl`."""

import sys

from heschl.cli.main import main

sys.exit(main())

import sys

from orangecontrib.dementia.cli import main

sys.exit(main())

"""The command line: arguments in, exit statuses out.

`main` is the entry point, and `commands` has one module for each command. The other
modules hold what several commands share.
"""

import gc

# The imports that follow make many objects and no garbage.
gc.set_threshold(50_000)

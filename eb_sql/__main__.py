"""`python -m eb_sql` is `eb-sql`."""

import sys

from eb_sql.cli import main

sys.exit(main())

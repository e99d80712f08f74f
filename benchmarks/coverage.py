"""Print the coverage table of docs/methods.md: python -m benchmarks.coverage"""

import eb_sql
from tests.simulate import FITS, coverage

SIZES = (5, 10, 30, 100, 1000)

con = eb_sql.connect()
print("| Family | Method | Weight |", *(f"{units:,} units |" for units in SIZES), "Extra width |")
print("|---|---|--:|" + "--:|" * (len(SIZES) + 1))
for family, method in FITS:
    for weight in (0.2, 0.5, 0.85):
        cells = []
        for units in SIZES:
            ours, textbook = (
                coverage(con, family, method, units, weight, plug_in=plug_in)
                for plug_in in (False, True)
            )
            cells.append(f"{100 * ours[0]:.1f} ({100 * textbook[0]:.0f})")
        extra = f"{ours[1] / textbook[1] - 1:.1%}"
        print("|", " | ".join([family, method, str(weight), *cells, extra]), "|", flush=True)

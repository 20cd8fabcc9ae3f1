"""`python -m tests.soak COUNT [FIRST_SEED]` audits that many random scenarios."""

import faulthandler
import sys

from rich.progress import track

from tests.soak.verdict import problems_of

HANG = 300  # Seconds, which leaves time to compile.


def main(count, first=0):
    failed = 0
    for seed in track(range(first, first + count), "Auditing"):
        faulthandler.dump_traceback_later(HANG, exit=True, file=sys.__stderr__)
        try:
            problems = problems_of(seed)
        except Exception as error:
            problems = [repr(error)]
        if problems:
            failed += 1
            print(f"seed {seed}: {'; '.join(problems)}")
    faulthandler.cancel_dump_traceback_later()
    print(f"{count - failed:,} of {count:,} scenarios passed")
    return failed > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))

"""The command line: run the chosen cases, print their tables and save them."""

import argparse
import json
import time
from pathlib import Path

from . import machine, report
from .run import SIDES, Run, log
from .suites import SUITES, USUAL


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure spacy-deepnl and its peers side by side.",
        epilog=" ".join(
            f"Cases of {name}: {', '.join(suite.CASES)}."
            for name, suite in SUITES.items()
        ),
    )
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        metavar="SUITE",
        help=f"of {', '.join(SUITES)} (all but gpu)",
    )
    add("--data", type=Path, required=True, help="folder with the corpora and tests")
    add("--work", type=Path, required=True, help="folder for models and results")
    add("--only", nargs="+", default=[], metavar="NAME", help="run just these cases")
    add("--side", choices=SIDES, help="measure one side alone")
    add("--retrain", action="store_true", help="train our kept models again")
    add("--repeats", type=int, default=3, help="timed runs of each speed case (3)")
    args = parser.parse_args()

    args.suites = args.suites or USUAL
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"no suite {sorted(unknown)}; choose from {list(SUITES)}")
    cases = {case for name in args.suites for case in SUITES[name].CASES}
    if unknown := set(args.only) - cases:
        parser.error(f"no case {sorted(unknown)}; choose from {sorted(cases)}")
    if not args.data.is_dir():
        parser.error(f"--data {args.data} is not a folder")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    run = Run(
        data=args.data.resolve(),
        work=args.work.resolve(),
        sides=(args.side,) if args.side else SIDES,
        retrain=args.retrain,
        repeats=args.repeats,
    )
    run.work.mkdir(parents=True, exist_ok=True)
    output = run.work / time.strftime("results-%Y%m%d-%H%M%S.json")
    setup = machine.describe()
    print("\n".join(f"- {key}: {value}" for key, value in setup.items()))

    records = []
    for name in args.suites:
        suite = SUITES[name]
        rows = []
        for case, measure in suite.CASES.items():
            if args.only and case not in args.only:
                continue
            log(f"{name}: {case}")
            for row in measure(run):
                log(report.line(row))
                rows.append(row)
                records.append({"suite": name, "case": case, **report.record(row)})
                # Saved as they come, so a late failure does not cost the whole run.
                output.write_text(json.dumps({**setup, "rows": records}, indent=2))
        if rows:
            print(f"\n## {name.title()}\n\n{suite.__doc__}\n{report.table(rows)}")
    log(f"Results: {output}")


if __name__ == "__main__":
    main()

"""Benchmarks condjoin against other engines. The exit status is 1 if answers differ or condjoin fails.

workloads  the headline table (the default); a whole run rewrites docs/benchmarks.md and its chart
report     rewrites the page and the chart from the stored results
cliffs     awkward inputs, through pandas, polars and pyarrow
shapes     random shapes against the peers and every forced strategy, worst first
scale      1M x 1M rows, streaming, refusal, stored matches and growth
fixed      import, small calls and the command line's start
migration  condjoin.janitor against pyjanitor; a whole run rewrites the table in docs/migration.md
setup      creates the environments of peers that need their own
"""

import argparse
import sys
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from benchmarks import fixed, harness, migration, report, results, scale, shapes
from benchmarks.as_it_comes import AS_IT_COMES
from benchmarks.cliffs import CLIFFS
from benchmarks.engines import DROP_IN, ENGINES, OURS
from benchmarks.report import INTERFACES
from benchmarks.suites import WORKLOADS


class Session:
    """One command's options, stored results and problems."""

    def __init__(self, options):
        self.options, self.problems = options, []
        headline = options.command in ("workloads", "report", "setup")
        usual = [name for name, e in ENGINES.items() if e.by_default]
        self.engines = options.engines or usual
        cap = options.cap or {"cliffs": 2, "shapes": 2, "scale": 60}.get(options.command, 6)
        self.settings = harness.Settings(
            options.seed, options.scale, cap, options.memory, options.budget, headline
        )
        self.store = results.Store(
            "workloads" if headline else options.command, self.settings, options.results
        )

    def chosen(self, names):
        return [name for name in names if any(fnmatch(name, pattern) for pattern in self.options.only or "*")]

    def select(self, workloads):
        return [workload for workload in workloads if self.chosen([workload.name])]

    def measure(self, workload, variants, engines=None, settings=None):
        measured = harness.run(workload, engines or self.engines, variants, settings or self.settings)
        print(f"{workload.name}: {workload.about}", file=sys.stderr)
        for engine, runs in measured["engines"].items():
            times = (
                f"{name}: {run.get('failure') or report.milliseconds(run)}" for name, run in runs.items()
            )
            print(f"    {engine:18}{'; '.join(times)}", file=sys.stderr)
        record = self.store.add(workload.name, measured)
        self.problems += [f"{workload.name}: {problem}" for problem in results.problems(record)]
        return record

    def show(self, rows, marker=None, page=report.PAGE):
        """Prints a table, and puts that of a whole run on the page."""
        print(text := report.table(rows) if rows else "Nothing matches --only.")
        if self.is_whole() and self.options.command != "shapes":
            report.rewrite(marker or self.options.command, text, page)

    def is_whole(self):
        options = self.options
        return not (options.only or options.engines or options.results or options.seed or options.scale != 1)


def run_workloads(session):
    interface = {"interface": session.options.interface}
    variants = {session.options.interface: interface, report.ONE_THREAD: interface | {"threads": 1}}
    data = session.store.data
    data["bandwidth"] = max(harness.bandwidth(), data.get("bandwidth", 0))
    every_interface = variants | {name: {"interface": name} for name in INTERFACES}
    records = {
        w.name: session.measure(w, every_interface if w.name in AS_IT_COMES else variants)
        for w in session.select(WORKLOADS)
    }
    print(report.markdown(records, data) if records else "Nothing matches --only.")
    for name, record in records.items():
        if (ratio := results.speed_up(record, results.ours(record)) or 0) < record["target"]:
            print(f"below its target: {name}, {ratio:.2f}x against {record['target']:g}x", file=sys.stderr)
    if session.is_whole():
        run_report(session)


def run_report(session):
    stored = session.store.records
    if not stored:
        sys.exit(f"{session.store.path} has no results from this machine. Run the workloads first.")
    report.publish({w.name: stored[w.name] for w in WORKLOADS if w.name in stored}, session.store.data)


def _slowest(runs):
    return max(runs, key=lambda run: run.get("seconds", float("inf")))


def run_cliffs(session):
    rows = []
    for workload in session.select(CLIFFS):
        record = session.measure(workload, {name: {"interface": name} for name in INTERFACES})
        runs = {name: results.ours(record, name) for name in INTERFACES}
        slowest = _slowest(runs.values())
        row = {"Input": workload.name} | {
            f"{name}, ms": report.milliseconds(run) for name, run in runs.items()
        }
        rows.append((results.speed_up(record, slowest) or 0, row | report.against_peer(record, slowest)))
    session.show([row for _, row in sorted(rows, key=lambda pair: pair[0])])


def run_shapes(session):
    from condjoin.testing import STRATEGIES

    rows = []
    for seed in range(session.options.seed, session.options.seed + session.options.count):
        shape, interface = shapes.draw(seed)
        variants = {"planner": {"interface": interface}}
        variants |= {name: {"interface": interface, "strategy": name} for name in STRATEGIES if name}
        settings = replace(session.settings, seed=0)
        record = session.measure(shape.workload(f"shape {seed}"), variants, settings=settings)
        planned, best = results.ours(record), results.best(record["engines"].get(OURS, {}))
        regret = planned.get("seconds", settings.cap) / best.get("seconds", settings.cap)
        ratio = results.speed_up(record, planned) or ("seconds" in planned and float("inf"))
        row = {
            "Seed": seed,
            "condjoin, ms": report.milliseconds(planned),
            **report.against_peer(record, planned),
        }
        row |= {
            "Best strategy": best.get("name"),
            "Behind it": f"{regret:.2f}x",
            "Shape": f"{shape}, {interface}",
        }
        rows.append((min(ratio, 1.5 / regret), ratio, row))
    session.show([row for *_, row in sorted(rows, key=lambda entry: entry[:2])])


def run_scale(session):
    def measure(workload):
        return session.measure(workload, {"pyarrow": {}}, [OURS])

    session.show(list(scale.rows(session.chosen, measure)))
    session.show(list(scale.forms(session.chosen, measure)), "forms", report.PAGE.with_stem("how-it-works"))


def run_migration(session):
    engines = session.options.engines or [*migration.PEERS, DROP_IN]
    settings, records = replace(session.settings, isolate=True), []
    for workload in session.select(migration.JOINS):
        records.append(session.measure(workload, {}, engines, settings))
        session.problems += [f"{workload.name}: {miss}" for miss in migration.misses(records[-1])]
    print(text := migration.markdown(records, results.machine()) if records else "Nothing matches --only.")
    if session.is_whole():
        report.rewrite("migration", text, migration.PAGE)


COMMANDS = {
    "workloads": run_workloads,
    "report": run_report,
    "cliffs": run_cliffs,
    "shapes": run_shapes,
    "scale": run_scale,
    "fixed": lambda session: session.show(list(fixed.rows(session.settings.budget))),
    "migration": run_migration,
    "setup": lambda session: harness.set_up(session.engines),
}


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("command", nargs="?", choices=COMMANDS, default="workloads")
    add("--only", nargs="+", metavar="NAME", help="workloads to run; * is a wildcard")
    add("--engines", nargs="+", choices=ENGINES, help="engines to run; stored results stand for the others")
    add(
        "--interface",
        choices=INTERFACES,
        default="pyarrow",
        help="the tables that condjoin gets in workloads",
    )
    add("--scale", type=float, default=1, help="multiplies the row counts")
    add("--seed", type=int, default=0, help="of the data; for shapes, the first shape")
    add("--count", type=int, default=20, help="the number of shapes")
    add("--cap", type=float, help="seconds allowed to one call")
    add("--memory", type=float, default=12, help="GiB allowed to one process")
    add("--budget", type=float, default=0.2, help="seconds spent repeating a call")
    add("--results", type=Path, help="the JSON file, by default in benchmarks/results")
    session = Session(parser.parse_args())
    COMMANDS[session.options.command](session)
    for problem in session.problems:
        print(f"PROBLEM {problem}", file=sys.stderr)
    return bool(session.problems)


if __name__ == "__main__":
    sys.exit(main())

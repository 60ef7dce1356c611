"""Tables and the chart."""

import re

from benchmarks import results
from benchmarks.engines import ENGINES, OURS, ROOT
from benchmarks.harness import MIB

PAGE = ROOT / "docs" / "benchmarks.md"
ONE_THREAD = "1 thread"
INTERFACES = ("pyarrow", "polars", "pandas")


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def milliseconds(run, field="seconds"):
    return number(run[field] * 1000) if field in run else re.split(r":| \(", run.get("failure", "-"))[0]


def mebibytes(run):
    return f"{run['peak'] / MIB:,.0f}" if "peak" in run else "-"


def against_peer(record, run):
    name, seconds, exact = results.fastest_peer(record)
    ratio, bound = results.speed_up(record, run), "" if exact else ">"
    return {
        "Fastest peer, ms": f"{name} {bound}{number(seconds * 1000)}" if name else "-",
        "Speed-up": f"{bound}{number(ratio)}x" if ratio else "-",
    }


def table(rows):
    """Markdown, aligned for a terminal too, from dicts with the same keys."""
    lines = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def summary(name, record, bandwidth):
    run, single = results.ours(record), results.ours(record, ONE_THREAD)
    row = {"Workload": name, "condjoin, ms": milliseconds(run), **against_peer(record, run)}
    row |= {"First call, ms": milliseconds(run, "first"), "1 thread, ms": milliseconds(single)}
    row |= dict.fromkeys(("Floor, ms", "Peak, MiB", "Allowed, MiB"), "-")
    if "seconds" in run:
        allowed, floor = results.allowance(record), results.floor(record, bandwidth)
        row["Floor, ms"] = f"{number(floor * 1000)} ({number(run['seconds'] / floor)}x)"
        row["Peak, MiB"] = mebibytes(run) + " (over)" * (run["peak"] > allowed)
        row["Allowed, MiB"] = f"{allowed / MIB:,.0f}"
        if "seconds" in single:
            row["1 thread, ms"] += f" ({single['seconds'] / run['seconds']:.1f}x)"
    return row


def _engines(records):
    return [name for name in ENGINES if any(name in record["engines"] for record in records.values())]


def _run(record, engine):
    return results.ours(record) if engine == OURS else results.best(record["engines"].get(engine, {}))


def _detail(name, record, engines):
    runs = {engine: _run(record, engine) for engine in engines}
    rows = next((f"{run['rows']:,}" for run in runs.values() if "rows" in run), "-")
    cells = {e: milliseconds(run) + f" ({mebibytes(run)})" * ("peak" in run) for e, run in runs.items()}
    return {"Workload": name, "Shape": record["about"], "Result rows": rows, **cells}


def _by_interface(records):
    """A table of the workloads that ran through every interface, if any did."""
    rows = []
    for name, record in records.items():
        runs = {interface: results.ours(record, interface) for interface in INTERFACES}
        if all(runs.values()):
            cells = {
                key: f"{milliseconds(run)} ({against_peer(record, run)['Speed-up']})"
                for key, run in runs.items()
            }
            rows.append({"Workload": name, **cells})
    return ["condjoin's time in ms on each kind of table, with its speed-up:", table(rows)] if rows else []


def markdown(records, data):
    engines = _engines(records)
    versions = {
        e: run["version"] for e in engines for r in records.values() if "version" in (run := _run(r, e))
    }
    releases = ", ".join(f"{name} {version}" for name, version in versions.items())
    return "\n\n".join(
        [
            table([summary(name, record, data["bandwidth"]) for name, record in records.items()]),
            *_by_interface(records),
            "Each engine's best time in ms, with its peak memory in MiB in brackets:",
            table([_detail(name, record, engines) for name, record in records.items()]),
            f"Measured on {data['machine']}, copying {data['bandwidth'] / 1e9:.0f} GB/s, with {releases}.",
        ]
    )


def chart(records, path):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1.5 + 0.27 * len(records)), layout="constrained")
    axes = figure.subplots()
    for engine, marker in zip(_engines(records), "Dos^vP*Xph<>", strict=False):
        times = [_run(record, engine).get("seconds", float("nan")) * 1000 for record in records.values()]
        axes.plot(times, list(records), marker, label=engine, color="black" if engine == OURS else None)
    axes.set(xscale="log", xlabel="Milliseconds (less is better)", ylim=(len(records) - 0.5, -0.5))
    axes.grid(color="0.9")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    with rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None})


def rewrite(marker, text, page=PAGE):
    """Replaces what stands between `<!-- marker -->` and `<!-- /marker -->`."""
    start, end = f"<!-- {marker} -->", f"<!-- /{marker} -->"
    before, rest = page.read_text().split(start)
    page.write_text(f"{before}{start}\n{text}\n{end}{rest.split(end)[1]}")


def publish(records, data):
    chart(records, PAGE.with_suffix(".svg"))
    rewrite(
        "workloads", f"![Time of each engine on each workload](benchmarks.svg)\n\n{markdown(records, data)}"
    )

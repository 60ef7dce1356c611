"""The demo's answers, row for row, against DuckDB's."""

import importlib.util
import io
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

_spec = importlib.util.spec_from_file_location("flights", Path(__file__).parents[2] / "examples/flights.py")
demo = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(demo)

QUERIES = {
    # No flight takes 12 hours, so each spans two half days at most, which DuckDB can hash.
    demo.in_the_air_together: """
        with l as (select *, epoch_ms(departs) // 43200000 + unnest([0, 1]) half_day from flights)
        select l.dest, l.flight, l.departs, l.lands, r.flight flight_right, r.departs departs_right
        from l join flights r on l.dest = r.dest and l.half_day = epoch_ms(r.departs) // 43200000
            and r.departs > l.departs and r.departs < l.lands
        order by l.position, r.position""",
    demo.weather_at_departure: """
        with latest as (
            select l.position, r.* from flights l
            asof join weather r on l.origin = r.origin and l.departs >= r.observed
            where r.observed >= l.departs - interval 3 hours)
        select l.origin, flight, departs, observed, temp, visib
        from flights l left join latest using (position) order by position""",
    demo.delays_of_the_day_before: """
        select origin, flight, departs,
            count(departs) over earlier flights, avg(dep_delay) over earlier mean_delay
        from flights
        window earlier as (partition by origin order by epoch_ms(departs)
            range between 86400000 preceding and 1 preceding)
        order by position""",
}


@pytest.fixture(scope="module")
def tables():
    return demo.load()


@pytest.mark.parametrize("question", QUERIES)
def test_the_answer_is_duckdbs(tables, question):
    flights, weather = tables
    assert (flights.lands - flights.departs).max() < pd.Timedelta(hours=12)
    database = duckdb.connect()
    database.execute("set timezone = 'UTC'")
    database.register("flights", flights.assign(position=range(len(flights))))
    database.register("weather", weather)
    expected = database.sql(QUERIES[question]).to_arrow_table().to_pandas()
    found = question(flights, weather)
    assert len(found) >= len(flights)
    expected = expected.astype(found.dtypes)
    floats = found.select_dtypes("float").columns
    assert found.drop(columns=floats).equals(expected.drop(columns=floats))
    pd.testing.assert_frame_equal(found[floats], expected[floats], rtol=1e-12)


def test_it_prints_code_results_and_credit(tables, monkeypatch, capsys):
    monkeypatch.setattr(demo, "load", lambda: tables)
    demo.main()
    printed = capsys.readouterr().out
    for text in ("nycflights13", "    cj.join_agg(\n", "mean_delay", "... 336,776 rows in"):
        assert text in printed


def test_the_command_line_answers_as_pandas_does():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = Path(demo.__file__).with_suffix(".sh")
    printed = subprocess.check_output([script], env={**os.environ, "PATH": path}, text=True)
    tables = [part for part in printed.split("\n\n") if part.startswith(("faa,", "origin,"))]
    neighbours, gales = (pd.read_csv(io.StringIO(table)) for table in tables)

    airports = demo.read("airports.csv")
    pairs = airports[airports.faa.isin(["EWR", "JFK", "LGA"])].merge(airports, "cross", suffixes=("", "_r"))
    lat, lon, lat_r, lon_r = np.radians(pairs[["lat", "lon", "lat_r", "lon_r"]].to_numpy().T)
    cosine = np.sin(lat) * np.sin(lat_r) + np.cos(lat) * np.cos(lat_r) * np.cos(lon - lon_r)
    pairs["km"] = 6371.0088 * np.arccos(cosine.clip(max=1))
    near = pairs[(pairs.km < 15) & (pairs.faa != pairs.faa_r)].round()
    assert neighbours.to_numpy().tolist() == near[["faa", "name_r", "km"]].to_numpy().tolist() != []

    flights = demo.read("flights.csv.zip")
    due = pd.to_datetime(flights.time_hour)
    assert len(gales) == demo.read("weather.csv").wind_speed.between(39, 100).sum() > 0
    for gale in gales.itertuples():
        hours = (due - pd.Timestamp(gale.time_hour)) / pd.Timedelta(hours=1)
        delays = flights.dep_delay[(flights.origin == gale.origin) & (hours >= 0) & (hours < 3)]
        np.testing.assert_equal((gale.flights, gale.worst_delay), (len(delays), delays.max()))

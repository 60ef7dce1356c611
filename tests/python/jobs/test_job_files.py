import json
import random
import warnings
from pathlib import Path

import condjoin as cj
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from condjoin.files.inputs import Inputs

GENES = "id\tp\nHGNC:5\t0.01\nHGNC:6\tNA\n\nHGNC:7\t0.5\textra\n"


def read(name="out.csv"):
    return Path(name).read_text()


def test_sections_are_merged_onto_the_template(put):
    put("genes.tsv", GENES)
    job = """
template:
  source:
    {kind: text, local: genes.tsv, delimiter: "\\t", row_slice: [1, auto], url: [https://a.example],
     reindex: [{column: B, comparator: NA}]}
  statement: {anything: 1}
sections:
  - name: listed
    source:
      reindex:
        - {column: A, comparison: join, comparator: ["HGNC:5", "HGNC:7", "HGNC:9"]}
        - {column: B, comparison: lt, comparator: 5e-2}
    output: listed.tsv
  - source: {row_slice: [auto, 2]}
"""
    listed, second = cj.run(put("job.yaml", job), out_dir="out")
    assert read("out/listed.tsv") == "HGNC:5\t0.01\t\n"
    assert pq.read_table("out/job-2.parquet").to_pydict() == {
        "A": ["id", "HGNC:5"],
        "B": ["p", "0.01"],
        "C": [None, None],
    }
    assert (listed.name, listed.rows_in, listed.rows_out, second.output) == (
        "listed",
        5,
        1,
        "out/job-2.parquet",
    )
    assert listed.notes == ["Ignored Tablassert's knowledge-graph keys: statement, url."]
    assert listed.lists == [("A", 3, 1, ["HGNC:9"])]


def test_rows_come_in_the_order_given_and_blank_lines_count(put, run_section):
    run_section({"local": put("genes.tsv", GENES), "rows": [4, 0, 3, 4]}, select=["C", "A"])
    assert read() == "extra,HGNC:7\n,id\n,\nextra,HGNC:7\n"
    with pytest.raises(cj.Error, match="row-missing"):
        run_section({"local": "genes.tsv", "rows": [5]})


def test_slices_and_rows_span_batches(put, run_section):
    put("a.csv", "n\n" + "".join(f"{n:020}\n" for n in range(500_000)))
    run_section({"local": "a.csv", "header": True, "row_slice": [190_000, 400_000]})
    assert [int(line) for line in read().split()[1:]] == list(range(190_000, 400_000))
    run_section({"local": "a.csv", "header": True, "rows": [499_999, 0, 250_000]})
    assert [int(line) for line in read().split()[1:]] == [499_999, 0, 250_000]


def test_threshold_reads_decimal_commas(put, run_section):
    entries = [{"name": "p", "comparison": "lt", "comparator": 0.05}, {"name": "p", "comparator": "NA"}]
    run_section({"local": put("a.csv", "id;p\na;0,01\nb;0,5\nc;NA\n"), "header": True, "reindex": entries})
    assert read() == 'id,p\na,"0,01"\n'


def test_list_from_a_column_of_another_source(put, run_section):
    pq.write_table(pa.table({"n": [7, 8, None], "keep": ["y", "n", "y"]}), "list.parquet")
    wanted = {"local": "list.parquet", "name": "n", "reindex": [{"name": "keep", "comparator": "n"}]}
    entry = {"column": "A", "comparison": "join", "comparator_file": wanted}
    run_section({"local": put("a.csv", "007\n7\n8\n"), "reindex": [entry]})
    assert read() == "7\n"


def test_every_problem_comes_at_once_with_its_line(put):
    put("a.csv", "1\n")
    job = """template:
  source: {local: a.csv, delimeter: ";"}
sections:
  - source: {rows: [1], row_slice: [0, 1]}
  - source:
      reindex:
        - {column: A, comparison: join, comparator: [007, "x"]}
        - {column: A, comparison: join, comparator: x}
        - {column: A, comparison: antijoin, comparator: []}
        - {column: A, comparison: lt, comparator: 1, regex: true}
        - {column: A, comparison: eq, comparator: 1}
        - {column: A, comparison: lt, comparator: "1"}
        - {column: A, comparator: "(", regex: true}
        - {name: id, comparator: x}
  - source: {local: none.csv}
    head: true
    output: a.csv
  - output: x.doc
    joins: [{with: a.csv, on: l.A < or, how: sideways}]
"""
    with pytest.raises(cj.Error) as caught:
        cj.run(put("job.yaml", job))
    for line, code in [
        (2, "config-key-unknown"),
        (4, "config-rows-and-row-slice-conflict"),
        (7, "comparison-membership-member-not-a-string"),
        (8, "comparison-membership-comparator-required"),
        (9, "comparison-membership-empty"),
        (10, "comparison-regex-requires-eq-ne"),
        (11, "comparison-bad-comparator-type"),
        (12, "comparison-nonnumeric-comparator"),
        (13, "regex-bad-pattern"),
        (14, "source-has-no-header"),
        (15, "source-file-unreadable"),
        (16, "config-key-unsupported"),
        (17, "output-replaces-input"),
        (18, "output-format-unknown"),
        (19, "condition-syntax"),
        (19, "option-invalid"),
    ]:
        assert str(caught.value).count(f"job.yaml:{line}: [{code}]") == 1
    assert "Did you mean 'delimiter'?" in str(caught.value) and '"007"' in str(caught.value)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "job.yaml"]


LAUGHS = "a0: &a0 [x, x]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 25)
)
REFUSED = {
    "aliases": (LAUGHS, "limit-exceeded"),
    "nesting": ("[" * 40 + "]" * 40, "limit-exceeded"),
    "brackets": ("[" * 1_000_000, "limit-exceeded"),
    "size": ("#" * 5_000_000, "limit-exceeded"),
    "sections": ("sections: [" + "{}," * 10_001 + "]", "limit-exceeded"),
    "cycle": ("template: &t {source: *t}", "config-syntax"),
    "repeated key": ("template: {}\ntemplate: {}", "config-syntax"),
    "two documents": ("template: {}\n---\ntemplate: {}", "config-syntax"),
    "lone comma": (",", "config-syntax"),
    "empty": ("", "config-value-invalid"),
    "same output": (
        "template: {source: job.yaml, output: a.csv}\nsections: [{}, {output: ./a.csv}]",
        "output-repeated",
    ),
    "name as a path": ("template: {source: job.yaml, name: ../a}", "config-value-invalid"),
}


@pytest.mark.parametrize(("job", "code"), REFUSED.values(), ids=REFUSED)
def test_refused_job(job, code, put):
    with pytest.raises(cj.Error) as caught:
        cj.run(put("job.yaml", job))
    assert caught.value.code == code


def test_letters_that_are_another_columns_name_are_refused(put, run_section):
    with pytest.raises(cj.Error, match="column-ambiguous"):
        run_section(
            {
                "local": put("a.csv", "B,A\n1,2\n"),
                "header": True,
                "reindex": [{"column": "A", "comparator": "x"}],
            }
        )


def test_sections_share_the_passes_over_a_source(put, monkeypatch):
    opened, original = [], Inputs.open_text
    monkeypatch.setattr(
        Inputs, "open_text", lambda self, source: opened.append(source.path) or original(self, source)
    )
    put("a.csv", "n\n1\n2\n3\n")

    def passes(sections):
        opened.clear()
        rows = [{"source": {"row_slice": [n, "auto"]}} for n in range(sections)]
        job = {"template": {"source": {"local": "a.csv", "header": True}}, "sections": rows}
        reports = cj.run(put("job.yaml", json.dumps(job)), cache=False)
        assert [report.rows_out for report in reports] == [max(3 - n, 0) for n in range(sections)]
        return len(opened)

    assert passes(20) == passes(1)


def with_header(name, **keys):
    return {"local": name, "header": True, **keys}


@pytest.mark.parametrize("how", ["inner", "left", "right", "outer", "semi", "anti"])
def test_join_of_text_files_equals_a_nested_loop(how, put, run_section):
    rng = random.Random(how)
    left = [(rng.choice("ab"), rng.choice(["", *map(str, range(120))])) for _ in range(60)]
    right = [(rng.choice("abc"), f"{rng.uniform(0, 110):.2f}") for _ in range(20)]
    put("l.csv", "k,x\n" + "".join(f"{k},{x}\n" for k, x in left))
    put("r.csv", "k,y\n" + "".join(f"{k},{y}\n" for k, y in right))
    join = {"with": with_header("r.csv"), "by": "k", "on": "l.x > r.y and l.x < r.y + 20", "how": how}
    run_section(with_header("l.csv"), joins=[join])
    expected, matched = [], set()
    for k, x in left:
        found = [row for row in right if row[0] == k and x and float(row[1]) < int(x) < float(row[1]) + 20]
        matched.update(found)
        if how in ("semi", "anti"):
            expected += [f"{k},{x}"] * (bool(found) == (how == "semi"))
        else:
            expected += [f"{k},{x},{y}" for _, y in found] or [f"{k},{x},"] * (how in ("left", "outer"))
    expected += [f"{k},,{y}" for k, y in right if (k, y) not in matched and how in ("right", "outer")]
    assert read().splitlines()[1:] == expected


def test_text_keys_match_as_text_with_a_warning(put, run_section):
    put("l.csv", "id\n007\n8\n")
    join = {"with": with_header(put("r.csv", "id,v\n7,a\n8,b\n9,c\n")), "by": "id"}
    with pytest.warns(cj.CondjoinWarning, match="keys-matched-as-text"):
        run_section(with_header("l.csv"), joins=[join])
    assert read() == "id,v\n8,b\n"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run_section(with_header("l.csv"), joins=[{**join, "how": "outer", "types": {"id": "number"}}])
        assert read() == "id,v\n007,a\n8,b\n9,c\n"
        run_section(with_header("l.csv", types={"id": "text"}), joins=[join])
        assert read() == "id,v\n8,b\n"


@pytest.mark.parametrize(
    ("left", "right", "kind"), [("15/01/2024", "2024-01-15", "date"), ('"1,5"', "1.5", "number")]
)
def test_keys_in_other_spellings_warn_and_match_once_typed(left, right, kind, put, run_section):
    source = with_header(put("l.csv", f"k\n{left}\n"))
    join = {"with": with_header(put("r.csv", f"k\n{right}\n")), "by": "k"}
    with pytest.warns(cj.CondjoinWarning, match="keys-matched-as-text"):
        assert run_section(source, joins=[join]).rows_out == 0
    assert run_section(source, joins=[join], types={"k": kind}).rows_out == 1


def test_list_saved_as_csv_loses_its_quotes(put, run_section):
    entry = {"column": "A", "comparison": "antijoin", "comparator_file": put("ids.csv", '"Lee, A"\nb\n')}
    source = {"local": put("a.tsv", "Lee, A\nb\nc\n"), "reindex": [entry]}
    run_section(source)
    assert read() == "c\n"
    put("ids.csv", "b,c\n")
    with pytest.raises(cj.Error, match="has 2 columns"):
        run_section(source)


def test_text_is_parsed_against_a_typed_column(put, run_section):
    pq.write_table(pa.table({"id": [7, 2**53 + 1], "v": ["a", "b"]}), "r.parquet")
    put("l.csv", f"id\n007\n{2**53}\n{2**53 + 1}\n12345678901234567890\n")
    run_section(with_header("l.csv"), joins=[{"with": "r.parquet", "by": "id"}])
    assert read() == f"id,v\n007,a\n{2**53 + 1},b\n"


def test_shared_key_of_an_outer_join_gets_a_type_from_both_files(put, run_section):
    for cell, expected in (("2", [1, 2]), ("02", ["1", "02"])):
        join = {"with": with_header(put("r.csv", f"id\n{cell}\n")), "by": "id", "how": "outer"}
        run_section(with_header(put("l.csv", "id\n1\n")), "out.parquet", joins=[join])
        assert pq.read_table("out.parquet")["id"].to_pylist() == expected


def test_joins_follow_each_other(put, run_section):
    put("limits.csv", "k,most\na,10\nb,9\n")
    put("items.csv", "size,price,kind\n9,1.10,x\n10,NA,x\n2,2.25,x\ntotal,3.35,sum\n")
    items = with_header("items.csv", reindex=[{"name": "kind", "comparator": "sum"}])
    aggs = {"n": "count", "priced": "count(price)", "least": ["price", "min"], "biggest": "max(size)"}
    joins = [
        {"with": with_header("limits.csv"), "by": "k"},
        {"with": items, "on": [["most", "size", ">="]], "aggs": aggs},
    ]
    run_section(with_header(put("l.csv", "k\nb\na\n")), joins=joins)
    assert read() == "k,most,n,priced,least,biggest\nb,9,2,2,1.10,9\na,10,3,2,1.10,10\n"


def test_ordering_text_that_holds_digits_warns(put, run_section):
    put("a.csv", "w\nlot9\nlot10\n")
    with pytest.warns(cj.CondjoinWarning, match="ordered-as-text"):
        run_section(with_header("a.csv"), joins=[{"with": with_header("a.csv"), "on": "l.w < r.w"}])
    assert read() == "w,w_right\nlot10,lot9\n"


def job_with_comparators(*lines):
    entries = "".join(f"      - column: A\n        comparator: {line}\n" for line in lines)
    return f"template:\n  output: out.csv\n  source:\n    local: a.csv\n    reindex:\n{entries}"


@pytest.mark.parametrize(
    "lines", [['"a', "b"], ["'a", "b"], ['"a', 'b"'], ['"a', '"b"'], ["[a", "b"], ["!a", "b"], ["*a", "b"]]
)
def test_broken_yaml_is_an_error_that_names_its_line(lines, put):
    put("a.csv", "a\nb\n")
    with pytest.raises(cj.Error, match=r"config-syntax.*(job.yaml:7|line 7)"):
        cj.run(put("job.yaml", job_with_comparators(*lines)))


def test_yaml_escapes_and_folded_quotes(put):
    put("a.csv", "New\u00a0York\na\x85b\ntwo words\nkept\n")
    cj.run(put("job.yaml", job_with_comparators(r'"New\_York"', r'"a\Nb"', '"two\n          words"')))
    assert Path("out.csv").read_text() == "kept\n"


def test_unnamed_sections_of_two_jobs_write_different_files(put):
    put("a.csv", "a\n")
    outputs = [cj.run(put(name, "template: {source: a.csv}"))[0].output for name in ("one.yaml", "two.yml")]
    assert outputs == ["one-1.parquet", "two-1.parquet"]

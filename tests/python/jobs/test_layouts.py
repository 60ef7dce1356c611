"""Where the table lies in a text file depends on the file and its options alone."""

import gzip
from pathlib import Path

import pytest


@pytest.fixture
def copy(put, run_section):
    """Reads a file in a job that names no column, and gives the CSV that it writes and the report's notes."""

    def copy(text, name="a.csv", **keys):
        report = run_section({"local": put(name, text), "header": True, **keys})
        return Path("out.csv").read_text(), " ".join(report.notes)

    return copy


@pytest.mark.parametrize(
    "above",
    [
        "Report\n",
        "Report,2024\n\n",
        "Report,Sales,all\n\n",
        ",,Report\n",
        "Account,123\nDate,2024-01-01\n",
        "Sales report\n\nAuthor,Bob\n\n",
        "# made by x, y, z, w\n",
    ],
)
def test_rows_above_the_header_are_skipped(above, copy):
    text = "id,v,w\na,1,x\nb,2,y\n"
    written, notes = copy(above + text)
    assert written == text and "Skipped" in notes


def test_header_of_years_under_a_title(copy):
    assert copy("Sales by year\nland,2023,2024\nDE,1,2\n")[0] == "land,2023,2024\nDE,1,2\n"


@pytest.mark.parametrize(
    "text",
    [
        "gene\nTP53|BRCA1\nEGFR\n",
        "gene\nTP53;BRCA1\nEGFR;KRAS\n",
        "x\n\n1\n\n",
        ",total\nx,y\n",
        "k,v,\n" + "1,2,\n" * 250 + "2,3,late\n",
    ],
    ids=["bar", "semicolons", "nulls", "unnamed first", "unnamed last"],
)
def test_file_is_copied_as_it_is(text, copy):
    written, notes = copy(text)
    assert written.replace('""', "") == text and not notes


def test_blank_rows_do_not_move_the_header(copy):
    written, notes = copy("name,city\n\nAnn,Paris\n\nBob,Rome\n")
    assert written == "name,city\nAnn,Paris\nBob,Rome\n" and "Dropped 2 blank lines" in notes


def test_short_rows_are_counted(copy):
    notes = copy("id,note,n\n1,ok,7\n2,line one\nline two,50\n")[1]
    assert "Padded 2 short rows" in notes and "line 3" in notes


def test_missing_column_points_to_the_row_that_has_it(put, cli):
    put("a.csv", "made,by\n\nname,city\nAnn,Paris\n")
    assert "(--left-skip) to 2" in cli(f"join a.csv {put('b.csv', 'name')} --by name").err


def test_row_names(copy):
    assert copy('"a"\t"b"\n"g1"\t1\t2\n"g2"\t3\t4\n', "a.tsv")[0] == "row_names,a,b\ng1,1,2\ng2,3,4\n"


@pytest.mark.parametrize(
    "text",
    [
        'a,b\n"g1",1,2\n"g2",3,4\n',
        '"a","b"\ng1,1,2\ng2,3,4\n',
        '"a","b"\n"g1",1,2\n"g1",3,4\n',
        '"a","b"\n' + "".join(f'"g{n}",1,2\n' for n in range(300)) + '"last",3\n',
    ],
    ids=["bare header", "bare names", "repeated name", "late short row"],
)
def test_long_rows_are_not_taken_for_row_names(text, put, cli):
    assert "[text-row-too-long]" in cli(f"join {put('a.csv', text)} a.csv --by a").err


def test_quotes_that_would_swallow_rows(put, cli):
    put("a.tsv", 'id\tnote\n1\t"\n2\tsecret\n3\t"\n')
    command = f"filter a.tsv --column id --not-in {put('drop.txt', '2')} --select id"
    assert "--quote" in cli(command).err
    assert cli(command + " --quote none").out == "id\n1\n3\n"
    assert cli(command + " --quote double").out == "id\n1\n"


def test_no_header_for_either_side(put, cli):
    put("bare.csv", "5,x\n")
    put("named.csv", "k,v\n5,y\n")
    assert cli("join bare.csv bare.csv --no-header --by A").out == "5,x,x\n"
    assert cli("join named.csv bare.csv --right-no-header --by k=A").out == "k,v,B\n5,y,x\n"
    assert cli(f"filter bare.csv --no-header --column B --in {put('x.txt', 'x')}").out == "5,x\n"


def test_compression_can_be_named(put, cli):
    put("a.csv", gzip.compress(b"k\n1\n"))
    put("b.csv", "k\n1\n")
    err = cli("join b.csv a.csv --by k").err
    assert "--right-encoding" in err and "--right-compression" in err
    assert cli("join b.csv a.csv --by k --right-compression gzip").out == "k\n1\n"


@pytest.mark.parametrize(
    "names", [("A", "B", "C"), ("chrom", "chromStart", "chromEnd"), ("chrom", "start", "end")]
)
def test_bed_has_standard_names_and_letters(names, put, cli):
    put("a.bed", 'browser hide all\ntrack name="a b"\n# note\nchr1\t10\t20\t"x\n\nchr1\t50\t60\ty\n')
    put("b.bed", "chr1\t15\t30\n")
    on = "[l.{1}, l.{2}) overlaps [r.{1}, r.{2})".format(*names)
    result = cli(f"join a.bed b.bed --by {names[0]} --on '{on}' --how semi")
    assert result.out == 'chr1,10,20,"""x"\n' and "3 comment lines" in result.err


@pytest.mark.parametrize("header", ["chrom\tstart\tend\tgene", "#chrom\tstart\tend\tgene"])
def test_bed_may_have_a_header(header, copy):
    assert copy(header + "\nchr1\t1\t2\tx\n", "a.bed")[0] == header.replace("\t", ",") + "\nchr1,1,2,x\n"


def test_gff3_ends_at_its_sequences(put, run_section):
    row = "c\ts\tgene\t1\t9\t.\t+\t.\tID=a\n"
    source = {
        "local": put("a.gff3", f"##gff-version 3\n{row}###\n{row}##FASTA\n>c\nACGT\n"),
        "where": "end > 5",
    }
    assert run_section(source, select=["seqid", "type", "I"]).rows_in == 2
    assert Path("out.csv").read_text() == "c,gene,ID=a\n" * 2


def test_vcf_header_may_follow_any_number_of_comments(put, cli):
    comments = "".join(f"##contig=<ID=c{n},length=1000>\r\n" for n in range(80_000))
    put("a.vcf.gz", gzip.compress(f"{comments}#CHROM\tPOS\tINFO\r\nc1\t15\tAC=1,2\r\n".encode()))
    put("r.csv", "chrom,start,end\nc1,10,20\n")
    command = "join a.vcf.gz r.csv --by chrom --on 'r.start < l.POS <= r.end' --how semi"
    assert cli(command).out == '#CHROM,POS,INFO\nc1,15,"AC=1,2"\n'

import sys

import xlsxwriter
from condjoin.files import inputs

# Taken before conftest.py replaces it.
CHECK = inputs._check_reads_workbooks


def test_a_workbook_is_refused_only_before_python_3_11(cli, monkeypatch):
    monkeypatch.setattr(inputs, "_check_reads_workbooks", CHECK)
    with xlsxwriter.Workbook("ids.xlsx") as workbook:
        workbook.add_worksheet().write_column(0, 0, ["id", "a"])
    done = cli("join ids.xlsx ids.xlsx --by id")
    if sys.version_info < (3, 11):
        assert done.status != 0 and "needs Python 3.11" in done.err
    else:
        assert done.out.replace('"', "").split() == ["id", "a"]

import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from priorplan_core import tables
from priorplan_core.errors import InputError
from priorplan_core.tables import read_table

LAYOUTS = [("x", "y"), ("lat", "lon")]
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


def points(path, **options):
    return np.column_stack(list(read_table(path, LAYOUTS, **options).columns.values())).tolist()


@given(
    rows=st.lists(st.tuples(NUMBERS, NUMBERS), max_size=5),
    marks=st.sampled_from([",.", ";.", "\t.", ";,"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "\ufeff", "Harbour survey, May\n\n"]),
)
def test_what_a_spreadsheet_saves_reads_back_exactly(saved, rows, marks, ending, quoting, title):
    delimiter, decimal = marks
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting)
    writer.writerow(["Name", "Y (m)", "X"])
    for x, y in rows:
        writer.writerows([['buoy, "red"', *(repr(v).replace(".", decimal) for v in (y, x))], ["", "", ""]])
    assert points(saved(title + text.getvalue())) == [list(row) for row in rows]


@given(st.text('xy,;\t\n\r"#.0123e- \0'))
def test_any_body_gives_finite_numbers_or_is_refused(saved, body):
    with suppress(InputError):
        assert np.isfinite(points(saved("x,y\n" + body))).all()


@pytest.mark.parametrize(
    "text",
    [
        "# x,y\n1.234, -0.5\n",
        "x,y,\n# a note\n1.234,\N{MINUS SIGN}0.5,\n",
        'x,y\n"1,234","-0,5"',
        "x\ty\n1,234\t-0,5",
        "sep=;\nx;y\n1,234;-0,5",
        "x;y\n1.234;-0.5",
        "X_m,Y [metres]\n1.234,-0.5",
        "name,x,y\n,[m],[m]\na,1.234,-0.5",
        "name,x,y\na,1.234,-0.5\nTOTAL:,1.23,-0.5\nMean,1.234,",
        "x,y\n1.234,-0.5\nTotal,-0.5",
        "name,x,y\n# old,5,5\nTotal pier,1.234,-0.5",
    ],
)
def test_files_as_people_type_them(saved, text):
    assert points(saved(text)) == [[1.234, -0.5]]


def test_optional_empty_and_renamed_columns(saved):
    path = saved("Title\nLatitude,lon,speed\n1,2,\n\n3,4,5\n")
    table = read_table(
        path, LAYOUTS, optional=["speed", "depth"], may_be_empty=["speed"], aliases={"latitude": "lat"}
    )
    np.testing.assert_equal(table.columns, {"lat": [1, 3], "lon": [2, 4], "speed": [np.nan, 5]})
    assert table.lines.tolist() == [3, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "columns x,y or lat,lon .*; it is empty"),
        ("1,2\n3,4", "no header row .* starts with '1,2'"),
        ("x (mm),y (mm)\n1,2", r"the unit in 'x \(mm\)' is not accepted"),
        ("x_deg,y_deg\n1,2", "the unit in 'x_deg' is not accepted; give the column in m"),
        ("x,y,Speed [km/h]\n1,2,3", r"line 1: the unit in 'Speed \[km/h\]'"),
        ("x,y\nmm,mm\n1,2", "line 2, column x: expected a finite number, got 'mm'"),
        ("name,x,y\na,1,2\nTotal,7,8\nb,3,4", "line 3: '7' is not the total of its column"),
        ("name,x,y\n#1,1,2\nb,3,4", "line 2: '#1' may be a name or start a comment"),
        ("x;y\n0;0\n1.250;30", "line 3, column x: '1.250' may mark"),
        ("x,y,lat,lon\n", "has both x,y and lat,lon"),
        ("x,y,X\n", "column 'x' is given twice"),
        ("x,y\n1,5,2,5", "line 2: '1,5,2,5' has 4 cells"),
        ("x,y\n1,2\n3", "line 3, column y: expected a finite number, got ''"),
        ("x,y\n1,inf", "line 2, column y: expected a finite number, got 'inf'"),
        ('x,y\n1,"2', "not valid CSV"),
        ('x,y\n"1,234",5', "line 2, column x: '1,234' may mark decimals or thousands"),
        ("x\ty\n999\t0\n1,234\t0", "line 3, column x: '1,234' may mark"),
        ("x;y\n1,234;0.5", "'1,234' may mark"),
        ("x;y\n1.234;0,5", "'1.234' may mark"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        points(saved(text), optional=["speed"])


def test_the_row_limit(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    assert len(points(saved("x,y\n" + "1,2\n" * 2))) == 2
    with pytest.raises(InputError, match="limit of 2 rows"):
        points(saved("x,y\n" + "1,2\n" * 3))

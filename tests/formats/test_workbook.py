from datetime import date, datetime

import pytest
from openpyxl import Workbook

from patmine_dist.errors import InputError
from patmine_dist.formats.reading import read_table
from patmine_dist.formats.scan import Scan

pytestmark = pytest.mark.usefixtures("text_size")


@pytest.fixture
def book():
    book = Workbook()
    book.active.title = "Sales"
    for row in [
        ["January"],
        [],
        ["Receipt", "Product", "Price", "Day"],
        [1001, "007", 1.234, datetime(2025, 1, 31, 23, 59)],
        [None, 7, "2,5", "31.01.2025"],
    ]:
        book.active.append(row)
    book.active.merge_cells("A4:A5")
    return book


def test_cells_are_read_as_a_csv_file_would_hold_them(rows_of, book, tmp_path):
    book.create_sheet("Empty")
    book.save(tmp_path / "a.xlsx")
    (tmp_path / "~$a.xlsx").write_text("lock")
    scan = Scan(str(tmp_path), types={"price": "number", "day": "date"})
    assert rows_of(scan, "receipt", "product", "price", "day") == [
        ("1001", "007", 1.234, date(2025, 1, 31)),
        ("1001", "7", 2.5, date(2025, 1, 31)),
    ]


def test_several_sheets_need_a_choice(book, tmp_path):
    book.create_sheet("Notes", 0).append(["Read me"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"Notes, Sales.*--sheet"):
        read_table(tmp_path)
    assert read_table(tmp_path, "product")["product"].to_pylist() == ["007", "7"]
    assert read_table(tmp_path, sheet="sales").column_names == ["Receipt", "Product", "Price", "Day"]

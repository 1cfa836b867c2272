import datetime

import numpy as np
import pandas as pd
import pytest

from sifted import SiftedError
from sifted.io.dates import sortable_dates


@pytest.mark.parametrize(
    ("values", "date_order"),
    [
        (["2024-12-31", "2025-01-02T08:00", "2025/01/02 9:30", "2025-02-01"], None),
        (["13/01/2025", "2/2/2025", "01/03/2025"], None),
        (["1/13/25", "2/2/25 9:00 AM", "2/2/25 1:00 PM", "3/1/25"], None),
        (["02.01.2025", "01.02.2025"], "dmy"),
        (["01-02-2025", "02-01-2025"], "mdy"),
        (["24-12-25", "25-01-02"], "ymd"),
        (["2025-01-02", "2025-02-01"], "dmy"),
        (["9 Dec 2024", "Jan 2nd, 2025", "03-FEB-25", "Monday, 10 March 2025"], None),
        (["2025-01-01T23:00:00+05:00", "2025-01-01T19:00:00Z", "2025-01-01 20:00 EST"], None),
        (["Sun Jan 05 2025 09:30:00 GMT+0100 (CET)", "2025-01-05 09:00 UTC"], None),
        (["2025-01-05 09:30 UTC+02:00", "2025-01-05 08.30", "05JAN2025:10:00:00"], None),
        (["20250105093000.000", "20250105093001"], None),
        (["311224", "10125", "020125"], "dmy"),
        (["241231", "250101"], "ymd"),
        (["24-Dec-31", "25-Jan-02"], "ymd"),
        (["12.2024", "1.2025"], None),
        (["05-JAN-25 10.30.00.000000 AM", "05-JAN-25 10.30.00.500000000 PM -05:00"], None),
        (["Jan  5 2025 10:30:00:000AM", "Jan  5 2025 10:30:00:003AM", "Jan  5 2025  1:30PM"], None),
        (["2025-01-05-10.30.00.000000", "2025-01-05-10.30.01", "2025-01-05 10:31:00+00"], None),
        (["2025-01-05 10:30:00.0000000 +05:00", "05.01.25 10:30:00,000000000"], "dmy"),
        (["2018-12-31", 2019, "Feb 2019", "2019-03", "2019-03-02"], None),
        (["2025-11-02 01:50 EDT", "2025-11-02 01:10 EST", "2025-11-02 06:20 UTC"], None),
        (["2025-01-05 10:00 IST", "2025-01-05 11:00", "2025-01-05 12:00 IST"], None),
        (["0001-01-01T00:00:00+01:00", "9999-12-31T23:00:00-05:00"], None),
        (["999", "1,000", "45657"], None),
        (["1/13/74", "1/13/99", "1/13/05"], None),
        (["9", 10, "10.5", 45000.0], None),
        ([20241231, "20250101080000", "2025-01-02"], None),
        (["31122024", "1012025", "02012025"], None),
        ([datetime.date(2025, 1, 2), pd.Timestamp("2025-01-02 08:00")], None),
        ([np.datetime64("2025-01-02T08:00:00.000000000"), np.datetime64("2025-02-01")], None),
    ],
)
def test_dates_as_people_write_them(values, date_order):
    dates = sortable_dates(values, range(len(values)), date_order)
    assert dates == sorted(set(dates))


@pytest.mark.parametrize(
    ("values", "date_order", "message"),
    [
        (["03/04/2025", "04/03/2025"], None, "ambiguous. Give --date-order"),
        (["25-03-04", "24-05-06"], None, "ambiguous"),
        (["24/12/31", "25/01/02"], None, "ambiguous"),
        (["311224", "020125"], None, "ambiguous"),
        (["13/04/2025", "04/13/2025"], None, "Write them alike"),
        (["13/04/2025"], "mdy", "Cannot read"),
        (["31/02/2025"], None, "Cannot read"),
        (["3 March"], None, "with its year"),
        (["2025-01-01", "7"], None, "Cannot read '7'"),
        (["2025-01-05 10:00 IST", "2025-01-05 09:00 EST"], None, "zones EST, IST"),
        (["soon"], None, "Cannot read"),
        ([" "], None, "no date"),
        ([pd.NaT], None, "no date"),
        (["2025-01-01"], "day", "dmy"),
    ],
)
def test_bad_dates(values, date_order, message):
    with pytest.raises(SiftedError, match=message):
        sortable_dates(values, range(len(values)), date_order)

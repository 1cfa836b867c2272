"""Write small FHIR exports, and open them."""

import json
from pathlib import Path

from sources import attachment, document_reference

from sifted.io.readers.inputs import ReadOptions, open_tables


def note(id, content="Has pneumonia.", *more, **fields):
    attachments = (attachment(x) if isinstance(x, str) else x for x in (content, *more))
    return document_reference(id, *attachments, **fields)


def report(id, text="Has pneumonia.", **fields):
    return {
        "resourceType": "DiagnosticReport",
        "id": id,
        "status": "final",
        "subject": {"reference": "Patient/p1"},
        "presentedForm": [attachment(text)],
        **fields,
    }


def deletion(url):
    return {"request": {"method": "DELETE", "url": url}}


def bundle(*items, **fields):
    """An item is a resource, or a whole entry."""
    entries = [{"resource": x} if "resourceType" in x else x for x in items]
    return {"resourceType": "Bundle", "entry": entries, **fields}


def write(path, *resources):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, resources)))
    return path


def opened(*paths, columns=()):
    (table,) = open_tables(paths, ReadOptions(), columns)
    return table


def texts(table):
    rows = list(table.rows())
    assert len({row[0] for row in rows}) == len(rows)
    return {row[0]: row[1] for row in rows}

"""Write notes as each kind of source, with the libraries that users' systems use."""

import base64
import html
import io
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "s3cret/p@ss"


def as_docx(text):
    import docx

    document = docx.Document()
    for line in text.split("\n"):
        document.add_paragraph(line)
    return saved(document)


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def as_pdf(text, **options):
    from reportlab.pdfgen.canvas import Canvas

    lines = text.expandtabs().split("\n")
    height = 14 * len(lines) + 40
    canvas = Canvas(None, pagesize=(12 * max(map(len, lines)) + 40, height), **options)
    for number, line in enumerate(lines):
        canvas.drawString(20, height - 20 - 14 * number, line)
    return canvas.getpdfdata()


def as_rtf(text):
    plain = "".join(x if x.isascii() and x not in "\\{}" else f"\\u{ord(x)}?" for x in text)
    return ("{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}" + plain.replace("\n", "\\par\n") + "}").encode()


def as_html(text):
    body = html.escape(text).replace("\n", "<br>\n")
    return f"<!DOCTYPE html><title>Note</title><style>p {{}}</style><p>{body}</p>".encode()


WRITERS = {"docx": as_docx, "pdf": as_pdf, "rtf": as_rtf, "html": as_html}


def attachment(data, content_type="text/plain"):
    data = data.encode() if isinstance(data, str) else data
    return {"contentType": content_type, "data": base64.b64encode(data).decode()}


def document_reference(id, *attachments, patient="p1", date="2026-03-01T10:00:00Z", **fields):
    return {
        "resourceType": "DocumentReference",
        "id": id,
        "status": "current",
        "type": {"coding": [{"code": "11506-3", "display": "Progress note"}]},
        "subject": {"reference": f"Patient/{patient}"},
        "date": date,
        "content": [{"attachment": x} for x in attachments],
        **fields,
    }


def postgres_programs():
    """The folder of initdb and pg_ctl, or None. Debian keeps them off the PATH."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    return Path(found[0]).parent if found[0] else None


@contextmanager
def postgres_server():
    """Start a server on loopback, and yield its URL without the password."""
    programs = postgres_programs()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-Uclinic", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-sync")
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off"
        run("pg_ctl", "-o", settings, "-l", "log", "-w", "start")
        try:
            yield f"postgresql://clinic@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")

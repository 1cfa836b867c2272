// A reviewer's labels. The browser stores only ids, the findings' numbers and the labels.

const LABELS = ["yes", "no", "unsure"];
const SPELLINGS = new Map(Object.entries({ // as in labels.py
  yes: "yes", y: "yes", true: "yes", 1: "yes", no: "no", n: "no", false: "no", 0: "no", unsure: "unsure", "?": "unsure",
}));
const FORMULA = /^\s*[-=+@]/; // which a spreadsheet would run

class LabelStore {
  constructor(digest, onFailure) {
    this.storageKey = `sifted-labels-${digest}`;
    this.onFailure = onFailure;
    this.labels = {};
    this.isStored = true;
    this.read();
  }

  read() {
    try {
      if (this.isStored) this.labels = JSON.parse(localStorage.getItem(this.storageKey)) ?? {};
    } catch {
      this.fail();
    }
  }

  // Another tab may have added labels, so they are read first.
  update(changes) {
    this.read();
    Object.assign(this.labels, changes);
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(this.labels));
    } catch {
      this.fail();
    }
  }

  fail() {
    this.isStored = false;
    this.onFailure("This browser does not store labels, so a reload would lose them. Download them before you leave.");
  }
}

function csvOf(rows) {
  const cell = (text) => `"${FORMULA.test(text) && isNaN(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
  return `\uFEFF${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
}

// A row for each line after the header. A spreadsheet may have saved it with semicolons or tabs.
function rowsOfCsv(text) {
  const delimiter = text.match(/[,;\t]/)?.[0] ?? ",";
  const cells = new RegExp(`(?:"((?:[^"]|"")*)"|([^${delimiter}\\r\\n]*))(${delimiter}|\\r\\n?|\\n|$)`, "g");
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cells)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).replace(/^'(?=\s*[-=+@])/, "").trim());
    if (end !== delimiter) rows.push([]);
  }
  const [header, ...body] = rows.filter((row) => row.some(Boolean));
  return body.map((row) => Object.fromEntries(header.map((name, i) => [name.toLowerCase(), row[i] ?? ""])));
}

function download(name, text) {
  const url = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  element("a", { href: url, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

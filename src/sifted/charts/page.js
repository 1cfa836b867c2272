const names = JSON.parse(byId("patients").textContent);
const charts = [];
const EDIT_TAGS = { same: "span", old: "del", new: "ins" };
const FACT_KINDS = ["drug", "condition", "measurement"];
const isChange = (sentence) => sentence.note.position > 0 && !["", "copied"].includes(sentence.change);
let changes; // of all patients
let shown = {}; // the patient's notes, the current one, and any sentence that the address names

// A patient's data is read when it is first needed.
function chartOf(patient) {
  return (charts[patient] ??= JSON.parse(byId(`chart-${patient}`).textContent).map((note, position) => {
    Object.assign(note, { position, patient: names[patient], name: note.date || note.id });
    note.sentences = note.sentences.map(([gap, change, text, source, isContext, section, drugs, difference, edits], number) => (
      { note, number, gap, change, text, source, isContext, section, drugs, difference, edits }
    ));
    return note;
  }));
}

function fieldsOf(note, sentence) {
  const { fold, all } = address();
  return { patient: note.patient, note: note.key, sentence, fold, all };
}

function wordsOf({ text, edits, difference }) {
  const pieces = edits ? edits.map(([kind, piece]) => element(EDIT_TAGS[kind], {}, piece)) : [text];
  const moved = difference?.startsWith("context: ") && element("span", { class: "quiet" }, ` (moved: ${difference.slice(9)})`);
  return element("span", { class: "edited", title: difference || undefined }, pieces, moved);
}

// The overview

function changeRow(sentence, position) {
  const { note, change, section, number } = sentence;
  const place = element("span", {}, element("b", {}, note.patient), " ", element("span", { class: "quiet" }, [note.name, section].filter(Boolean).join(" · ")));
  const link = { id: `change-${position}`, href: hashOf(fieldsOf(note, number)) };
  return element("li", {}, element("a", link, place, element("b", { class: `tag ${change}` }, change), wordsOf(sentence)));
}

function renderOverview({ section, kind, words = "" }) {
  if (!changes) {
    changes = names.flatMap((_, patient) => chartOf(patient).flatMap((note) => note.sentences.filter(isChange)));
    const sections = [...new Set(changes.map((x) => x.section || "(none)"))].sort();
    for (const name of sections) byId("section").append(element("option", { value: name }, name));
    byId("section").value = section ?? "";
  }
  const wanted = searchable(words);
  const has = (x) => {
    const before = x.edits?.filter(([side]) => side !== "new").map(([, piece]) => piece).join("") ?? "";
    return (x.words ??= searchable([x.note.patient, x.note.id, x.note.date, x.text, before, x.drugs].join(" | "))).includes(wanted);
  };
  const passes = (x) => (!section || (x.section || "(none)") === section) && (!kind || x.change === kind) && (!wanted || has(x));
  fillList("changes", changes.filter(passes), changeRow, "change");
}

// A patient's notes

function sentenceElement(sentence) {
  const { note, number, change, source } = sentence;
  const id = `s-${note.position}-${number}`;
  const made = element("span", { id, class: change }, isChange(sentence) && element("b", { class: "tag" }, change), wordsOf(sentence));
  if (source) {
    const from = shown.notes[source[0]];
    const title = `Go to its source, written on ${from.name}`;
    // The note's header leads to the sources of copied text, so that is no stop for the Tab key.
    const link = { id: `${id}-source`, class: "source", href: hashOf(fieldsOf(from, source[1])), title, "aria-label": title, tabindex: change === "copied" ? -1 : undefined };
    made.append(element("a", link, change === "copied" ? "↖" : `↖ ${from.name}`));
  }
  return made;
}

// The gaps between sentences are kept, so the note reads as it was written.
function gapBefore({ note, number, gap, change }) {
  if (change !== "removed") return gap;
  const following = note.sentences.slice(number + 1).find((x) => x.change !== "removed");
  return !following || following.gap.includes("\n") ? "\n" : " ";
}

function folded(run) {
  const id = `fold-${run[0].note.position}-${run[0].number}`;
  const body = element("span", { id: `${id}-text`, tabindex: -1 }, run.flatMap((x) => [x.gap, sentenceElement(x)]));
  if (view.opened?.includes(id) || run.includes(shown.sentence)) return [body];
  const opener = element("button", { id, class: "fold" }, `${counted(run.length, "copied sentence")} …`);
  const closed = element("span", {}, run[0].gap.match(/^\s*/)[0], opener);
  opener.addEventListener("click", () => {
    view.opened = [...(view.opened ?? []), id];
    closed.replaceWith(body);
    body.focus({ preventScroll: true });
  });
  return [closed];
}

function noteBody(note) {
  const runs = [];
  const folds = (x) => byId("fold").checked && x.change === "copied" && !x.isContext;
  for (const sentence of note.sentences) {
    if (folds(sentence) && runs.length && folds(runs.at(-1)[0])) runs.at(-1).push(sentence);
    else runs.push([sentence]);
  }
  const parts = runs.flatMap((run) => (folds(run[0]) ? folded(run) : [gapBefore(run[0]), run[0].change && sentenceElement(run[0])]));
  return element("div", { class: note.position ? "note" : "note first" }, parts);
}

function noteElement(note) {
  const place = element("span", { class: "quiet" }, ` note ${note.position + 1} of ${shown.notes.length}, id ${note.id}`);
  const sources = [...new Set(note.sentences.filter((x) => x.change === "copied" && x.source).map((x) => x.source[0]))].sort((a, b) => a - b);
  const links = sources.flatMap((x, i) => [i ? ", " : " ", element("a", { id: `from-${note.position}-${x}`, href: hashOf(fieldsOf(shown.notes[x])) }, shown.notes[x].name)]);
  const key = element("p", { class: "quiet" }, sources.length ? [element("span", { class: "copied" }, "Text like this"), " is copied from", ...links, "."] : "Nothing in it is copied.");
  const header = element("header", {}, element("h2", {}, `${note.patient} · ${note.name}`, place), key);
  return element("article", { id: `note-${note.position}`, class: "sheets" }, header, noteBody(note));
}

function timelineRow(note) {
  const counts = {};
  for (const { change } of note.sentences.filter(isChange)) counts[change] = (counts[change] ?? 0) + 1;
  const summary = note.position ? Object.entries(counts).map(([kind, count]) => `${count} ${kind}`).join(", ") || "no change" : "first note";
  return element("li", {}, element("a", { id: `date-${note.position}`, href: hashOf(fieldsOf(note)) }, element("b", {}, note.name), element("small", {}, summary)));
}

function renderNotes(isNew, focus) {
  const { notes, note, sentence } = shown;
  fill(byId("timeline"), notes.map(timelineRow));
  fill(byId("notes"), (byId("all").checked ? notes : [note]).map(noteElement));
  markCurrent(byId("timeline"), byId(`date-${note.position}`));
  byId("previous").disabled = note === notes[0];
  byId("next").disabled = note === notes.at(-1);
  byId("next-change").disabled = !neighbouringChange(1);
  const target = sentence && byId(`s-${note.position}-${sentence.number}`);
  target?.classList.add("target");
  if (!isNew) return;
  if (target) target.scrollIntoView({ block: "center" });
  else if (byId("all").checked) byId(`note-${note.position}`).scrollIntoView();
  else scrollTo(0, 0);
  target?.setAttribute("tabindex", -1);
  const stays = byId(focus)?.matches("button:enabled, #timeline a, #tabs a") && byId(focus).checkVisibility();
  (stays ? byId(focus) : target ?? byId("notes")).focus({ preventScroll: true });
}

function neighbouringChange(direction) {
  const { notes, note, sentence } = shown;
  const order = (x) => x.note.position - note.position || x.number - (sentence?.number ?? -0.5);
  const all = notes.flatMap((own) => own.sentences.filter(isChange));
  return direction > 0 ? all.find((x) => order(x) > 0) : all.findLast((x) => order(x) < 0);
}

function stepChange(direction) {
  const sentence = shown.note && neighbouringChange(direction);
  if (sentence) go(fieldsOf(sentence.note, sentence.number));
}

function stepNote(direction) {
  const note = shown.note && shown.notes[shown.note.position + direction];
  if (note) go(fieldsOf(note));
}

// A patient's facts

function factRow(name, columns) {
  let holds = false;
  const cells = columns.map((note) => {
    const links = note.facts.filter((x) => x.name === name).map((fact) => {
      const ends = ["stopped", "denied"].includes(fact.event);
      holds = !ends && fact.kind !== "measurement";
      const text = { measured: fact.value, "dose changed": `→ ${fact.value}`, started: `started ${fact.value}` }[fact.event] ?? fact.event;
      const kind = ends ? "ends" : ["measured", "dose changed"].includes(fact.event) ? "value" : undefined;
      const link = { id: `fact-${note.position}-${note.facts.indexOf(fact)}`, class: kind, title: note.sentences[fact.sentence].text };
      return element("a", { ...link, href: hashOf(fieldsOf(note, fact.sentence)) }, text);
    });
    return element("td", { class: holds ? "holds" : undefined }, links);
  });
  return element("tr", {}, element("th", { scope: "row" }, name), cells);
}

// Paper has no room for a column for each note.
function printedFacts(note) {
  const events = note.facts.map((x) => [x.name, x.event !== "measured" && x.event, x.value].filter(Boolean).join(" "));
  return element("li", {}, element("b", {}, note.name), ` ${events.join("; ")}`);
}

function renderFacts(isNew) {
  const columns = shown.notes.filter((note) => note.facts.length);
  const facts = columns.flatMap((note) => note.facts);
  const rows = FACT_KINDS.flatMap((kind) => {
    const own = [...new Set(facts.filter((x) => x.kind === kind).map((x) => x.name))];
    const heading = element("tr", { class: "kind" }, element("th", { colspan: columns.length + 1 }, `${kind}s`));
    return own.length ? [heading, ...own.map((name) => factRow(name, columns))] : [];
  });
  const head = element("thead", {}, element("tr", {}, element("th", {}, "Fact"), columns.map((note) => element("th", { scope: "col" }, note.name))));
  const count = element("span", { class: "quiet" }, ` ${counted(facts.length, "event")}. A line goes on until a note says otherwise.`);
  fill(byId("facts"), [
    element("header", {}, element("h2", {}, `${shown.notes[0].patient} · facts`, count)),
    facts.length > 0 && element("div", { class: "scrolls screen-only" }, element("table", {}, head, element("tbody", {}, rows))),
    element("ol", { class: "links print-only" }, columns.map(printedFacts)),
  ]);
  if (isNew) scrollTo(0, 0);
}

// Only a whole id opens a chart. An address that names no patient or note of this page shows none.
function renderPage(fields, isNew) {
  const focus = document.activeElement.id;
  const name = fields.patient ?? (names.length === 1 && fields.view !== "changes" ? names[0] : undefined);
  const notes = names.includes(name) ? chartOf(names.indexOf(name)) : undefined;
  const note = "note" in fields ? notes?.find((x) => x.key === fields.note) : notes?.at(fields.all ? 0 : -1);
  const pane = name === undefined ? "overview" : notes && fields.view === "facts" ? "facts" : note && "chart";
  shown = pane === "chart" ? { notes, note, sentence: note.sentences[fields.sentence] } : { notes };
  byId("message").textContent = pane ? "" : notes ? `The patient ${name} has no note with the id ${fields.note}.` : `No patient has the id ${name}.`;
  byId("find").value = name ?? "";
  for (const id of ["overview", "chart", "facts"]) byId(id).hidden = id !== pane;
  for (const id of ["notes", "timeline", "facts", "changes"]) byId(id).replaceChildren();
  byId("steps").hidden = byId("options").hidden = pane !== "chart";
  byId("tabs").hidden = !notes;
  for (const [id, own, link] of [["to-notes", "chart", {}], ["to-facts", "facts", { view: "facts" }]]) {
    byId(id).href = hashOf({ patient: name, note: note && fields.note, fold: fields.fold, ...link });
    byId(id).ariaCurrent = pane === own ? "page" : null;
  }
  if (pane === "overview") renderOverview(fields);
  if (pane === "chart") renderNotes(isNew, focus);
  if (pane === "facts") renderFacts(isNew);
}

fill(byId("names"), names.map((name) => element("option", { value: name })));
byId("finder").addEventListener("submit", (event) => {
  event.preventDefault();
  go({ patient: byId("find").value.trim(), fold: address().fold });
});
byId("finder").addEventListener("focusout", ({ relatedTarget }) => {
  if (!relatedTarget?.closest("#finder")) byId("find").value = shown.notes?.[0].patient ?? "";
});
byId("previous").addEventListener("click", () => stepNote(-1));
byId("next").addEventListener("click", () => stepNote(1));
byId("next-change").addEventListener("click", () => stepChange(1));
start(renderPage, { ArrowLeft: () => stepNote(-1), ArrowRight: () => stepNote(1), n: () => stepChange(1), p: () => stepChange(-1) });

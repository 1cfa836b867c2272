const { unit, findings, cases, items: listed } = JSON.parse(byId("data").textContent);
const tell = (message) => (byId("message").textContent = message);
const store = new LabelStore(byId("data").dataset.digest, tell);
const VERDICTS = { member: "In the cohort", "kept out": "Found, but kept out", "left out": "Mentions left out", "no mention": "No mention" };
const GROUPS = { member: "found", "kept out": "found" }; // as `sifted validate` names them
const EXCERPT_CONTEXT = 60; // characters on each side of a mention, in the list

for (const note of cases.flatMap((own) => own.notes)) {
  // Offsets count code points, of which a JavaScript string may have two units.
  const points = /[\uD800-\uDFFF]/.test(note.text) && Array.from(note.text);
  note.slice = (start, end) => (points ? points.slice(start, end).join("") : note.text.slice(start, end));
  note.mentions = note.mentions.map(([finding, status, counts, remark, section, sentence, span, cue]) => (
    { note, finding, status, counts, remark, section, sentence, span, cue }
  )).sort((a, b) => a.span[0] - b.span[0]);
}

// An item is a case and a finding. Its number tells it from another case with the same id.
const items = listed.map(([position, finding, list], number) => {
  const own = cases[position];
  const mentions = own.notes.flatMap((note) => note.mentions.filter((x) => x.finding === finding));
  return { number, case: own, finding, list, mentions, key: `${finding} ${own.name}` };
});
const firstOfKey = new Map(items.toReversed().map((item) => [item.key, item]));
const labelOf = (item) => store.labels[item.key] ?? "";
let shownItems = [];
let shownFilters = null;
let current;

function passes(item, { finding, list, status, label, words }) {
  if (finding && item.finding !== Number(finding)) return false;
  if (list !== "all" && item.list !== list) return false;
  if (status && !item.mentions.some((mention) => mention.status === status)) return false;
  if (label && (labelOf(item) || "none") !== label) return false;
  if (!words) return true;
  item.case.words ??= searchable([item.case.name, ...item.case.notes.flatMap((x) => [x.id, x.date, x.text])].join(" "));
  return item.case.words.includes(words);
}

function fieldsOf(item) {
  const isTwin = item && firstOfKey.get(item.key) !== item;
  return { ...address(), id: item?.case.name, of: item?.finding, twin: isTwin ? item.number : undefined };
}

function itemAt({ id = "", of, twin }) {
  const key = `${of} ${id}`;
  return items[twin]?.key === key ? items[twin] : firstOfKey.get(key);
}

// The text from `start` to `end`, with the mentions and their cues marked. Those of other findings
// than `finding` are faint. In a whole note, each has its status after it.
function marked(note, mentions, [start, end], finding, isWhole = false) {
  const own = mentions.filter((x) => x.finding === finding);
  const bounds = [start, end, ...mentions.flatMap((x) => x.span), ...own.flatMap((x) => x.cue)];
  const cuts = [...new Set(bounds.filter((x) => x >= start && x <= end))].sort((a, b) => a - b);
  return cuts.slice(1).flatMap((to, i) => {
    const text = note.slice(cuts[i], to);
    const covers = ([from, until]) => from <= cuts[i] && to <= until;
    const mention = own.find((x) => covers(x.span)) ?? mentions.find((x) => covers(x.span));
    if (!mention) return own.some((x) => covers(x.cue)) ? element("span", { class: "cue" }, text) : text;
    const kind = mention.finding !== finding ? "other" : mention.counts ? "counts" : "left-out";
    const mark = element("mark", { class: kind, title: `${findings[mention.finding]}: ${mention.status}` }, text);
    if (!isWhole) return mark;
    for (const x of own) if (covers(x.span)) x.mark = mark;
    const ending = own.filter((x) => x.span[1] === to);
    return [mark, ...ending.map((x) => element("b", { class: "tag" }, x.status))];
  });
}

function excerptOf(mention) {
  const { note, sentence, span } = mention;
  const range = [Math.max(sentence[0], span[0] - EXCERPT_CONTEXT), Math.min(sentence[1], span[1] + EXCERPT_CONTEXT)];
  if (range[0] > sentence[0]) range[0] += note.slice(range[0], span[0]).search(/\s/) + 1;
  if (range[1] < sentence[1]) range[1] -= note.slice(span[1], range[1]).match(/\s\w*$/)?.[0].length ?? 0;
  return [range[0] > sentence[0] && "…", ...marked(note, [mention], range, mention.finding), range[1] < sentence[1] && "…"];
}

function labelTag(item) {
  return element("b", { class: `label tag ${labelOf(item)}`, hidden: !labelOf(item) }, labelOf(item));
}

function itemRow(item) {
  const mention = item.mentions.find((x) => x.counts) ?? item.mentions[0];
  const detail = [findings[item.finding], mention?.status ?? "no mention", item.list === "kept out" && item.case.keptOut, mention?.note.date];
  const name = element("span", {}, element("b", {}, item.case.name || "(no id)"), " ", element("span", { class: "quiet" }, detail.filter(Boolean).join(" · ")));
  const head = element("span", { class: "head" }, name, labelTag(item));
  const excerpt = mention && element("span", { class: "excerpt" }, excerptOf(mention));
  return element("li", {}, element("a", { id: `item-${item.number}`, href: hashOf(fieldsOf(item)) }, head, excerpt));
}

function button(attributes, onClick, ...children) {
  const made = element("button", attributes, ...children);
  made.addEventListener("click", onClick);
  return made;
}

function showMention(mention) {
  document.querySelector(".target")?.classList.remove("target");
  mention?.mark.classList.add("target");
  mention?.mark.scrollIntoView({ block: "center" });
}

function nextMention() {
  const mentions = current?.mentions ?? [];
  showMention(mentions[(mentions.findIndex((x) => x.mark.matches(".target")) + 1) % mentions.length]);
}

function evidenceRow(mention) {
  const { note, status, remark, section, sentence, finding } = mention;
  const detail = [unit === "patient" && (note.date || note.id), section, remark].filter(Boolean).join(" · ");
  const parts = [element("b", { class: "tag" }, status), " ", marked(note, [mention], sentence, finding), " ", element("span", { class: "quiet" }, detail)];
  return element("li", {}, button({}, () => showMention(mention), ...parts));
}

function caseHeader(item) {
  const position = shownItems.indexOf(item);
  const verdict = [VERDICTS[item.list], item.list === "kept out" && item.case.keptOut, position >= 0 && `${thousands(position + 1)} of ${thousands(shownItems.length)}`];
  const choices = LABELS.map((label) => button(
    { id: label, "aria-pressed": String(labelOf(item) === label) },
    () => decide(labelOf(item) === label ? "" : label), `${label[0].toUpperCase()}${label.slice(1)} `, element("kbd", {}, label[0].toUpperCase()),
  ));
  const steps = element("span", { class: "steps" }, element("span", { class: "quiet" }, byId("reviewed").textContent.split(":")[0]), " ",
    button({ id: "previous", "aria-label": "Previous" }, () => step(-1), "←"), " ", button({ id: "next", "aria-label": "Next" }, () => step(1), "→"));
  return element("header", {},
    element("a", { id: "back", href: hashOf(fieldsOf()) }, "← The list"),
    element("h2", {}, `${unit === "patient" ? "Patient" : "Document"} ${item.case.name} `, element("span", { class: "quiet" }, verdict.filter(Boolean).join(" · "))),
    element("p", { class: "print-only" }, `${findings[item.finding]}: ${labelOf(item) || "no label yet"}`),
    element("div", { class: "question screen-only" }, element("span", {}, `Does this ${unit} have `, element("b", {}, findings[item.finding]), "?"), choices, steps));
}

function caseParts(item) {
  const notes = item.case.notes.flatMap((note) => [
    element("h3", {}, note.date, " ", element("span", { class: "quiet" }, `note ${note.id}`)),
    element("div", { class: "note" }, marked(note, note.mentions, [0, note.text.length], item.finding, true)),
  ]);
  const lacking = item.case.lacking > 0 && element("p", { class: "notice" }, `This page had no room for ${counted(item.case.lacking, "more note")} with a mention.`);
  const key = element("span", { class: "quiet" }, " ", element("mark", {}, "counts"), " ", element("mark", { class: "left-out" }, "left out"), " ", element("span", { class: "cue" }, "cue"));
  const evidence = item.mentions.length ? [element("h3", {}, counted(item.mentions.length, "mention"), key), element("ol", { class: "evidence" }, item.mentions.map(evidenceRow))] : [];
  return [caseHeader(item), element("div", {}, lacking, evidence, notes)];
}

function showProgress() {
  const done = items.filter(labelOf).length;
  Object.assign(byId("progress"), { max: items.length || 1, value: done });
  const each = LABELS.map((label) => `${thousands(items.filter((x) => labelOf(x) === label).length)} ${label}`);
  byId("reviewed").textContent = `${thousands(done)} of ${thousands(items.length)} reviewed${done ? `: ${each.join(", ")}` : ""}`;
}

function renderReview(fields, isNew) {
  const filters = Object.fromEntries(["finding", "list", "status", "label", "words"].map((name) => [name, searchable(byId(name).value)]));
  const focus = document.activeElement.id;
  current = itemAt(fields);
  if (JSON.stringify(filters) !== shownFilters || (shownItems.includes(current) && !byId(`item-${current.number}`))) {
    shownFilters = JSON.stringify(filters);
    shownItems = items.filter((item) => passes(item, filters));
    fillList("items", shownItems, itemRow, filters.finding || findings.length === 1 ? unit : "item", shownItems.indexOf(current) + LIST_STEP / 2);
  }
  document.querySelector("main").classList.toggle("is-open", "of" in fields);
  const hint = "of" in fields ? `This page has no ${unit} with the id ${fields.id ?? ""} for that finding.` : `Open a ${unit} to review it, or press J.`;
  const back = element("a", { id: "back", href: hashOf(fieldsOf()) }, "← The list");
  showProgress();
  fill(byId("case"), current ? caseParts(current) : [element("p", { class: "quiet" }, hint), back]);
  if (isNew && current) scrollBy(0, byId("panes").getBoundingClientRect().top);
  markCurrent(byId("items"), current && byId(`item-${current.number}`));
  const staysFocused = focus && !focus.startsWith("item-") && byId(focus)?.checkVisibility();
  if (staysFocused || (isNew && current)) byId(staysFocused ? focus : "case").focus({ preventScroll: true });
}

function neighbour(direction) {
  if (!current) return shownItems[0];
  const isBeyond = (item) => (item.number - current.number) * direction > 0;
  return direction > 0 ? shownItems.find(isBeyond) : shownItems.findLast(isBeyond);
}

function step(direction) {
  const item = neighbour(direction);
  if (item) go(fieldsOf(item));
}

function redraw() {
  shownFilters = null;
  draw(false);
}

// A label moves on to the next item. An empty one takes the label back.
function decide(label) {
  if (!current) return;
  store.update({ [current.key]: label || undefined });
  for (const item of items.filter((x) => x.key === current.key)) byId(`item-${item.number}`)?.querySelector(".label").replaceWith(labelTag(item));
  if (byId("label").value) shownFilters = null;
  if (label && neighbour(1)) step(1);
  else draw(false);
}

function downloadLabels() {
  const rows = [...firstOfKey.values()].filter(labelOf).sort((a, b) => a.number - b.number);
  const cells = rows.map((x) => [x.case.name, findings[x.finding], labelOf(x), GROUPS[x.list] ?? x.list, unit]);
  download("labels.csv", csvOf([["id", "finding", "label", "group", "unit"], ...cells]));
}

function loadLabels(text) {
  const rows = rowsOfCsv(text);
  if (!rows.length || !["id", "finding", "label"].every((name) => name in rows[0])) {
    return tell("Nothing was loaded. The file must be a CSV with the columns id, finding and label, and a row or more.");
  }
  const changes = {};
  const labelled = rows.filter((row) => row.label);
  for (const row of labelled) {
    const key = `${findings.findIndex((name) => searchable(name) === searchable(row.finding))} ${row.id}`;
    const label = SPELLINGS.get(row.label.toLowerCase());
    if (!firstOfKey.has(key) || !label || (row.unit || unit) !== unit) continue;
    if ((changes[key] ??= label) !== label) return tell(`Nothing was loaded. The file has different labels for ${row.id} and ${row.finding}. Keep one.`);
  }
  const replaced = Object.keys(changes).filter((key) => (store.labels[key] ?? changes[key]) !== changes[key]).length;
  if (replaced && !confirm(`The file has other labels for ${counted(replaced, "item")}. Replace those on this page?`)) return;
  const skipped = labelled.length - Object.keys(changes).length;
  tell(`Loaded ${counted(Object.keys(changes).length, "label")}.${skipped ? ` Skipped ${counted(skipped, "row")}: repeated, not on this page, or not yes, no or unsure.` : ""}`);
  store.update(changes);
  redraw();
}

byId("download").addEventListener("click", downloadLabels);
byId("load").addEventListener("click", () => byId("file").click());
byId("file").addEventListener("change", async ({ target }) => {
  if (target.files.length) loadLabels(await target.files[0].text());
  target.value = "";
});
addEventListener("storage", () => {
  store.read();
  redraw();
});
addEventListener("beforeunload", (event) => {
  if (!store.isStored && items.some(labelOf)) event.preventDefault();
});
// A key that is held down must not label one item after another.
const labelling = (label) => (event) => event.repeat || decide(label);
start(renderReview, {
  y: labelling("yes"), n: labelling("no"), u: labelling("unsure"), e: nextMention,
  j: () => step(1), k: () => step(-1), ArrowRight: () => step(1), ArrowLeft: () => step(-1),
});

"use strict";
const [patient, find, previous, next, back, fold, all, timeline, notesPane] =
  ["patient", "find", "previous", "next", "back", "fold", "all", "timeline", "notes"].map((id) => document.getElementById(id));
const EDIT_TAGS = { same: "span", old: "del", new: "ins" };
let notes = [];
let position = 0;
let jumpedFrom = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function button(className, onClick, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", onClick);
  return made;
}

function nameOf(note) {
  return note.date || note.id;
}

function sentenceElement([, change, text, source, , difference, edits], noteIndex) {
  const made = element("span", change);
  if (change !== "copied" && noteIndex > 0) made.append(element("b", "tag", change));
  const pieces = edits ? edits.map(([kind, piece]) => element(EDIT_TAGS[kind], "", piece)) : [text];
  made.append(element("span", "", ...pieces));
  if (difference) made.title = difference;
  if (difference?.startsWith("context: ")) made.append(element("span", "quiet", ` (moved: ${difference.slice(9)})`));
  if (source) {
    const name = nameOf(notes[source[0]]);
    const link = button("source", () => jumpTo(source, noteIndex), change === "copied" ? "↖" : `↖ ${name}`);
    link.title = `Go to its source, written on ${name}`;
    link.setAttribute("aria-label", link.title);
    made.append(link);
  }
  return made;
}

// The gaps between sentences are kept, so the note reads as it was written.
function noteElement(note, noteIndex, mayFold) {
  const body = element("div", noteIndex ? "note" : "note first");
  let folded = null;
  let number = 0;
  note.sentences.forEach((sentence, i) => {
    const [gap, change, , , isContext] = sentence;
    if (!change) return body.append(gap);
    const made = sentenceElement(sentence, noteIndex);
    if (change !== "removed") made.id = `s-${noteIndex}-${number++}`;
    const following = note.sentences.slice(i + 1).find(([, kind]) => kind !== "removed");
    const before = change !== "removed" ? gap : !following || following[0].includes("\n") ? "\n" : " ";
    if (!mayFold || change !== "copied" || isContext) {
      folded = null;
      return body.append(before, made);
    }
    if (!folded) folded = startFold(body, before);
    folded.hidden.append(folded.count ? before : before.slice(folded.lead.length), made);
    folded.count += 1;
    folded.opener.textContent = `${folded.count} copied ${folded.count === 1 ? "sentence" : "sentences"} …`;
  });
  const title = `${patient.selectedOptions[0].dataset.name} · ${nameOf(note)}`;
  const detail = element("span", "quiet", ` note ${noteIndex + 1} of ${notes.length}, id ${note.id}`);
  return element("article", "", element("h2", "", title, detail), body);
}

function startFold(body, gap) {
  const lead = gap.match(/^\s*/)[0];
  const hidden = element("span", "");
  hidden.hidden = true;
  const opener = button("fold", () => {
    hidden.hidden = false;
    opener.remove();
  });
  body.append(lead, opener, hidden);
  return { lead, hidden, opener, count: 0 };
}

function show(index, mayFold = fold.checked) {
  position = Math.max(0, Math.min(index, notes.length - 1));
  const shown = all.checked ? notes.keys() : [position];
  notesPane.replaceChildren(...Array.from(shown, (i) => noteElement(notes[i], i, mayFold)));
  timeline.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const current = timeline.children[position];
  current.setAttribute("aria-current", "true");
  timeline.scrollTop += current.getBoundingClientRect().top - timeline.getBoundingClientRect().top - timeline.clientHeight / 2;
  if (all.checked) window.scrollBy(0, notesPane.children[position].getBoundingClientRect().top - 70);
  previous.disabled = position === 0;
  next.disabled = position === notes.length - 1;
  back.hidden = true;
}

function jumpTo([noteIndex, sentence], from) {
  jumpedFrom = { position: from, scroll: window.scrollY };
  show(noteIndex, false);
  const target = document.getElementById(`s-${noteIndex}-${sentence}`);
  target.classList.add("target");
  target.scrollIntoView({ block: "center" });
  back.hidden = false;
}

function showPatient() {
  notes = JSON.parse(document.getElementById(`chart-${patient.value}`).textContent);
  timeline.replaceChildren(...notes.map((note, i) => {
    const counts = Object.entries(note.counts).filter(([kind]) => kind !== "copied");
    const summary = i ? counts.map(([kind, count]) => `${count} ${kind}`).join(", ") || "no change" : "first note";
    return button("", () => show(i), nameOf(note), element("small", "", summary));
  }));
  show(all.checked ? 0 : notes.length - 1);
}

function findPatient() {
  const wanted = find.value.trim().toLowerCase();
  const names = Array.from(patient.options, (option) => option.dataset.name.toLowerCase());
  const index = names.includes(wanted) ? names.indexOf(wanted) : names.findIndex((name) => name.includes(wanted));
  find.setCustomValidity(index < 0 ? "No patient has that name." : "");
  if (index < 0) return find.reportValidity();
  patient.selectedIndex = index;
  showPatient();
}

if (patient.options.length) {
  patient.addEventListener("input", showPatient);
  find.addEventListener("input", findPatient);
  previous.addEventListener("click", () => show(position - 1));
  next.addEventListener("click", () => show(position + 1));
  back.addEventListener("click", () => {
    show(jumpedFrom.position);
    window.scrollTo(0, jumpedFrom.scroll);
  });
  for (const option of [fold, all]) option.addEventListener("input", () => show(position));
  document.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && !event.altKey && ![find, patient].includes(event.target)) show(position + step);
  });
  showPatient();
}

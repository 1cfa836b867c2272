"use strict";
// What all pages share. A page is drawn only from its address, so what it shows always agrees with
// that, also after Back, Forward and a reload. Text goes in as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const searchable = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
const LIST_STEP = 2000; // rows that are drawn at a time

function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) made.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) made.append(child);
  return made;
}

function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) if (child) fragment.append(child);
  parent.replaceChildren(fragment);
}

// Draws the first rows of a long list, and at least `atLeast`. Its button draws more.
function fillList(name, items, makeRow, noun, atLeast = 0) {
  const shown = Math.min(items.length, Math.max(LIST_STEP, atLeast, view.shown));
  const [list, more] = [byId(name), byId(`${name}-more`)];
  fill(list, items.slice(0, shown).map(makeRow));
  const total = counted(items.length, noun);
  byId(`${name}-count`).textContent = shown < items.length ? `The first ${thousands(shown)} of ${total}` : total;
  more.hidden = shown === items.length;
  more.onclick = () => {
    view.shown = shown + LIST_STEP;
    fillList(name, items, makeRow, noun);
    list.children[shown].querySelector("a").focus();
  };
}

function markCurrent(list, link) {
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!link) return;
  link.setAttribute("aria-current", "true");
  const pane = list.closest(".side");
  const [own, around] = [link, pane].map((node) => node.getBoundingClientRect());
  if (own.top < around.top || own.bottom > around.bottom) pane.scrollTop += own.top - around.top - around.height / 3;
}

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const hashOf = (fields) => `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined && value !== ""))}`;

// What a history entry has beyond its address. A page may add to it.
const newView = () => ({ key: Math.random(), shown: 0 });
const views = new Map();
let view = newView();
let render = () => {};

function rememberView() {
  Object.assign(view, { scroll: scrollY, focus: document.activeElement.id });
  views.set(view.key, view);
}

// `render` learns whether it is to place the scroll and the focus, or those are restored.
function draw(isNew) {
  const fields = address();
  for (const control of document.querySelectorAll("[data-field]")) {
    const value = fields[control.dataset.field] ?? control.dataset.default ?? "";
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
  }
  render(fields, isNew);
}

function go(fields) {
  rememberView();
  view = newView();
  history.pushState(view, "", hashOf(fields));
  draw(true);
}

// A filter changes the current history entry, so that Back leaves the list.
function amend(fields) {
  history.replaceState(view, "", hashOf({ ...address(), ...fields }));
  draw(false);
}

function restore() {
  view = views.get(history.state?.key) ?? history.state ?? newView();
  const isNew = view.scroll === undefined;
  history.replaceState(view, "");
  draw(isNew);
  if (isNew) return;
  byId(view.focus)?.focus({ preventScroll: true });
  scrollTo(0, view.scroll);
}

// `keys` has the action of each key. They are off while one types, or chooses from a menu.
function start(renderPage, keys = {}) {
  render = renderPage;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => {
    rememberView();
    restore();
  });
  addEventListener("beforeunload", () => {
    rememberView();
    history.replaceState(view, "");
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(Object.fromEntries(new URLSearchParams(link.getAttribute("href").slice(1))));
  });
  document.addEventListener("input", ({ target }) => {
    const value = target.type === "checkbox" ? (target.checked ? "1" : "") : target.value;
    if (target.dataset.field) amend({ [target.dataset.field]: value });
  });
  document.addEventListener("keydown", (event) => {
    const action = keys[event.key] ?? keys[event.key.toLowerCase()];
    const isTyping = event.target.matches('select, input:not([type="checkbox"])');
    if (!action || isTyping || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action(event);
  });
  restore();
}

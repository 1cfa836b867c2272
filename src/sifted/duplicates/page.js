const searchBox = document.getElementById("words");
const kindMenu = document.getElementById("kind");
const slider = document.getElementById("least"); // the minimum cosine, in hundredths

function passesFilters(row, query, minimum) {
  if (!row.textContent.toLowerCase().includes(query)) return false;
  // Only the rows of changed copies have a kind and a cosine.
  if (!("kind" in row.dataset)) return true;
  if (kindMenu.value && row.dataset.kind !== kindMenu.value) return false;
  return Number(row.dataset.step) >= minimum;
}

function filterLists(query, minimum) {
  for (const section of document.querySelectorAll("section.list")) {
    let shown = 0;
    for (const row of section.querySelectorAll("tbody tr")) {
      row.hidden = !passesFilters(row, query, minimum);
      if (!row.hidden) shown += 1;
    }
    section.querySelector(".shown").textContent = shown.toLocaleString("en");
  }
}

function updateHistogram(minimum) {
  let merged = 0;
  let changed = 0;
  for (const bin of document.querySelectorAll(".bin")) {
    const below = Number(bin.dataset.step) < minimum;
    bin.classList.toggle("below", below);
    if (below) continue;
    merged += Number(bin.dataset.merged);
    changed += Number(bin.dataset.changed);
  }
  document.getElementById("reading").textContent =
    `At ${(minimum / 100).toFixed(2)} or above: ${merged.toLocaleString("en")} duplicates ` +
    `and ${changed.toLocaleString("en")} changed.`;
}

function update() {
  const minimum = Number(slider.value);
  filterLists(searchBox.value.toLowerCase().trim(), minimum);
  updateHistogram(minimum);
}

for (const control of [searchBox, kindMenu, slider]) control.addEventListener("input", update);
update();

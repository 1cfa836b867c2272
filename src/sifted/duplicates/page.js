function passesFilters(row, query, minimum) {
  if (query && !(row.words ??= searchable(`${row.textContent} ${row.dataset.ids ?? ""}`)).includes(query)) return false;
  // Only the rows of changed copies have a kind and a cosine.
  if (!("kind" in row.dataset)) return true;
  if (byId("kind").value && row.dataset.kind !== byId("kind").value) return false;
  return Number(row.dataset.step) >= minimum;
}

function filterLists(query, minimum) {
  for (const section of document.querySelectorAll("section.list")) {
    let shown = 0;
    for (const row of section.querySelectorAll("tbody tr")) {
      row.hidden = !passesFilters(row, query, minimum);
      if (!row.hidden) shown += 1;
    }
    section.querySelector(".shown").textContent = thousands(shown);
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
  byId("reading").textContent = `At ${(minimum / 100).toFixed(2)} or above: ${thousands(merged)} duplicates and ${thousands(changed)} changed.`;
}

start(() => {
  const minimum = Number(byId("least").value); // in hundredths
  filterLists(searchable(byId("words").value), minimum);
  updateHistogram(minimum);
});

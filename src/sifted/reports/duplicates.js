const words = document.getElementById("words");
const kind = document.getElementById("kind");
const least = document.getElementById("least");

function filter() {
  const wanted = words.value.toLowerCase().trim();
  const step = Number(least.value);
  for (const section of document.querySelectorAll("section.list")) {
    let shown = 0;
    for (const row of section.querySelectorAll("tbody tr")) {
      const change = row.dataset;
      row.hidden =
        !row.textContent.toLowerCase().includes(wanted) ||
        ("kind" in change &&
          ((kind.value && change.kind !== kind.value) || change.step < step));
      shown += !row.hidden;
    }
    section.querySelector(".shown").textContent = shown.toLocaleString("en");
  }
  const total = { merged: 0, changed: 0 };
  for (const bar of document.querySelectorAll(".bin")) {
    const below = bar.dataset.step < step;
    bar.classList.toggle("below", below);
    for (const name in total) total[name] += below ? 0 : Number(bar.dataset[name]);
  }
  document.getElementById("reading").textContent =
    `At ${(step / 100).toFixed(2)} or above: ${total.merged.toLocaleString("en")} duplicates ` +
    `and ${total.changed.toLocaleString("en")} changed.`;
}

for (const control of [words, kind, least]) control.addEventListener("input", filter);
filter();

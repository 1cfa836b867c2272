"use strict";
const finding = document.getElementById("finding");
const statusChoice = document.getElementById("status");
const containing = document.getElementById("containing");

function applyFilters() {
  const wanted = containing.value.toLowerCase();
  for (const name of ["included", "left-out"]) {
    let shown = 0;
    for (const row of document.getElementById(name).tBodies[0].rows) {
      row.hidden = !(
        ["", row.dataset.finding].includes(finding.value) &&
        ["", row.dataset.status].includes(statusChoice.value) &&
        row.textContent.toLowerCase().includes(wanted)
      );
      if (!row.hidden) shown += 1;
    }
    const noun = shown === 1 ? "mention" : "mentions";
    document.getElementById(`${name}-count`).textContent = `${shown.toLocaleString("en")} ${noun} shown`;
  }
}

for (const control of [finding, statusChoice, containing]) control.addEventListener("input", applyFilters);
applyFilters();

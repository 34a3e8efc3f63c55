"use strict";
// Filters the findings. All else works without a script.
const filters = document.getElementById("filters");
const findings = [...document.querySelectorAll(".finding")];
const texts = new Map();

function textOf(finding) {
  if (!texts.has(finding)) texts.set(finding, finding.textContent.toLowerCase());
  return texts.get(finding);
}

function filter() {
  const words = filters.querySelector("input").value.toLowerCase().split(/\s+/).filter(Boolean);
  const choices = [...filters.querySelectorAll("select")].filter((choice) => choice.value);
  const isFiltered = words.length + choices.length > 0;
  for (const finding of findings) {
    const isChosen = choices.every((choice) => finding.dataset[choice.name] === choice.value);
    finding.hidden = !isChosen || !words.every((word) => textOf(finding).includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".finding:not([hidden])");
    group.open = isFiltered;
  }
  const shown = findings.filter((finding) => !finding.hidden).length;
  filters.querySelector("output").value = isFiltered ? `${shown} of ${findings.length}` : "";
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.closest(".finding[hidden]")) {
    for (const field of filters.querySelectorAll("input, select")) field.value = "";
    filter();
  }
  for (let around = target; around; around = around.parentElement) {
    if (around.localName === "details") around.open = true;
  }
  (target.closest(".finding") ?? target).scrollIntoView();
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", filter);
}
addEventListener("hashchange", reveal);
reveal();

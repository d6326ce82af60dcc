"use strict";
// Uses the pages as a reader would, each in a frame as narrow as a phone, and writes what
// it saw as JSON. test_pages.py makes the assertions.

const pageIn = (name) => document.getElementById(name).contentDocument;
const all = (parent, selector) => [...parent.querySelectorAll(selector)];

function signOf(cell) {
  return cell.ownerDocument.defaultView.getComputedStyle(cell, "::after").content;
}

function isInView(element) {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const isAt = (x) => element.contains(element.ownerDocument.elementFromPoint(x, (top + bottom) / 2));
  return isAt(left + 2) && isAt(right - 2);
}

// Scrolls a table to its last row, and to its left edge, its middle and its right edge.
// Returns the texts of those parts that are in view all the time.
function staysInView(table, ...parts) {
  const box = table.closest(".scroll");
  box.scrollIntoView();
  for (const share of [0, 0.5, 1]) {
    box.scrollTo(share * (box.scrollWidth - box.clientWidth), box.scrollHeight);
    parts = parts.filter(isInView);
  }
  return { isWide: box.scrollLeft > 100, texts: parts.map((part) => part.innerText) };
}

function nameAndTotal(table) {
  const row = all(table, "tr").at(-1);
  const heading = table.querySelector("thead .total");
  return staysInView(table, row.querySelector("th"), row.querySelector(".total"), heading);
}

function lookAtCell(cell) {
  cell.click();
  const details = cell.closest("section").querySelector(".details");
  return {
    sign: signOf(cell),
    text: details.innerText,
    html: details.innerHTML,
    command: details.querySelector(".command")?.innerText,
  };
}

function lookAtGrid(grid) {
  const rows = all(grid, "tbody tr");
  return Object.fromEntries(rows.map((row) => [row.cells[0].textContent, all(row, "td").map(lookAtCell)]));
}

function lookAtWideGrid(grid) {
  const names = [grid.querySelector("tbody th"), grid.querySelector("thead bdi")];
  return { scrolled: staysInView(grid, ...names), cells: lookAtGrid(grid) };
}

function lookAtRun(page) {
  const firstPicks = all(page, ".details").map((details) => details.innerHTML);
  return {
    title: page.title,
    firstPicks,
    grids: all(page, ".grid").map(lookAtGrid),
    legend: all(page, ".legend span").map((key) => [signOf(key.firstChild), key.innerText.trim()]),
    tables: all(page.querySelector("section"), ".board").map(nameAndTotal),
  };
}

function lookAtStandings(page) {
  const table = page.getElementById("standings");
  const scrolled = nameAndTotal(table);
  const order = () => [...table.tBodies[0].rows].map((row) => row.cells[1].textContent.at(-1)).join("");
  const orders = [order()];
  for (const column of [3, 3, 1, 0]) {
    table.tHead.rows[0].cells[column].firstChild.click();
    orders.push(order());
  }
  const shown = () => all(page, "article").filter((article) => article.offsetHeight);
  const shownAtFirst = shown().length;
  page.location.hash = table.tBodies[0].rows[2].querySelector("a").hash;
  const failures = shown().map((article) => article.innerText);
  return { title: page.title, scrolled, orders, shownAtFirst, failures };
}

function lookAtProse(page) {
  return { text: page.body.innerText, commands: all(page, ".command").map((pre) => pre.innerText) };
}

window.addEventListener("load", () => {
  const seen = {
    run: lookAtRun(pageIn("run")),
    failFast: lookAtWideGrid(pageIn("fail_fast").querySelector(".grid")),
    standings: lookAtStandings(pageIn("standings")),
    feedback: lookAtProse(pageIn("feedback")),
    hardening: lookAtProse(pageIn("hardening")),
  };
  document.body.textContent = JSON.stringify(seen);
});

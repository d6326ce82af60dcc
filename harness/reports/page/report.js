"use strict";
// Everything from a solution or a test set is put on the page as text nodes, never as markup.
const { problems, texts } = JSON.parse(document.getElementById("data").textContent);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function titled(title, body) {
  return make("div", "", make("h4", "", title), body);
}

function listing(text) {
  return text ? make("pre", "", text) : make("pre", "quiet", "(empty)");
}

// An output or an answer comes in three parts. The middle one is the first token that differs, if there is one.
function markedListing(parts) {
  const [before, token, after] = parts.map((index) => texts[index]);
  return token ? make("pre", "", before, make("span", "differs", token), after) : listing(before + after);
}

function dialogue({ dialogue: lines, earlier }) {
  const talk = make("div", "talk");
  if (earlier) talk.append(make("div", "aside", `${earlier} earlier lines`));
  for (const line of lines.map((index) => texts[index])) {
    if (line[0] === ">") talk.append(make("div", "solution", line.slice(1)), make("div", ""));
    else if (line[0] === "<") talk.append(make("div", ""), make("div", "interactor", line.slice(1)));
    else if (line[0] === "#") talk.append(make("div", "stderr", `stderr: ${line.slice(1)}`), make("div", ""));
    else talk.append(make("div", "aside", line));
  }
  const heads = make("div", "columns", make("h4", "", "Solution wrote"), make("h4", "", "Interactor wrote"));
  return make("div", "", heads, talk);
}

function describe(trial, [caseName, why], result) {
  if (!result) return [make("h3", "", `${trial.name} did not run on ${caseName}`)];
  const [verdict, usage, message, details] = result;
  const parts = [make("h3", "", make("b", `badge ${verdict}`, verdict), ` ${trial.name} on ${caseName}`)];
  if (texts[why]) parts.push(make("p", "", `Why this case exists: ${texts[why]}`));
  parts.push(make("p", "quiet", texts[usage]));
  if (texts[message]) parts.push(make("pre", "message", texts[message]));
  if (!details) return parts;
  parts.push(titled("Input", listing(texts[details.input])));
  if (details.dialogue) {
    parts.push(dialogue(details));
  } else if (["AC", "partial", "ran"].includes(verdict)) {
    parts.push(titled("Output", markedListing(details.output)));
  } else {
    const expected = titled("Expected", markedListing(details.expected));
    parts.push(make("div", "columns", expected, titled("Got", markedListing(details.output))));
  }
  if (texts[details.stderr]) parts.push(titled("End of stderr", listing(texts[details.stderr])));
  if (texts[details.jury]) parts.push(titled("End of the jury's stderr", listing(texts[details.jury])));
  return parts;
}

for (const section of document.querySelectorAll("section")) {
  const { cases, trials } = problems[section.dataset.problem];
  const grid = section.querySelector(".grid");
  const panel = section.querySelector(".details");
  const firstFailure = (row) => trials[row].cases.findIndex((result) => result && !["AC", "ran"].includes(result[0]));
  const placeOf = (cell) => [cell.parentElement.sectionRowIndex, cell.cellIndex - 1];
  let picked = null;

  function pick(row, column) {
    const cell = column >= 0 && grid.tBodies[0].rows[row]?.cells[column + 1];
    if (!cell) return;
    picked?.classList.remove("picked");
    (picked = cell).classList.add("picked");
    panel.replaceChildren(...describe(trials[row], cases[column], trials[row].cases[column]));
    panel.querySelector(".talk")?.scrollTo(0, 1e6);
  }

  section.addEventListener("click", ({ target }) => {
    if (target.matches(".grid td")) pick(...placeOf(target));
    else if (target.matches("[data-trial]")) pick(+target.dataset.trial, +target.dataset.case);
    else return;
    panel.scrollIntoView({ block: "nearest" });
  });
  grid.addEventListener("mouseover", ({ target }) => {
    if (target.matches("td")) target.title = `${cases[placeOf(target)[1]][0]}: ${target.classList[0] ?? "not run"}`;
  });
  grid.addEventListener("keydown", (event) => {
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    pick(...(picked ? placeOf(picked).map((place, axis) => place + step[axis]) : [0, 0]));
    picked?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });

  const row = trials.findIndex((_, index) => firstFailure(index) >= 0);
  if (row >= 0) pick(row, firstFailure(row));
}

"use strict";
// Shows the details of the case that is picked in the grid. The data comes from
// reports/html.py, and refers to each text by its index in `texts`.
// Whatever a solution or a test set wrote goes on the page as text, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const { problems, texts, verdictNames } = data;

const ACCEPTED_VERDICTS = ["AC", "partial", "ran"];
const ARROW_STEPS = {
  ArrowUp: { row: -1, column: 0 },
  ArrowDown: { row: 1, column: 0 },
  ArrowLeft: { row: 0, column: -1 },
  ArrowRight: { row: 0, column: 1 },
};

function element(tag, className, ...children) {
  const created = document.createElement(tag);
  created.className = className;
  created.append(...children);
  return created;
}

function titled(title, body) {
  return element("div", "", element("h4", "", title), body);
}

function listing(text) {
  if (!text) return element("pre", "quiet", "(empty)");
  return element("pre", "", text);
}

// An output or an answer comes in three parts. The middle one is the first token that
// differs, if there is one.
function markedListing(parts) {
  const [before, token, after] = parts.map((index) => texts[index]);
  if (!token) return listing(before + after);
  return element("pre", "", before, element("span", "differs", token), after);
}

// The cells of one row of a dialogue, which has the solution on the left.
function dialogueCells(line) {
  const text = line.slice(1);
  const blank = element("div", "");
  switch (line[0]) {
    case ">":
      return [element("div", "solution", text), blank];
    case "<":
      return [blank, element("div", "interactor", text)];
    case "#":
      return [element("div", "stderr", `stderr: ${text}`), blank];
    default:
      return [element("div", "aside", line)];
  }
}

function dialogue(evidence) {
  const titles = element(
    "div",
    "columns",
    element("h4", "", "Solution wrote"),
    element("h4", "", "Interactor wrote"),
  );
  const rows = element("div", "talk");
  if (evidence.earlier) {
    rows.append(element("div", "aside", `${evidence.earlier} earlier lines`));
  }
  for (const index of evidence.dialogue) {
    rows.append(...dialogueCells(texts[index]));
  }
  return element("div", "", titles, rows);
}

function describeEvidence(verdict, evidence) {
  const parts = [titled("Input", listing(texts[evidence.input]))];
  if (evidence.dialogue) {
    parts.push(dialogue(evidence));
  } else if (ACCEPTED_VERDICTS.includes(verdict)) {
    parts.push(titled("Output", markedListing(evidence.output)));
  } else {
    const expected = titled("Expected", markedListing(evidence.expected));
    const got = titled("Got", markedListing(evidence.output));
    parts.push(element("div", "columns", expected, got));
  }
  if (texts[evidence.stderr]) {
    parts.push(titled("End of stderr", listing(texts[evidence.stderr])));
  }
  if (texts[evidence.jury]) {
    parts.push(titled("End of the jury's stderr", listing(texts[evidence.jury])));
  }
  return parts;
}

// Returns nothing for a case that has no command, such as one that passed.
function describeCommand(title, parts) {
  if (!parts) return [];
  const command = parts.map((index) => texts[index]).join("");
  return [titled(title, element("pre", "command", command))];
}

function describeCase(solution, column, [caseName, why]) {
  const result = solution.cases[column];
  const command = solution.commands[column];
  if (!result) {
    return [
      element("h3", "", `${solution.name} did not run on ${caseName}`),
      element("p", "", texts[solution.whyNotRun[column]]),
      ...describeCommand("Run this case", command),
    ];
  }
  const [verdict, usage, message, evidence] = result;
  const badge = element("b", `badge ${verdict}`, verdict);
  const name = element("span", "quiet", verdictNames[verdict]);
  const parts = [element("h3", "", badge, ` ${solution.name} on ${caseName} `, name)];
  if (texts[why]) parts.push(element("p", "", `Why this case exists: ${texts[why]}`));
  parts.push(element("p", "quiet", texts[usage]));
  if (texts[message]) parts.push(element("pre", "message", texts[message]));
  parts.push(...describeCommand("Run this case again", command));
  if (evidence) parts.push(...describeEvidence(verdict, evidence));
  return parts;
}

function losesPoints(result) {
  if (!result) return false;
  const [verdict] = result;
  return verdict !== "AC" && verdict !== "ran";
}

// A row's first cell holds the solution's name, and is no column of cases.
function positionOf(cell) {
  return { row: cell.parentElement.sectionRowIndex, column: cell.cellIndex - 1 };
}

function setUpProblem(section) {
  const { cases, solutions } = problems[section.dataset.problem];
  const grid = section.querySelector(".grid");
  const panel = section.querySelector(".details");
  let pickedCell = null;

  function pick({ row, column }) {
    const cell = grid.tBodies[0].rows[row]?.cells[column + 1];
    if (column < 0 || !cell) return;
    pickedCell?.classList.remove("picked");
    pickedCell = cell;
    cell.classList.add("picked");

    panel.replaceChildren(...describeCase(solutions[row], column, cases[column]));
    const dialogueRows = panel.querySelector(".talk");
    dialogueRows?.scrollTo(0, dialogueRows.scrollHeight);
  }

  function onClick({ target }) {
    if (target.matches(".grid td")) {
      pick(positionOf(target));
    } else if (target.matches("[data-solution]")) {
      const row = Number(target.dataset.solution);
      pick({ row, column: Number(target.dataset.case) });
    } else {
      return;
    }
    panel.scrollIntoView({ block: "nearest" });
  }

  // Tooltips are made on demand, which keeps the file small.
  function onMouseOver({ target }) {
    if (!target.matches("td")) return;
    const [caseName] = cases[positionOf(target).column];
    const verdict = verdictNames[target.classList[0]] ?? "not run";
    target.title = `${caseName}: ${verdict}`;
  }

  function onKeyDown(event) {
    const step = ARROW_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    if (pickedCell) {
      const { row, column } = positionOf(pickedCell);
      pick({ row: row + step.row, column: column + step.column });
    } else {
      pick({ row: 0, column: 0 });
    }
    pickedCell?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  // A group's name stays beside the solutions' names while its columns scroll by.
  const corner = grid.rows[0].cells[0];
  function noteWidthOfNames() {
    grid.style.setProperty("--names", `${corner.offsetWidth}px`);
  }

  noteWidthOfNames();
  window.addEventListener("resize", noteWidthOfNames);
  section.addEventListener("click", onClick);
  grid.addEventListener("mouseover", onMouseOver);
  grid.addEventListener("keydown", onKeyDown);

  const row = solutions.findIndex((solution) => solution.cases.some(losesPoints));
  if (row >= 0) {
    pick({ row, column: solutions[row].cases.findIndex(losesPoints) });
  }
}

document.querySelectorAll("section").forEach(setUpProblem);

// Records a person's decisions about labels, and saves them as a label file that `featcomb train` reads.
const COLUMNS = ["path", "label", "confidence", "status", "note", "predicted", "reviewed"];
// The rule of images/spreadsheet.py, needed here for class names that are typed into the page.
const FORMULA = /^'*(?:[\t\r\n]|[\s\x1c-\x1f\x85]*[=+\-@\uff1d\uff0b\uff0d\uff20])/;

const { classes, rows } = JSON.parse(document.getElementById("review").textContent);
const cards = [...document.querySelectorAll("[data-row]")];
const downloadButton = document.getElementById("download");
const knownClasses = new Set();
const decisions = new Map();
let savedCsv = csv();

function csvCell(text) {
  const guarded = FORMULA.test(text) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}

function csv() {
  const lines = rows.flatMap((row, number) => {
    if (!decisions.has(number)) return [];
    const cells = { ...row, label: decisions.get(number), reviewed: "yes" };
    return [COLUMNS.map((column) => csvCell(cells[column])).join(",")];
  });
  // Without the byte order mark, Excel misreads names that are not ASCII.
  return `\ufeff${[COLUMNS.join(","), ...lines].join("\r\n")}\r\n`;
}

function hasUnsavedWork() {
  return decisions.size > 0 && csv() !== savedCsv;
}

function download() {
  if (decisions.size === 0) return;
  savedCsv = csv();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([savedCsv], { type: "text/csv;charset=utf-8" }));
  link.download = "corrections.csv";
  link.click();
  showProgress();
}

function offerClass(name) {
  if (knownClasses.has(name)) return;
  knownClasses.add(name);
  document.getElementById("classes").append(new Option(name, name));
}

const rowOf = (card) => Number(card.dataset.row);
const choicesOf = (card) => [...card.querySelectorAll(".choice")];
const labelOf = (choice) => JSON.parse(choice.dataset.label);

function showProgress() {
  const saving = hasUnsavedWork() ? ", not yet downloaded" : decisions.size ? ", downloaded" : "";
  document.getElementById("progress").textContent = `${decisions.size} of ${rows.length} reviewed${saving}`;
  downloadButton.disabled = decisions.size === 0;
}

function showDecision(card) {
  const label = decisions.get(rowOf(card));
  const offered = choicesOf(card).map(labelOf);
  const accepted = label === offered[0];
  const changed = label !== undefined && !accepted;
  card.classList.toggle("accepted", accepted);
  card.classList.toggle("changed", changed);
  choicesOf(card).forEach((choice, index) => choice.setAttribute("aria-pressed", offered[index] === label));
  card.querySelector("input").value = changed && !offered.includes(label) ? label : "";
  const verdict = classes.includes(label) ? "Changed" : "New class";
  card.querySelector(".verdict bdi").textContent = accepted ? "Accepted" : changed ? verdict : "";
}

// An undefined label takes the decision back.
function decide(card, label) {
  if (label === undefined) {
    decisions.delete(rowOf(card));
  } else {
    decisions.set(rowOf(card), label);
    offerClass(label);
  }
  cards.filter((other) => rowOf(other) === rowOf(card)).forEach(showDecision);
  showProgress();
}

function decideAsTyped(card) {
  const typed = card.querySelector("input").value.normalize("NFC").trim();
  if (typed) decide(card, typed);
  return Boolean(typed);
}

function move(card, step) {
  (cards[cards.indexOf(card) + step] ?? card).focus();
}

function choose(card, index) {
  const choice = choicesOf(card)[index];
  if (!choice) return;
  decide(card, labelOf(choice));
  move(card, 1);
}

const CARD_KEYS = {
  arrowleft: (card) => move(card, -1),
  arrowright: (card) => move(card, 1),
  enter: (card) => choose(card, 0),
  1: (card) => choose(card, 0),
  2: (card) => choose(card, 1),
  3: (card) => choose(card, 2),
  e: (card) => card.querySelector("input").focus(),
  u: (card) => decide(card, undefined),
};

function onKeyInField(event, card) {
  if (event.key === "Enter" && decideAsTyped(card)) move(card, 1);
  if (event.key === "Escape") {
    showDecision(card);
    card.focus();
  }
}

document.addEventListener("keydown", (event) => {
  // Choosing from the list of classes sends an event without a key.
  if (!event.key || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const card = event.target.closest("[data-row]");
  const key = event.key.toLowerCase();
  if (event.target.matches("input")) return onKeyInField(event, card);
  if (key === "d" && !event.repeat) download();
  else if (card && Object.hasOwn(CARD_KEYS, key)) CARD_KEYS[key](card);
  else if (key === "arrowright" && event.target === document.body) cards[0]?.focus();
  else return;
  event.preventDefault();
});

for (const card of cards) {
  const onClick = (button, label) =>
    button.addEventListener("click", () => {
      decide(card, label);
      card.focus({ preventScroll: true });
    });
  for (const choice of choicesOf(card)) onClick(choice, labelOf(choice));
  onClick(card.querySelector(".undo"), undefined);
  const field = card.querySelector("input");
  field.addEventListener("change", () => decideAsTyped(card) || showDecision(card));
}

downloadButton.addEventListener("click", download);
window.addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork()) event.preventDefault();
});
classes.forEach(offerClass);
showProgress();

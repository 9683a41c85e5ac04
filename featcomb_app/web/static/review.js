// Keeps a person's decisions about labels, and saves them as a label file that `featcomb train` reads.
const page = JSON.parse(document.getElementById("review").textContent);
const task = TASKS[page.task];
// The format of a row comes from datasets/label_rows.py.
const [COLUMNS, LEAVE_OUT, FORMULA] = [page.columns, page.leave_out, new RegExp(`^(?:${page.formula})`)];
const rows = new Map(page.rows.map((row) => [row.path, row]));
const [undoable, redoable] = [[], []];
// By path: the row to save, with the round in which it was decided.
let decisions = new Map();
let downloaded = "";
let isStored = true;

// A model's paths start at its data's folder, and a page's at its own.
function isSameImage(path, other) {
  const [first, second] = [path, other].map((one) => `/${one.replace(/^(\.\.\/)+/, "")}`);
  return first.endsWith(second) || second.endsWith(first);
}

// A file may have been replaced, or a model may have taken the decision over, since it was stored.
function stillHolds(decision) {
  if (rows.has(decision.path) && rows.get(decision.path).content !== decision.content) return false;
  return decision.round === page.round || !page.earlier.some((row) => isSameImage(row.path, decision.path));
}

// Rounds of one project share most of their names, while another model of the same images does not.
function storageKey() {
  const isOurs = (key) => {
    const { names } = JSON.parse(localStorage[key]);
    return !names.length || 2 * names.filter((name) => page.names.includes(name)).length > names.length;
  };
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(page.project)).sort();
  return keys.find(isOurs) ?? `${page.project} ${keys.length}`;
}

function withStorage(action) {
  try {
    action(storageKey());
  } catch {
    isStored = false;
  }
}

function load() {
  if (!isStored) return;
  withStorage((key) => {
    const stored = JSON.parse(localStorage[key] ?? '{"decisions": [], "downloaded": ""}');
    decisions = new Map(stored.decisions.filter(stillHolds).map((decision) => [decision.path, decision]));
    downloaded = stored.downloaded;
  });
}

function store() {
  const value = { names: page.names, decisions: [...decisions.values()], downloaded };
  withStorage((key) => localStorage.setItem(key, JSON.stringify(value)));
  draw();
}

function csvCell(text) {
  const guarded = FORMULA.test(text) ? `'${text}` : text;
  return `"${guarded.replaceAll('"', '""')}"`;
}

function csv() {
  const all = [...page.earlier.filter((row) => !decisions.has(row.path)), ...decisions.values()];
  const lines = all.map((row) => COLUMNS.map((column) => csvCell(row[column])).join(","));
  // Without the byte order mark, Excel misreads names that are not ASCII.
  return `\ufeff${[COLUMNS.join(","), ...lines].join("\r\n")}\r\n`;
}

const ownRows = () => JSON.stringify([...decisions.values()].map((row) => [row.path, row.label, row.reviewed]));
const hasUnsavedWork = () => decisions.size > 0 && ownRows() !== downloaded;
const offPage = () => [...decisions.keys()].filter((path) => !rows.has(path));

function download() {
  if (!decisions.size && !page.earlier.length) return;
  const href = URL.createObjectURL(new Blob([csv()], { type: "text/csv;charset=utf-8" }));
  element("a", { href, download: "corrections.csv" }).click();
  downloaded = ownRows();
  store();
}

// A step has pairs of a path and its new row, if any. Gives the step that takes it back.
function apply({ card, changes }) {
  load();
  const before = changes.map(([path]) => [path, decisions.get(path)]);
  for (const [path, row] of changes) row ? decisions.set(path, row) : decisions.delete(path);
  store();
  return { card, changes: before };
}

function take(step) {
  undoable.push(apply(step));
  redoable.length = 0;
}

function replay(from, to) {
  if (!from.length) return;
  to.push(apply(from.pop()));
  to.at(-1).card?.focus();
}

function decide(card, decision) {
  const row = page.rows[card.item.row];
  // Copies are one picture, so they get one label. Leaving one out keeps the others.
  const isAlone = decision?.left_out || (!decision && card.decision?.left_out);
  const others = isAlone ? [] : (page.copies[row.copies] ?? []).filter((path) => path !== row.path && decisions.get(path)?.reviewed !== LEAVE_OUT);
  const decided = (path) =>
    decision && { ...rows.get(path), label: decision.label, reviewed: decision.left_out ? LEAVE_OUT : "yes", round: page.round };
  take({ card, changes: [row.path, ...others].map((path) => [path, decided(path)]) });
}

function names() {
  const given = [...page.earlier, ...decisions.values()].flatMap(({ label }) => task.namesIn(label));
  return [...new Set([...page.names, ...given])];
}

const board = new Board({
  task,
  names,
  decide,
  undo: () => replay(undoable, redoable),
  redo: () => replay(redoable, undoable),
  keys: { d: download },
  keyOf: (label, index) => (task.hasNames && index < 9 ? String(index + 1) : ""),
  labelOfKey: (card, key) => (/^[1-9]$/.test(key) ? card.offered[key - 1] : undefined),
  decisionOf(item) {
    const row = decisions.get(page.rows[item.row].path);
    return row && { label: row.label, left_out: row.reviewed === LEAVE_OUT };
  },
  verdictOf(item, { label }) {
    if (label === item.present) return ["accepted", "Accepted"];
    return ["changed", task.hasNames && task.isSingle && !page.names.includes(label) ? "New class" : "Changed"];
  },
});

function draw() {
  const here = decisions.size - offPage().length;
  const earlier = page.earlier.filter((row) => !decisions.has(row.path)).length + offPage().length;
  const saving = hasUnsavedWork() ? ", not yet downloaded" : decisions.size ? ", downloaded" : "";
  const adding = earlier ? `. The file also has ${earlier} from earlier rounds` : "";
  document.getElementById("progress").textContent = `${here} of ${rows.size} reviewed${saving}${adding}`;
  document.getElementById("download").disabled = !here && !earlier;
  document.getElementById("take-back").disabled = !undoable.length;
  document.getElementById("forget").hidden = !offPage().length;
  board.draw();
}

load();
for (const node of document.querySelectorAll("[data-row]")) board.add(node, JSON.parse(node.dataset.item));
document.getElementById("download").onclick = download;
document.getElementById("take-back").onclick = board.host.undo;
document.getElementById("forget").onclick = () => take({ changes: offPage().map((path) => [path]) });
window.addEventListener("storage", () => (load(), draw()));
window.addEventListener("beforeunload", (event) => {
  if (hasUnsavedWork() && !isStored) event.preventDefault();
});
draw();

// The page of `teach`. It shows only what the server has answered, so what is shown as decided is on the disk.
const COUNTS = { suggested: 12, alike: 28 };
const PAGE = 48;
const MOST_UNGUESSED = 3;
const [BUSY_POLL_MS, IDLE_POLL_MS] = [150, 1500];

let state, grid, pollTimer;
let [view, onlyName, offset, total] = ["suggested", null, 0, 0];
// Those that were shown and passed over, which the next batches leave for later.
const skipped = new Set();
let queue = Promise.resolve();

const allNames = () => state.names.map(({ name }) => name);
const shownItems = () => board.cards.map((card) => card.item);
const thumbnail = (item) => element("img", { src: address(`image/${item.id}`), alt: item.path, loading: "lazy", draggable: false });

function unusedName() {
  for (let number = state.names.length + 1; ; number++) if (!allNames().includes(`${task().noun} ${number}`)) return `${task().noun} ${number}`;
}

// One request at a time, so that decisions keep their order. Gives nothing if it failed, and says why.
function send(path, body = {}) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const sent = queue.then(() => ask(path, {}, options)).then(absorb);
  return (queue = sent.catch((error) => tell(path === "decide" ? `Not saved. ${error.message}` : error.message, true)));
}

function absorb(answer) {
  const before = state;
  state = answer.state;
  const { doing, outcome, has_failed } = state.saving;
  if (before?.saving.doing && !doing) tell(outcome, has_failed, true);
  if (state.problem && state.problem !== before?.problem) tell(state.problem, true);
  for (const fresh of answer.items) board.cards.filter(({ item }) => item.id === fresh.id).forEach((card) => update(card, fresh));
  drawProgress();
  drawViews();
  drawNames();
  board.draw();
  viewer.draw();
  clearTimeout(pollTimer);
  pollTimer = setTimeout(refresh, state.is_learning || doing ? BUSY_POLL_MS : IDLE_POLL_MS);
  return answer;
}

// The guess must not change under a finger that is about to accept it, nor once it has been answered.
function update(card, fresh) {
  const { item, node } = card;
  const isHeld = node.matches(":focus-within, :hover") || fresh.decision;
  const isValid = !task().hasNames || item.choices.every(([name]) => allNames().includes(name));
  const held = isHeld && isValid && item.present !== undefined ? { present: item.present, choices: item.choices } : {};
  Object.assign(item, { present: undefined }, fresh, { reason: item.reason }, held);
  if (!grid) annotate(card);
}

function annotate({ item, node }) {
  if (item.present === undefined) item.choices = allNames().slice(0, MOST_UNGUESSED).map((name) => [name, null]);
  const marks = [item.reason === "random check" && item.reason, item.unfamiliar && !item.decision && "unfamiliar", item.boxes.length && "has a box"];
  node.querySelector(".badge").textContent = marks.filter(Boolean).join(" · ");
  node.querySelector(":scope > .note").textContent = item.note;
}

async function refresh() {
  if (!(await send("state", { ids: shownItems().map(({ id }) => id) })) || !state.seen) return;
  if (!document.querySelector(".waiting")) return;
  // The first images came at once. Now that the features are there, the rest can cover the folder.
  if (view !== "suggested") return show({}, false);
  document.querySelectorAll(".waiting").forEach((place) => place.remove());
  const cards = board.cards;
  const answer = await send("images", request({ count: COUNTS.suggested, skipped: [...skipped, ...shownItems().map(({ id }) => id)] }));
  if (cards === board.cards) answer?.items.forEach(addCard);
}

function addCard(item) {
  const node = element("article", { className: "card", ariaLabel: item.path });
  const card = board.add(node, item);
  const alike = card.button({ className: "link", title: "Show its look-alikes" }, () => showAlike(item), "More like it");
  node.prepend(
    card.button({ className: "picture", title: "Enlarge" }, () => viewer.toggle(card), thumbnail(item), element("span", { className: "badge" })),
    element("div", { className: "caption" }, pathLine(item.path), alike),
    element("p", { className: "note" }),
  );
  annotate(card);
  card.draw();
  byId("images").append(node);
}

const request = (more) => ({ view, name: onlyName, offset, count: COUNTS[view] ?? PAGE, skipped: [...skipped], ...more });
const showAlike = (item) => show({ view: "alike", anchor: item });

async function show(choice = {}, takesFocus = true) {
  if ("view" in choice || "name" in choice) skipped.clear();
  ({ view = view, name: onlyName = onlyName, offset = 0 } = choice);
  const answer = await send("images", request({ anchor: choice.anchor?.id }));
  if (!answer) return;
  if (!answer.items.length && skipped.size) return show({ view });
  total = answer.total ?? 0;
  display(answer.items, choice.anchor);
  if (!takesFocus) return;
  scrollTo(0, 0);
  board.cards[0]?.node.focus({ preventScroll: true });
}

function display(items, anchor = items[0], isGrid = view === "alike") {
  const isEarly = view in COUNTS && !state.seen && !state.problem && state.counts.open > items.length;
  if (isGrid || !items.length) viewer.close();
  const label = anchor?.decision && !anchor.decision.left_out ? anchor.decision.label : (items[0]?.present ?? task().blank);
  grid = isGrid && items.length ? new Grid(board, items, label) : undefined;
  board.cards = grid?.tiles ?? [];
  byId("images").replaceChildren(...board.cards.map(({ node }) => node));
  byId("images").className = grid ? "tiles" : "cards";
  if (!grid) items.forEach(addCard);
  if (isEarly) byId("images").append(...Array.from({ length: 6 }, () => element("div", { className: "waiting" }, "Looking at the folder…")));
  const first = task().hasNames && task().isSingle && !state.names.length && view === "suggested";
  const hint = first ? "These images cover the folder. Type a name to make a class; then a digit or a click gives it to others." : VIEWS[view][1];
  byId("hint").textContent = onlyName === null ? hint : `Only “${onlyName}”: click it again for all. ${hint}`;
  byId("grid-bar").hidden = !grid;
  Object.assign(byId("empty"), { hidden: Boolean(items.length) || isEarly, textContent: VIEWS[view][2] });
  byId("previous").hidden = !offset;
  byId("next").hidden = view in COUNTS ? !items.length : offset + PAGE >= total;
  byId("next").replaceChildren(view in COUNTS ? "Show others" : "Next", element("kbd", {}, "N"));
  byId("place").textContent = total > PAGE ? `${counted(offset + 1)} to ${counted(offset + items.length)} of ${counted(total)}` : "";
}

function showNext() {
  if (byId("next").hidden) return;
  const [open, decided] = [false, true].map((is) => shownItems().filter((item) => Boolean(item.decision) === is));
  if (view in COUNTS) open.forEach(({ id }) => skipped.add(id));
  // These views have lost the images that were decided.
  const gone = ["doubtful", "unfamiliar"].includes(view) ? decided.length : 0;
  return show(view in COUNTS ? {} : { offset: offset + PAGE - gone });
}

const showPrevious = () => offset && show({ offset: Math.max(offset - PAGE, 0) });

async function decide(card, decision) {
  const { item } = card;
  const label = (item.pending = decision && !decision.left_out ? decision.label : undefined);
  await send("decide", { ids: [item.id], ...decision });
  if (item.pending === label) item.pending = undefined;
  board.draw();
  if (task().isSingle) goOnIfDone(card);
}

// In an enlarged image, a box may be still to come.
function goOnIfDone(card, isAsked = false) {
  const isDone = board.cards.includes(card) && shownItems().every((item) => item.decision && item.pending === undefined);
  if (view !== "suggested" || !isDone || board.cards.areDone || (viewer.isOpen && !isAsked)) return;
  board.cards.areDone = true;
  showNext();
}

async function replay(step) {
  const answer = await send(`history/${step}`);
  if (!answer) return;
  const [first, ...others] = answer.items;
  const cardOf = () => board.cards.find(({ item }) => item.id === first.id);
  if (!first || others.length) return view in COUNTS && !grid && shownItems().length ? refresh() : show({ offset });
  if (grid || !cardOf()) display([first, ...(grid ? [] : shownItems())], first, false);
  cardOf().focus();
}

function switchView(step) {
  const views = shownViews();
  show({ view: views.at((views.indexOf(view) + step) % views.length) });
}

const board = new Board({
  get task() {
    return task();
  },
  names: allNames,
  unusedName,
  decide,
  decisionOf: (item) => item.decision,
  verdictOf: (item, { label }) => ["accepted", label ? "Saved" : "Saved: no tags"],
  undo: () => replay("undo"),
  redo: () => replay("redo"),
  onEnd: (card) => queue.then(() => setTimeout(goOnIfDone, 0, card, true)),
  keyOf: (label) => NAME_KEYS[allNames().indexOf(label)],
  labelOfKey: (card, key) => (key === "s" && task().hasNames && task().isSingle ? card.offered?.[1] : allNames()[[...NAME_KEYS].indexOf(key)]),
  cardKeys: (card) => ({ l: () => showAlike(card.item), ...(grid ? { " ": () => card.leaveOut() } : viewer.keys(card)) }),
  keys: { n: showNext, p: showPrevious, a: () => editName(), "[": () => switchView(-1), "]": () => switchView(1), "?": () => byId("keys").showModal() },
});
const viewer = new Viewer(board, (item, boxes) => send("boxes", { id: item.id, boxes }));

const { host } = board;
const clicks = { undo: host.undo, redo: host.redo, next: showNext, previous: showPrevious, help: host.keys["?"], "add-name": host.keys.a };
for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
for (const what of ["model", "labels"]) byId(`save-${what}`).onclick = () => save(what);

async function save(what) {
  const answer = await send(`save/${what}`);
  const { doing, outcome, has_failed } = answer?.state.saving ?? { doing: what };
  if (!doing) tell(outcome, has_failed, true);
}

await show();
if (state?.counts.open === 0) await show({ view: "labelled" });
if (state && task().hasNames && !state.names.length) board.cards[0]?.type();
if (state?.steps[0].includes("subfolders")) tell("The subfolders' names were taken as labels. If they are none, press Undo.", false, true);

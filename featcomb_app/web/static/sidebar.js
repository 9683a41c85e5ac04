// Everything around the images: how far the folder has come, the views, the names, and messages.
const VIEWS = {
  suggested: ["Suggested", "The images that would teach the most.", "Nothing is left to suggest."],
  alike: ["Look-alikes", "Click the odd ones to take them out, then accept the rest at once.", "No look-alikes are left."],
  doubtful: ["Doubtful", "Guesses that may well be wrong, the least sure first.", "No guess is in doubt."],
  unfamiliar: ["Unfamiliar", "Unlike anything that you have labelled. They may need a new name, or not belong.", "No image is unfamiliar."],
  mistakes: ["Suspected mistakes", "Labels that your other labels speak against.", "No label looks wrong."],
  labelled: ["Labelled", "Your own labels, the latest first.", "Nothing is labelled yet."],
  "left-out": ["Left out", "These are neither learned from nor counted.", "No image is left out."],
  unreadable: ["Unreadable", "Files that could not be read.", "Every file could be read."],
  all: ["All", "Every image, in the order of the names.", "No image has this name."],
};
const NAME_KEYS = "1234567890";
const MESSAGE_SECONDS = 5;
const counted = (number) => number.toLocaleString("en");
const task = () => TASKS[state.task];
const shownViews = () => Object.keys(VIEWS).filter((one) => one === view || state.counts[one] || !["left-out", "unreadable"].includes(one));

// A failure, or what must be read, stays until it is clicked or another comes.
function tell(text, isFailure = false, stays = isFailure) {
  const message = element("button", { className: isFailure ? "failure" : "", onclick: () => message.remove() }, text);
  byId("messages").replaceChildren(message);
  if (!stays) setTimeout(() => message.remove(), 1000 * MESSAGE_SECONDS);
}

function drawProgress() {
  const { counts, right, seen, saving, steps } = state;
  const size = Math.max(counts.open + counts.labelled, 1);
  const hasShare = typeof right?.share === "number";
  // Never 100% while guesses remain.
  const rounded = (share) => `${Math.min(Math.round(100 * share), 99)}%`;
  const [title, detail] = !counts.open ? ["Every image is labelled", ""]
    : hasShare ? [`About ${rounded(right.share)} of the folder is right`, `probably ${rounded(right.low)} to ${rounded(right.high)}`]
    : right ? [`Guesses are off by about ${Number(right.error.toPrecision(2))}`, "on average"]
    : [counts.labelled ? "Keep going" : "Label a few images to begin", "an estimate comes with 20 labels"];
  const reading = seen < counts.all && !state.problem && `looked at ${counted(seen)} of ${counted(counts.all)}…`;
  const checks = right?.checks && `${counted(right.checks)} random checks`;
  const tally = [`${counted(counts.labelled)} labelled by you`, `${counted(counts.open)} to go`, reading || checks];
  for (const [id, text] of Object.entries({ folder: state.folder, list: state.list, share: title, range: detail, tally: tally.filter(Boolean).join(" · ") })) {
    if (byId(id).textContent !== text) byId(id).textContent = text;
  }
  const { low = 0, high = 0 } = hasShare ? right : {};
  for (const [part, from, to] of [["labelled", 0, counts.labelled / size], ["share", 0, low], ["range", low, high]]) {
    byId(`meter-${part}`).setAttribute("x", `${100 * from}%`);
    byId(`meter-${part}`).setAttribute("width", `${100 * (to - from)}%`);
  }
  ["Undo", "Redo"].forEach((verb, at) => Object.assign(byId(verb.toLowerCase()), { disabled: !steps[at], title: `${verb} ${steps[at]}` }));
  Object.assign(byId("save-model"), { disabled: Boolean(saving.doing), textContent: saving.doing === "model" ? "Training…" : "Save model" });
  Object.assign(byId("save-labels"), { disabled: Boolean(saving.doing), textContent: saving.doing === "labels" ? "Saving…" : "Save all labels" });
}

// Buttons are made again only when the list itself changes, so that none loses the focus or a click.
function drawList(parent, keys, make, update) {
  if (parent.drawn !== JSON.stringify(keys)) parent.replaceChildren(...keys.map(make));
  parent.drawn = JSON.stringify(keys);
  keys.forEach((key, at) => update(parent.children[at], key, at));
}

function drawViews() {
  const make = (one) => element("button", { id: `view-${one}`, onclick: () => show({ view: one }) }, VIEWS[one][0], element("span", { className: "count" }));
  drawList(byId("views"), shownViews(), make, (button, one) => {
    button.ariaPressed = one === view;
    button.lastChild.textContent = state.counts[one] ? counted(state.counts[one]) : "";
  });
}

function drawNames() {
  document.body.classList.toggle("no-names", !task().hasNames);
  byId("names-title").textContent = `${task().heading}: labelled + guessed`;
  byId("add-name").textContent = `+ New ${task().noun}`;
  const make = (name, at) =>
    element(
      "li",
      {},
      element(
        "button",
        { className: "name", title: `Show only ${name}`, onclick: () => show({ name: name === onlyName ? null : name }) },
        element("kbd", {}, NAME_KEYS[at]),
        element("bdi", {}, name),
        element("span", { className: "count" }, element("b"), element("span")),
      ),
      element("button", { className: "edit", ariaLabel: `Rename or merge ${name}`, title: "Rename or merge", onclick: () => editName(name) }, "⋯"),
    );
  drawList(byId("names"), allNames(), make, (line, name, at) => {
    const { labelled, guessed } = state.names[at];
    const [own, more] = line.querySelector(".count").children;
    line.firstChild.ariaPressed = name === onlyName;
    own.textContent = counted(labelled);
    more.textContent = guessed ? ` + ${counted(guessed)}` : "";
  });
}

// Adds a name if none is given.
function editName(old = null) {
  if (!task().hasNames) return;
  const [dialog, field, other, done] = ["", "-name", "-other", "-done"].map((part) => byId(`naming${part}`));
  const others = allNames().filter((name) => name !== old);
  const finish = async (name) => {
    dialog.close();
    if (!(await send("rename", { old, new: name }))) return;
    if (old && old === onlyName) show({ name: null });
    else refresh();
  };
  byId("naming-title").textContent = old ? `Rename “${old}”` : `New ${task().noun}`;
  byId("naming-merging").hidden = !old || !others.length;
  byId("naming-remove").hidden = !old || state.names.some((one) => one.name === old && one.labelled);
  byId("naming-remove").onclick = () => finish(null);
  byId("naming-cancel").onclick = () => dialog.close();
  other.replaceChildren(new Option("", ""), ...others.map((name) => new Option(name, name)));
  field.value = old ?? unusedName();
  field.oninput = () => (done.textContent = !old ? "Add" : others.some((name) => folded(name) === folded(field.value.trim())) ? "Merge" : "Rename");
  other.onchange = () => ((field.value = other.value || old), field.oninput());
  dialog.querySelector("form").onsubmit = () => void finish(field.value);
  field.oninput();
  dialog.showModal();
  field.select();
}

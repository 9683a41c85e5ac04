// Cards on which a person gives an image a class, tags or a number. The review page and `teach` share them.

// Children that are strings become text, so no name can act as markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

const percent = (share) => `${Math.round(100 * share)}%`;

// A field whose text counts only once it is confirmed, by Enter or by a click on what it offers.
function labelField(host, onChosen, onClosed) {
  const placeholder = `Type a ${host.task.noun}…`;
  const input = element("input", { tabIndex: -1, dir: "auto", autocomplete: "off", role: "combobox", placeholder, ariaLabel: placeholder, ariaExpanded: false, maxLength: 200 });
  const menu = element("div", { className: "menu", role: "listbox", tabIndex: -1, hidden: true });
  let offers = [];
  let at = 0;

  function draw() {
    const typed = input.value.normalize("NFC").trim();
    offers = host.task.offersFor(typed, host);
    at = Math.min(at, offers.length - 1);
    const option = ({ label, text }, index) =>
      element("div", { role: "option", ariaSelected: index === at, onclick: () => onChosen(label) }, element("bdi", {}, text));
    const hint = typed && !offers.length && element("p", {}, "Write a number, such as 12 or 0.5");
    menu.replaceChildren(...(hint ? [hint] : offers.map(option)));
    menu.hidden = !menu.children.length;
    input.ariaExpanded = !menu.hidden;
    menu.children[at]?.scrollIntoView({ block: "nearest" });
  }

  input.onfocus = input.oninput = () => {
    at = input.value.trim() ? 0 : -1;
    draw();
  };
  input.onblur = () => {
    input.value = "";
    input.ariaExpanded = false;
    menu.hidden = true;
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step) {
      at = Math.max(0, at + step);
      draw();
    } else if (event.key === "Enter" && offers[at]) onChosen(offers[at].label);
    else if (event.key === "Escape") onClosed();
    else return;
    event.preventDefault();
  };
  menu.onmousedown = (event) => event.preventDefault(); // The field must keep the focus until the click ends.
  return element("div", { className: "field" }, input, menu);
}

// `item` has `choices`, pairs of a label and its probability, and `present`, the label that Enter accepts.
class Card {
  constructor(board, node, item) {
    Object.assign(this, { board, node, item, host: board.host });
    const link = (className, text, action) => this.button({ className: `link ${className}` }, action, text);
    this.choices = element("div", { className: "choices" });
    this.verdict = element("bdi");
    this.field = labelField(this.host, (label) => this.choose(label, true), () => this.focus());
    node.tabIndex = 0;
    node.append(
      this.choices,
      this.field,
      element("p", { className: "verdict" }, this.verdict, link("leave", "Leave out", () => this.leaveOut()), link("undo", "Clear", () => this.decide(null))),
    );
    this.draw();
  }

  get decision() {
    return this.host.decisionOf(this.item);
  }

  get label() {
    // `pending` is a label that is on its way to the disk.
    if (this.item.pending !== undefined) return this.item.pending;
    return this.decision && !this.decision.left_out ? this.decision.label : this.item.present;
  }

  button(properties, action, ...children) {
    const onclick = () => {
      this.node.focus({ preventScroll: true });
      action();
    };
    return element("button", { tabIndex: -1, onclick, ...properties }, ...children);
  }

  draw() {
    const { decision, item, host } = this;
    const isDecided = Boolean(decision && !decision.left_out);
    const { isSingle, namesIn } = host.task;
    const given = isSingle && !isDecided ? [] : namesIn(isSingle ? decision.label : (this.label ?? ""));
    const probabilities = new Map(item.choices);
    this.offered = [...new Set([...probabilities.keys(), ...given])];
    const keys = this.offered.map((label, index) => host.keyOf(label, index));
    // A button that was replaced between a press and its release would lose the click.
    const look = JSON.stringify([decision, item.present, item.choices, keys]);
    if (look === this.look) return;
    this.look = look;
    const choice = (label, index) =>
      this.button(
        { className: isSingle && label === item.present ? "choice guess" : "choice", title: label, ariaPressed: given.includes(label) },
        () => this.choose(label, false),
        keys[index] && element("kbd", {}, keys[index]),
        element("bdi", {}, label),
        typeof probabilities.get(label) === "number" && element("span", {}, percent(probabilities.get(label))),
      );
    const accept = !isSingle && !isDecided && this.button({ className: "accept" }, () => this.accept(), given.length ? "These tags are right" : "It has no tags");
    this.choices.replaceChildren(...this.offered.map(choice), ...(accept ? [accept] : []));
    const [state, text] = !decision ? [] : decision.left_out ? ["dropped", "Left out"] : host.verdictOf(item, decision);
    for (const name of ["accepted", "changed", "dropped"]) this.node.classList.toggle(name, name === state);
    this.verdict.textContent = text ?? "";
  }

  focus() {
    this.node.focus({ preventScroll: true });
    this.node.scrollIntoView({ block: "nearest" });
  }

  decide(decision, moveOn = false) {
    this.host.decide(this, decision);
    if (moveOn) this.board.moveOn(this);
  }

  // After a tag, the card stays for the next one.
  choose(label, isByKey) {
    const { isSingle, withChoice } = this.host.task;
    this.decide({ label: withChoice(this.label ?? "", label) }, isSingle && isByKey);
    if (!isSingle) this.focus();
  }

  // What was decided stands: Enter never takes a correction back.
  accept() {
    if (this.decision || this.item.pending !== undefined) return this.board.moveOn(this);
    const label = this.item.present ?? this.host.task.blank;
    return label === undefined ? this.type() : this.decide({ label }, true);
  }

  leaveOut(moveOn) {
    this.decide({ label: "", left_out: true }, moveOn);
  }

  type() {
    this.field.firstChild.focus();
  }
}

// The cards of a page, and their keys. The host keeps the decisions, and may add `keys` and `cardKeys`.
class Board {
  constructor(host) {
    this.host = host;
    this.cards = [];
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  add(node, item) {
    this.cards.push(new Card(this, node, item));
    return this.cards.at(-1);
  }

  draw() {
    this.cards.forEach((card) => card.draw());
  }

  move(card, step) {
    (this.cards[this.cards.indexOf(card) + step] ?? card).focus();
  }

  moveOn(card) {
    if (card === this.cards.at(-1)) this.host.onEnd?.(card);
    this.move(card, 1);
  }

  moveByRow(card, direction) {
    const own = card.node.getBoundingClientRect();
    const distance = ({ node }) => {
      const { top, left } = node.getBoundingClientRect();
      return (top - own.top) * direction > 8 ? Math.abs(top - own.top) * 100 + Math.abs(left - own.left) : Infinity;
    };
    this.cards.reduce((best, other) => (distance(other) < distance(best) ? other : best), card).focus();
  }

  onKey(event) {
    if (!event.key || event.altKey || event.isComposing || event.target.closest("input, select, dialog")) return;
    const { host } = this;
    const card = this.cards.find(({ node }) => node.contains(event.target));
    const withControl = event.ctrlKey || event.metaKey;
    const key = event.key.toLowerCase();
    const [undo, redo] = [() => host.undo(), () => host.redo()];
    const first = () => this.cards[0]?.focus();
    const pageKeys = { u: event.shiftKey ? redo : undo, r: redo, ...host.keys };
    const label = card && host.labelOfKey(card, key);
    const cardKeys = card && {
      arrowleft: () => this.move(card, -1),
      arrowright: () => this.move(card, 1),
      arrowup: () => this.moveByRow(card, -1),
      arrowdown: () => this.moveByRow(card, 1),
      enter: () => card.accept(),
      e: () => card.type(),
      x: () => card.leaveOut(true),
      backspace: () => card.decide(null),
      ...(label !== undefined && { [key]: () => card.choose(label, true) }),
      ...host.cardKeys?.(card),
    };
    const action = withControl ? { z: pageKeys.u, y: redo }[key] : { arrowright: first, ...pageKeys, ...cardKeys }[key];
    // A number is typed straight away: its first key goes on to the field.
    if (card && !withControl && host.task.startsTyping(key)) return card.type();
    if (!action) return;
    event.preventDefault();
    // A key that is held down must not decide on images that nobody has looked at.
    if (!event.repeat || key.startsWith("arrow")) action(event);
  }
}

// A grid of similar images, which get one label once the odd ones are taken out.
class Grid {
  constructor(board, items, label) {
    Object.assign(this, { board, label });
    this.tiles = items.map((item) => new Tile(this, item));
    this.button = element("button", { id: "accept-grid", className: "primary", onclick: () => this.accept() });
    const refocus = () => this.tiles[0].focus();
    this.field = labelField(board.host, (chosen) => (this.choose(chosen), refocus()), refocus);
    const invert = element("button", { onclick: () => this.tiles.forEach((tile) => tile.leaveOut()) }, "Invert");
    byId("grid-bar").replaceChildren(this.button, this.field, invert);
    this.draw();
  }

  get kept() {
    return this.tiles.filter((tile) => tile.isKept).map((tile) => tile.item.id);
  }

  choose(label) {
    this.label = task().withChoice(this.label ?? "", label);
    this.draw();
  }

  draw() {
    const shown = this.label === "" ? "no tags" : `“${this.label?.replaceAll(TAG_SEPARATOR, ", ")}”`;
    this.button.textContent = this.label === undefined ? "Name these…" : `Accept ${this.kept.length} as ${shown}`;
    this.button.disabled = !this.kept.length;
  }

  async accept() {
    if (this.label === undefined) return this.field.firstChild.focus();
    if (this.isSent || !this.kept.length) return;
    this.isSent = true;
    const ids = this.kept;
    if (await send("decide", { ids, label: this.label })) {
      tell(`Labelled ${ids.length} images. Undo takes them back.`);
      showNext();
    } else this.isSent = false;
  }
}

// It answers to a board's keys as a card does.
class Tile {
  constructor(grid, item) {
    Object.assign(this, { grid, item, isKept: true });
    const properties = { className: "card", tabIndex: 0, role: "checkbox", ariaChecked: true, title: item.path, onclick: () => this.leaveOut() };
    this.node = element("div", properties, thumbnail(item));
  }

  leaveOut() {
    this.node.ariaChecked = this.isKept = !this.isKept;
    this.grid.draw();
  }

  focus = Card.prototype.focus;
  accept = () => this.grid.accept();
  choose = (label) => this.grid.choose(label);
  type = () => this.grid.field.firstChild.focus();
  decide = () => {};
  draw = () => {};
}

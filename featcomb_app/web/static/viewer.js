// Enlarges a card to its image's full resolution, with the heatmap, and lets a person draw boxes on it.
const SMALLEST_DRAG = 4;

class Viewer {
  constructor(board, saveBoxes) {
    Object.assign(this, { board, saveBoxes, isOpen: false, isZoomed: false, showsMap: false });
    document.addEventListener("focusin", ({ target }) => {
      const card = board.cards.find(({ node }) => node.contains(target));
      if (this.isOpen && card && card !== this.card) this.show(card);
    });
  }

  toggle(card) {
    this.isOpen = !this.isOpen;
    this.show(this.isOpen ? card : undefined);
    card.focus();
  }

  close() {
    this.isOpen = false;
    this.show();
  }

  show(card) {
    this.card?.node.classList.remove("enlarged");
    this.parts?.forEach((part) => part.remove());
    Object.assign(this, { card, size: undefined, draft: undefined });
    if (!card) return;
    const tool = (text, key, action, ariaPressed = null) => card.button({ ariaPressed }, action, text, key && element("kbd", {}, key));
    const keys = this.keys(card);
    this.svg = svgElement("svg", { class: "boxes" });
    this.svg.onpointerdown = (event) => this.drag(event);
    this.clear = tool("Clear boxes", "C", keys.c);
    const tools = element(
      "div",
      { className: "tools" },
      tool("Previous", "←", () => this.board.move(card, -1)),
      tool("Next", "→", () => this.board.move(card, 1)),
      tool("Zoom", "Z", keys.z, this.isZoomed),
      tool("Close", "Esc", keys.escape),
      state.has_maps && tool("Heatmap", "M", keys.m, this.showsMap),
      this.clear,
      element("p", { className: "note" }, "Drag a box round a defect to show the model where it is."),
    );
    this.parts = [element("div", { className: this.isZoomed ? "stage zoomed" : "stage" }, this.svg), tools];
    card.node.append(...this.parts);
    card.node.classList.add("enlarged");
    this.load(card);
  }

  async load(card) {
    const [svg, stage] = [this.svg, this.parts[0]];
    const image = element("img", { src: address(`image/${card.item.id}`, { full: 1, map: this.showsMap }) });
    await image.decode().catch(() => tell("This image can't be shown.", true));
    if (svg !== this.svg || !image.naturalWidth) return;
    const [width, height] = (this.size = [image.naturalWidth, image.naturalHeight]);
    // At least full resolution, and for a small image twice what fits.
    const scale = Math.max(1, 2 * Math.min(stage.clientWidth / width, stage.clientHeight / height));
    const frame = svgElement("foreignObject", { width, height }, image);
    Object.assign(image, { className: "whole", draggable: false });
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    if (this.isZoomed) Object.assign(svg.style, { width: `${width * scale}px`, height: `${height * scale}px` });
    svg.append(frame, (this.layer = svgElement("g", {})));
    stage.scrollTo((stage.scrollWidth - stage.clientWidth) / 2, (stage.scrollHeight - stage.clientHeight) / 2);
    this.draw();
  }

  draw() {
    if (!this.card) return;
    this.clear.disabled = !this.card.item.boxes.length;
    if (this.size) this.layer.replaceChildren(...[...this.card.item.boxes, this.draft].filter(Boolean).map(rectangle));
  }

  // From two corners, in pixels of the image.
  sketch(xs, ys) {
    const [[left, right], [top, bottom]] = [xs, ys].map((ends, axis) => {
      const low = Math.max(0, Math.min(this.size[axis] - 1, Math.round(Math.min(...ends))));
      return [low, Math.max(low + 1, Math.min(this.size[axis], Math.round(Math.max(...ends))))];
    });
    this.draft = [left, top, right - left, bottom - top];
    this.draw();
  }

  endSketch(isKept) {
    if (isKept && this.draft) this.saveBoxes(this.card.item, [...this.card.item.boxes, this.draft]);
    this.draft = undefined;
    this.draw();
  }

  drag(start) {
    if (!this.size || start.button) return;
    const pixel = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    const from = pixel(start);
    this.svg.setPointerCapture(start.pointerId);
    this.svg.onpointermove = (event) => {
      if (Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < SMALLEST_DRAG) return;
      this.sketch([from.x, pixel(event).x], [from.y, pixel(event).y]);
    };
    this.svg.onpointerup = this.svg.onpointercancel = ({ type }) => {
      this.svg.onpointermove = null;
      this.endSketch(type === "pointerup");
    };
  }

  keys(card) {
    if (!this.isOpen) return { " ": () => this.toggle(card) };
    const arrows = (action) => ({
      arrowleft: (event) => action(-1, 0, event),
      arrowright: (event) => action(1, 0, event),
      arrowup: (event) => action(0, -1, event),
      arrowdown: (event) => action(0, 1, event),
    });
    if (this.draft) {
      const [x, y, width, height] = this.draft;
      const step = Math.ceil(Math.max(...this.size) / 100);
      const nudge = (across, down, { shiftKey }) =>
        this.sketch([x + (shiftKey ? 0 : across * step), x + width + across * step], [y + (shiftKey ? 0 : down * step), y + height + down * step]);
      return { ...arrows(nudge), enter: () => this.endSketch(true), escape: () => this.endSketch(false) };
    }
    const switching = (setting) => () => {
      this[setting] = !this[setting];
      this.show(card);
    };
    const pan = (across, down) => (this.isZoomed ? this.parts[0].scrollBy(80 * across, 80 * down) : this.board.move(card, across + down));
    return {
      ...arrows(pan),
      " ": () => this.toggle(card),
      escape: () => this.toggle(card),
      z: switching("isZoomed"),
      ...(state.has_maps && { m: switching("showsMap") }),
      b: () => this.size && this.sketch(...this.size.map((side) => [0.4 * side, 0.6 * side])),
      c: () => this.saveBoxes(card.item, []),
    };
  }
}

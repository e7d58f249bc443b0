// The timeline: where its rows lie, which stretch of time is in view, and what the pointer and the keys do to that.

/** The least time that the view can span, and the most height that one track can take. */
const [CLOSEST, TALLEST] = [20, 200];

/** A view that is fitted to an item is this many times as long, which leaves room for its outline. */
const SNUG = 1.1;

class Timeline {
  constructor() {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.overview = /** @type {HTMLCanvasElement} */ (byId("overview"));
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Label[]} */
    this.labels = [];
    this.height = this.arrange();
    this.whole = items.reduce((end, item) => Math.max(end, item.end), Math.max(data.elapsed, CLOSEST));
    this.start = 0;
    this.end = this.whole;
    /** @type {?Item} */
    this.selected = null;
    /** @type {?Item} */
    this.hovered = null;
    /** @type {?Row[]} The rows again, with only what a search found. */
    this.found = null;
    this.isDue = false;
    this.listen();
    this.fit();
  }

  /** Places every row, and returns the height of them all. */
  arrange() {
    let top = AXIS;
    for (const group of data.groups) {
      this.labels.push({ text: group.name, top, height: HEADING - 4, isHeading: true });
      top += HEADING + 4;
      for (const track of group.tracks) {
        const pitch = Math.min(BAR + GAP, TALLEST / track.rows.length);
        const height = Math.max(1, (pitch * BAR) / (BAR + GAP));
        this.labels.push({ text: track.name, top, height: BAR, isHeading: false });
        for (const places of track.rows) {
          const row = rowOf(
            places.map((at) => items[at]),
            top,
            height,
          );
          row.items.forEach((item) => ([item.top, item.height] = [top, height]));
          this.rows.push(row);
          top += pitch;
        }
      }
      top += 2;
    }
    return top;
  }

  /**
   * Moves the view, but never far out of the trace.
   * @param {number} start
   * @param {number} length
   */
  show(start, length) {
    const kept = clamp(length, CLOSEST, this.whole);
    this.start = clamp(start + (length - kept) / 2, 0, this.whole - kept);
    this.end = this.start + kept;
    this.redraw();
  }

  /** Shows everything from the first start to the last end. */
  fit() {
    const first = this.rows.reduce((first, row) => Math.min(first, row.items[0].start), this.whole);
    const last = this.rows.reduce((last, row) => Math.max(last, row.items[row.items.length - 1].end), 0);
    if (last <= first) this.show(0, this.whole);
    else this.show(first - (last - first) * 0.01, (last - first) * 1.02);
  }

  /**
   * @param {number} factor Above one goes closer.
   * @param {number} pivot The time that keeps its place.
   */
  zoom(factor, pivot = (this.start + this.end) / 2) {
    const length = clamp(this.length / factor, CLOSEST, this.whole);
    this.show(pivot - ((pivot - this.start) * length) / this.length, length);
  }

  /**
   * Zooms about the selected item, if it is in view, and no closer than shows it whole.
   * @param {number} factor Above one goes closer.
   */
  zoomOnSelected(factor) {
    const item = this.selected;
    if (!item || !this.holds(item)) return this.zoom(factor);
    const closest = Math.min(this.length, item.duration * SNUG);
    this.centreOn(item, Math.max(this.length / factor, closest));
  }

  /**
   * Whether all of an item is in view.
   * @param {Item} item
   */
  holds(item) {
    return this.start <= item.start && item.end <= this.end;
  }

  /**
   * @param {Item} item
   * @param {number} length
   */
  centreOn(item, length) {
    this.show((item.start + item.end - length) / 2, length);
  }

  /** @param {Item} item */
  closeOn(item) {
    this.centreOn(item, Math.max(item.duration * 4, 2000));
  }

  /**
   * Moves the view only if an item cannot be made out in it, or is not whole there.
   * @param {Item} item
   */
  reveal(item) {
    if (item.duration > 0 && item.duration < 3 * this.perPixel) this.closeOn(item);
    else if (!this.holds(item)) this.centreOn(item, Math.max(this.length, item.duration * SNUG));
  }

  /**
   * Dims all that does not match, or nothing.
   * @param {((item: Item) => boolean) | null} matches
   */
  highlight(matches) {
    this.found = matches && this.rows.map((row) => rowOf(row.items.filter(matches), row.top, row.height));
    this.redraw();
  }

  get length() {
    return this.end - this.start;
  }

  get plotWidth() {
    return Math.max(1, this.canvas.clientWidth - GUTTER - MARGIN);
  }

  get perPixel() {
    return this.length / this.plotWidth;
  }

  /**
   * How far across the plot the pointer is, from 0 to 1.
   * @param {MouseEvent} event
   */
  across(event) {
    return (event.clientX - this.canvas.getBoundingClientRect().left - GUTTER) / this.plotWidth;
  }

  /**
   * The item under the pointer, or else the nearest within a few pixels.
   * @param {MouseEvent} event
   */
  itemAt(event) {
    const y = event.clientY - this.canvas.getBoundingClientRect().top;
    const row = this.rows.find(({ top, height }) => top <= y && y <= top + height);
    const [time, near] = [this.start + this.across(event) * this.length, 5 * this.perPixel];
    if (!row || time < this.start - near) return null;
    const at = firstEndingFrom(row, time);
    /** @param {Item} item */
    const distance = (item) => Math.max(item.start - time, time - item.end, 0);
    const [nearest] = row.items.slice(Math.max(0, at - 1), at + 1).sort((a, b) => distance(a) - distance(b));
    return distance(nearest) <= near ? nearest : null;
  }

  listen() {
    const { canvas, overview } = this;
    /** @type {?{x: number, start: number, moved: boolean}} */
    let drag = null;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, start: this.start, moved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 3)) {
        this.show(drag.start - (event.clientX - drag.x) * this.perPixel, this.length);
      }
      this.hover(drag?.moved ? null : this.itemAt(event), event);
    };
    canvas.onpointerup = (event) => {
      if (drag && !drag.moved) select(this.itemAt(event));
      drag = null;
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = (event) => this.hover(null, event);
    canvas.ondblclick = () => (this.selected ? this.closeOn(this.selected) : this.fit());
    canvas.addEventListener("wheel", (event) => this.scroll(event), { passive: false });
    canvas.onkeydown = (event) => this.press(event);

    overview.onpointerdown = overview.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      overview.setPointerCapture(event.pointerId);
      this.show(this.across(event) * this.whole - this.length / 2, this.length);
    };
    byId("zoom-in").onclick = () => this.zoomOnSelected(2);
    byId("zoom-out").onclick = () => this.zoomOnSelected(0.5);
    byId("zoom-fit").onclick = () => this.fit();
    byId("arrows").onchange = () => this.redraw();
    addEventListener("resize", () => this.redraw());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.redraw();
  }

  /** @param {WheelEvent} event */
  scroll(event) {
    const [x, y] = [event.deltaX, event.deltaY].map((delta) => (event.deltaMode ? delta * 30 : delta));
    const isSideways = Math.abs(x) > Math.abs(y);
    // The wheel alone is left to scroll the page. A pinch arrives as small steps with the control key.
    if (!isSideways && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (isSideways) this.show(this.start + x * this.perPixel, this.length);
    else this.zoom(Math.exp(-clamp(y * 0.01, -0.5, 0.5)), this.start + clamp(this.across(event), 0, 1) * this.length);
    this.hover(this.itemAt(event), event);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @param {number} by */
    const step = (by) =>
      commands.length && goTo(commands[clamp((this.selected?.number ?? 0) - 1 + by, 0, commands.length - 1)]);
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "+": () => this.zoomOnSelected(2),
      "=": () => this.zoomOnSelected(2),
      "-": () => this.zoomOnSelected(0.5),
      0: () => this.fit(),
      arrowleft: () => this.show(this.start - this.length / 5, this.length),
      arrowright: () => this.show(this.start + this.length / 5, this.length),
      n: () => step(1),
      p: () => step(-1),
      c: () => walkPath(event.shiftKey ? -1 : 1),
      w: () => {
        const cause = this.selected && longestWaitOf(this.selected)?.cause;
        if (cause) goTo(cause);
      },
      escape: () => select(null),
    };
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /**
   * @param {?Item} item
   * @param {MouseEvent} event
   */
  hover(item, event) {
    showTooltip(item, event);
    this.canvas.classList.toggle("pointing", item !== null);
    if (item !== this.hovered) this.redraw();
    this.hovered = item;
  }

  redraw() {
    if (!this.isDue) requestAnimationFrame(() => this.draw());
    this.isDue = true;
  }

  draw() {
    this.isDue = false;
    const painter = new Painter(this.canvas, this.height, this.start, this.end);
    painter.frame(this.labels);
    painter.clip();
    /** @type {Item[]} */
    const single = [];
    const inView = this.rows.reduce((count, row) => count + painter.row(row, this.found ? 0.15 : 1, single), 0);
    this.found?.forEach((row) => painter.row(row, 1, []));
    const focus = [this.selected, this.hovered].filter((item) => item !== null);
    if (inputById("arrows").checked) {
      /** @param {Item[]} list */
      const linksOf = (list) =>
        new Set(
          list.flatMap((item) => [...item.before.slice(-MOST_ARROWS_EACH), ...item.after.slice(0, MOST_ARROWS_EACH)]),
        );
      // Arrows between slivers that lie together would only be a knot.
      const isClear = (/** @type {Link} */ { from, to }) => to.end - from.start > 24 * this.perPixel;
      const others = [...linksOf(inView <= MOST_WITH_ARROWS ? single : [])];
      others.filter(isClear).forEach((link) => painter.arrow(link, this.selected ? 0.25 : 0.7));
      linksOf(focus).forEach((link) => painter.arrow(link, 1));
    }
    focus.forEach((item) => painter.outline(item));
    if (this.selected) painter.life(this.selected);
    this.drawOverview();
  }

  /** The whole trace in small, with a frame around what is in view. */
  drawOverview() {
    const painter = new Painter(this.overview, OVERVIEW, 0, this.whole);
    painter.use("--band").fillRect(GUTTER, 0, this.plotWidth, OVERVIEW);
    painter.font(400);
    painter.use("--muted").fillText("whole trace", MARGIN, OVERVIEW / 2);
    const squeeze = (OVERVIEW - 4) / (this.height - AXIS - HEADING);
    for (const row of this.rows) {
      painter.walk(row, (item) => {
        const [[left, width], top] = [painter.extent(item), 2 + (row.top - AXIS - HEADING) * squeeze];
        painter.use(item.colour).fillRect(left, top, width, Math.max(1, row.height * squeeze));
      });
    }
    const [left, width] = [painter.x(this.start), Math.max(2, this.length * painter.scale)];
    painter.use("--accent", 0.08).fillRect(left, 0, width, OVERVIEW);
    painter.use("--accent", 0.8).strokeRect(left + 0.5, 0.5, width - 1, OVERVIEW - 1);
  }
}

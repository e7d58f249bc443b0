// Draws the timeline. A frame costs in proportion to its pixels, however many items there are: each row is sorted,
// so all that falls within one pixel is stepped over by a binary search and drawn as one mark.

/** Sizes, in CSS pixels. */
const [GUTTER, MARGIN, AXIS, HEADING, BAR, GAP, OVERVIEW] = [104, 14, 26, 28, 24, 8, 30];

/** With more commands than this in view, only the selected one has arrows. */
const MOST_WITH_ARROWS = 150;
const MOST_ARROWS_EACH = 24;

/**
 * Items that do not overlap, in order. `busy[i]` is the time taken by the first `i`.
 * @typedef {{items: Item[], busy: Float64Array, top: number, height: number}} Row
 */
/** @typedef {{text: string, top: number, height: number, isHeading: boolean}} Label */

/**
 * @param {Item[]} items
 * @param {number} top
 * @param {number} height
 * @returns {Row}
 */
function rowOf(items, top, height) {
  const busy = new Float64Array(items.length + 1);
  items.forEach((item, at) => (busy[at + 1] = busy[at] + item.duration));
  return { items, busy, top, height };
}

/**
 * The first item of a row that ends at `time` or later.
 * @param {Row} row
 * @param {number} time
 */
function firstEndingFrom(row, time) {
  let [low, high] = [0, row.items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row.items[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A stretch of time, spread over the width of a canvas. */
class Painter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   * @param {number} start
   * @param {number} end
   */
  constructor(canvas, height, start, end) {
    canvas.style.height = `${height}px`;
    this.width = canvas.clientWidth;
    this.height = height;
    this.start = start;
    this.end = end;
    /** Pixels a nanosecond. */
    this.scale = Math.max(1, this.width - GUTTER - MARGIN) / (end - start);
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.textBaseline = "middle";
    this.style = getComputedStyle(canvas);
    /** @type {Record<string, string>} */
    this.known = {};
    this.font(500);
  }

  /** @param {number} time */
  x(time) {
    return GUTTER + (time - this.start) * this.scale;
  }

  /** @param {number} weight */
  font(weight) {
    this.pen.font = `${weight} 12px ${this.style.fontFamily}`;
  }

  /**
   * @param {string} colour A style variable.
   * @param {number} opacity
   */
  use(colour, opacity = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = this.known[colour] ??= this.style.getPropertyValue(colour);
    this.pen.globalAlpha = opacity;
    return this.pen;
  }

  /**
   * As much of a text as fits.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} room
   */
  text(text, x, y, room) {
    const width = this.pen.measureText(text).width;
    const fitting = width <= room ? Infinity : Math.floor((text.length * room) / width) - 1;
    if (fitting > 2) this.pen.fillText(shorten(text, fitting), x, y, room);
  }

  /** @param {Label[]} labels */
  frame(labels) {
    for (const { top, height } of labels.filter((label) => label.isHeading)) {
      this.use("--band").fillRect(0, top, this.width, height);
      this.use("--rule").fillRect(0, top, this.width, 1);
    }
    // Ticks are 1, 2 or 5 times a power of ten apart, and further when their labels have more digits.
    const least = Math.max(1, (70 + 7 * Math.log10(Math.max(1, this.end / (this.end - this.start)))) / this.scale);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    this.font(400);
    for (let at = Math.max(0, Math.ceil(this.start / step)) * step; at <= this.end; at += step) {
      const [x, label] = [Math.round(this.x(at)), formatMoment(at, step, this.end)];
      this.use("--rule", 0.7).fillRect(x, 8, 1, this.height);
      if (x + 5 + this.pen.measureText(label).width < this.width) this.use("--muted").fillText(label, x + 5, AXIS / 2);
    }
    for (const { text, top, height, isHeading } of labels) {
      this.font(isHeading ? 600 : 400);
      this.use(isHeading ? "--text" : "--muted");
      this.text(text, MARGIN, top + height / 2 + 1, isHeading ? this.width - 2 * MARGIN : GUTTER - MARGIN - 6);
    }
    this.font(500);
  }

  /** Keeps what follows out of the gutter. */
  clip() {
    this.pen.beginPath();
    this.pen.rect(GUTTER - 4, 0, this.width, this.height);
    this.pen.clip();
  }

  /**
   * Calls `mark` for each item in view, or for the first of several that share a pixel, with the part of that pixel
   * for which they ran, and the pixels that are free after them.
   * @param {Row} row
   * @param {(item: Item, count: number, busy: number, free: number) => void} mark
   */
  walk(row, mark) {
    const last = this.end + MARGIN / this.scale;
    for (let at = firstEndingFrom(row, this.start); at < row.items.length && row.items[at].start <= last;) {
      const item = row.items[at];
      const next = Math.max(at + 1, firstEndingFrom(row, item.start + 1 / this.scale));
      const free = (Math.min(row.items[next]?.start ?? last, last) - row.items[next - 1].end) * this.scale;
      mark(item, next - at, Math.min(1, (row.busy[next] - row.busy[at]) * this.scale), free);
      at = next;
    }
  }

  /**
   * Draws a row, and adds each item that has a bar of its own to `single`. Returns how many commands are in view.
   * @param {Row} row
   * @param {number} opacity
   * @param {Item[]} single
   */
  row(row, opacity, single) {
    let commands = 0;
    this.walk(row, (item, count, busy, free) => {
      commands += item.command ? count : 0;
      if (count === 1) single.push(item);
      // A crowd is as pale as its device was idle, unless it stands alone and would be missed.
      if (count === 1 || item.trouble || free > 6) this.bar(item, opacity);
      else this.use(item.colour, opacity * (0.5 + 0.5 * busy)).fillRect(this.x(item.start), row.top, 1.25, row.height);
      if (count === 1 && row.height >= 14) this.name(item, opacity, free);
    });
    return commands;
  }

  /**
   * An item's left edge and width. A canvas loses precision far outside itself.
   * @param {Item} item
   */
  extent(item) {
    const [left, right] = [item.start, item.end].map((time) => clamp(this.x(time), 0, this.width + MARGIN));
    return [left, Math.max(2, right - left)];
  }

  /**
   * @param {Item} item
   * @param {number} opacity
   */
  bar(item, opacity) {
    const [[left, width], { top, height }] = [this.extent(item), item];
    const pen = this.use(item.colour, opacity);
    pen.beginPath();
    if (item.trouble) {
      pen.arc(left, top + height / 2, Math.min(5, height / 2), 0, 2 * Math.PI);
      return item.trouble === "failed" ? pen.fill() : this.use("--edge", opacity).stroke();
    }
    // A hair is left between neighbours.
    const drawn = width > 4 ? width - 0.5 : width;
    pen.roundRect(left, top, drawn, height, width > 6 ? 3 : 0);
    pen.fill();
    if (item.step && height > 8) this.use("--critical", opacity).fillRect(left, top + height - 2, drawn, 2);
  }

  /**
   * Writes an item's name in its bar, or after it if there is more room there.
   * @param {Item} item
   * @param {number} opacity
   * @param {number} free
   */
  name(item, opacity, free) {
    const [left, width] = this.extent(item);
    const [inside, after] = [Math.max(left, GUTTER) + 5, left + width + 6];
    const [within, beyond] = [Math.min(left + width, this.width) - inside - 3, free - 20];
    if (Math.max(within, beyond) < 18) return;
    const goesAfter = beyond > within && this.pen.measureText(item.name).width > within;
    const [whole, room] = [`${item.name}  ${item.trouble || formatTime(item.duration)}`, goesAfter ? beyond : within];
    const pen = this.use(goesAfter ? "--muted" : "--ink", opacity);
    // Arrows leave a bar at its middle, so a name after it lies lower.
    const y = item.top + item.height / 2 + (goesAfter && !item.trouble ? 6 : 0);
    this.text(pen.measureText(whole).width <= room ? whole : item.name, goesAfter ? after : inside, y, room);
  }

  /** @param {Item} item */
  outline(item) {
    const [left, width] = this.extent(item);
    const [pen, pad] = [this.use("--text"), item.trouble ? 7 : 1.5];
    pen.lineWidth = 1.5;
    pen.beginPath();
    pen.roundRect(left - pad, item.top - 1.5, (item.trouble ? 0 : width) + 2 * pad, item.height + 3, 4);
    pen.stroke();
  }

  /**
   * A line under a command from its submit to its completion, with a tick at each stamp.
   * @param {Item} item
   */
  life(item) {
    const xs = item.stamps.map((time) => clamp(this.x(time), 0, this.width + MARGIN));
    if (xs.length < 2) return;
    const [pen, y] = [this.use("--text", 0.7), item.top + item.height + 5];
    pen.fillRect(xs[0], y, xs[xs.length - 1] - xs[0], 1);
    xs.forEach((x) => pen.fillRect(x - 0.5, y - 2, 1, 5));
  }

  /**
   * From the end of one command to the start of one that follows it.
   * @param {Link} link
   * @param {number} opacity
   */
  arrow({ from, to, critical }, opacity) {
    if (from.trouble || to.trouble) return;
    const [x0, x1] = [from.end, to.start].map((time) => clamp(this.x(time), -4 * this.width, 5 * this.width));
    const [y0, y1] = [from, to].map((item) => item.top + item.height / 2);
    if (y0 === y1 && x1 - x0 < 7) return;
    const pen = this.use(critical ? "--critical" : "--edge", opacity);
    const reach = y0 === y1 ? 0 : clamp((x1 - x0) / 2, 16, 120);
    pen.lineWidth = 1.25;
    pen.beginPath();
    pen.moveTo(x0, y0);
    // Within a row it arches, so as to pass over whatever ran in between.
    const arch = y0 === y1 ? Math.min((x1 - x0) / 4, from.height * 0.85) : 0;
    const lean = arch * 1.2;
    pen.bezierCurveTo(x0 + reach + lean, y0 - arch, x1 - reach - lean, y1 - arch, x1 - 1, y1);
    pen.stroke();
    const angle = Math.atan2(arch * 0.7, reach + lean);
    pen.beginPath();
    pen.moveTo(x1, y1);
    for (const side of [-0.45, 0.45]) pen.lineTo(x1 - 7 * Math.cos(angle + side), y1 - 7 * Math.sin(angle + side));
    pen.fill();
  }
}

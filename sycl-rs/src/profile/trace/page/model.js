// The trace, decoded from the page's JSON, and the helpers that every view uses.
// The page's scripts are joined into one. Times are nanoseconds from the beginning of the trace.

/**
 * What html.rs writes. In its rows of numbers, a text is its place in `texts`.
 * @typedef {object} Data
 * @property {string} program
 * @property {number} elapsed
 * @property {{headline: string, tally: string, warnings: string[], tables: Table[], rooflines: Roofline[]}} summary
 * @property {{name: string, tracks: {name: string, rows: number[][]}[]}[]} groups Rows of places in `items`.
 * @property {number[]} criticalPath
 * @property {CommandRow[]} commands
 * @property {number[]} edges Four numbers each: from, to, reason and buffer.
 * @property {[name: number, device: number, buffer: number, start: number, end: number, bytes: number,
 *   command: ?number][]} transfers
 * @property {[name: number, thread: number, start: number, end: number, readings: Fact[]][]} regions
 * @property {string[]} texts
 */
/**
 * A timed command goes on with the four steps between its stamps and its uncertainty, and then any repair.
 * @typedef {[name: number, kind: number, device: number, queue: number, bytes: number, uses: number[], submit: number,
 *   trouble: number, note: number, ...times: number[]]} CommandRow
 */
/** @typedef {{headings: string[], numeric: boolean[], rows: {name: string, total: number, cells: string[]}[]}} Table */
/** @typedef {[label: string, value: string]} Fact */
/**
 * All the reasons for which one command follows another. A reason's buffer may be empty.
 * @typedef {{from: Item, to: Item, critical: boolean, reasons: {reason: string, buffer: string}[]}} Link
 */

/** Anything on the timeline: a command, a transfer or a region. */
class Item {
  /**
   * @param {string} name
   * @param {string} kind
   * @param {string} place Its device, or a region's thread.
   * @param {number} start
   * @param {number} end
   */
  constructor(name, kind, place, start, end) {
    this.name = name;
    this.kind = kind;
    this.place = place;
    this.start = start;
    this.end = end;
    this.colour = colourOf(name, kind);
    /** A command's number, from one. */
    this.number = 0;
    this.bytes = 0;
    /** Its place on the critical path, from one; or zero. */
    this.step = 0;
    /** Why a command has no times, if it has none. It then stands at its submit. */
    this.trouble = "";
    /** @type {?CommandRow} */
    this.command = null;
    /** @type {Fact[]} A transfer's buffer, or a region's readings. */
    this.facts = [];
    /** @type {Link[]} */
    this.before = [];
    /** @type {Link[]} */
    this.after = [];
    /** @type {Item[]} A command's transfers, or a transfer's command. */
    this.related = [];
    /** Where the timeline puts its row. */
    this.top = 0;
    this.height = 0;
  }

  get duration() {
    return this.end - this.start;
  }

  /** The message of a command that failed. */
  get failure() {
    if (!this.command || this.trouble !== "failed") return "";
    const [, , , , , , , , message] = this.command;
    return texts[message];
  }

  /** What a command does with each of its buffers. */
  get uses() {
    const [, , , , , places = []] = this.command ?? [];
    /** @type {[verb: string, buffer: string][]} */
    const uses = [];
    for (let at = 0; at < places.length; at += 2) uses.push([texts[places[at]], texts[places[at + 1]]]);
    return uses;
  }

  /** Submit, handed, start, end and complete; or only the first, or none. */
  get stamps() {
    if (!this.command) return [];
    const [, , , , , , submit, , , ...times] = this.command;
    let at = submit;
    return [submit, ...times.slice(0, 4).map((step) => (at += step))];
  }
}

const PALETTE_SIZE = 8;

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * The style variable of an item's colour. Work of one name has one colour, and what is not work is grey.
 * @param {string} name
 * @param {string} kind
 */
function colourOf(name, kind) {
  if (kind === "transfer" || kind === "region") return `--${kind}`;
  if (["marker", "barrier", "user event", "host accessor"].includes(kind)) return "--plain";
  const colour = colours.get(name) ?? `--colour-${colours.size % PALETTE_SIZE}`;
  colours.set(name, colour);
  return colour;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");
const texts = data.texts;

const commands = data.commands.map((row, index) => {
  const [name, kind, device, , bytes, , submit, trouble, , held = 0, waited = 0, ran = 0] = row;
  const start = submit + held + waited;
  const item = new Item(texts[name], texts[kind], texts[device], start, start + ran);
  Object.assign(item, { number: index + 1, bytes, trouble: texts[trouble], command: row });
  if (item.trouble === "failed") item.colour = "--failed";
  return item;
});

const transfers = data.transfers.map(([name, device, buffer, start, end, bytes, command]) => {
  const item = new Item(texts[name], "transfer", texts[device], start, end);
  item.bytes = bytes;
  item.facts = [["Buffer", texts[buffer]]];
  if (command !== null) {
    item.related.push(commands[command]);
    commands[command].related.push(item);
  }
  return item;
});

const regions = data.regions.map(([name, thread, start, end, facts]) =>
  Object.assign(new Item(texts[name], "region", `thread ${texts[thread]}`, start, end), { facts }),
);

const items = commands.concat(transfers, regions);
const criticalPath = data.criticalPath.map((index) => commands[index]);

for (let at = 0; at < data.edges.length; at += 4) {
  const [from, to] = [commands[data.edges[at]], commands[data.edges[at + 1]]];
  if (to.before.at(-1)?.from !== from) {
    const link = { from, to, critical: false, reasons: [] };
    from.after.push(link);
    to.before.push(link);
  }
  to.before.at(-1)?.reasons.push({ reason: texts[data.edges[at + 2]], buffer: texts[data.edges[at + 3]] });
}

criticalPath.forEach((item, at) => {
  item.step = at + 1;
  for (const link of item.before) link.critical = link.from === criticalPath[at - 1];
});

/** @param {Link} link */
function reasonsOf(link) {
  return link.reasons.map(({ reason, buffer }) => (buffer ? `${buffer}: ${reason}` : reason));
}

/**
 * Three significant digits, in the largest unit that leaves a digit before the point.
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= step;
  return `${value.toFixed(unit === 0 ? 0 : Number(value < 99.95) + Number(value < 9.995))} ${units[unit]}`;
}

/** @param {number} nanoseconds */
function formatTime(nanoseconds) {
  return scaled(nanoseconds, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} bytes */
function formatSize(bytes) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/**
 * A moment, with as many digits as tell it from one that is `step` away.
 * @param {number} at
 * @param {number} step
 * @param {number} largest Chooses the unit, so that neighbours share theirs.
 */
function formatMoment(at, step, largest) {
  const unit = clamp(Math.floor(Math.log10(largest) / 3), 0, 3);
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(step) + 1e-9));
  return `${(at / 1000 ** unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {number} count */
function formatCount(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * The item with the most of something, or null if there are none.
 * @template T
 * @param {T[]} list
 * @param {(entry: T) => number} measure
 */
function greatest(list, measure) {
  return list.length ? list.reduce((best, entry) => (measure(entry) > measure(best) ? entry : best)) : null;
}

/**
 * At most so many characters. A number at the end is kept: it tells `solver.rs:12` from `solver.rs:40`.
 * @param {string} text
 * @param {number} most
 */
function shorten(text, most) {
  const characters = [...text];
  if (characters.length <= most) return text;
  const [number = ""] = text.match(/:?\d{1,6}$/) ?? [];
  const ending = number.length < most - 1 ? number : "";
  return `${characters.slice(0, most - 1 - ending.length).join("")}…${ending}`;
}

/**
 * @param {Item} item
 * @param {number} most The characters of its name.
 */
function titleOf(item, most = 60) {
  return item.number ? `${shorten(item.name, most)} #${item.number}` : shorten(item.name, most);
}

/**
 * An element. A string among its children becomes a text node, and nothing on the page is ever parsed as markup.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} colour
 * @param {string} className
 */
function swatch(colour, className = "swatch") {
  const made = element("i", className);
  made.style.background = `var(${colour})`;
  return made;
}

/**
 * A small bar that is filled from the left.
 * @param {string} colour
 * @param {number} share From 0 to 1.
 */
function shareBar(colour, share) {
  const filled = swatch(colour, "");
  filled.style.width = `${100 * share}%`;
  return element("span", "share", filled);
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...(Node | string)} children
 */
function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/**
 * Gives a button's ways to what cannot be one: Tab reaches it, and a click, Enter or Space acts.
 * @param {HTMLElement | SVGElement} target
 * @param {() => void} action
 */
function actAsButton(target, action) {
  target.tabIndex = 0;
  target.addEventListener("click", action);
  target.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  };
}

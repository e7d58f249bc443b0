// The task graph, in columns from left to right. Of a large one, only the neighbourhood of one command is drawn.

const [MOST_NODES, MOST_NEIGHBOURS, FURTHEST] = [40, 5, 3];

/** Sizes, in CSS pixels. A lane is the room that an edge takes in a column that it only passes through. */
const [NODE_WIDTH, NODE_HEIGHT, COLUMN_GAP, ROW_GAP, LANE, PADDING] = [124, 42, 70, 24, 2, 18];

/** The characters of a name that fit in a node. */
const NODE_LETTERS = 14;

/**
 * A command's place, or one on the way of a long edge.
 * @typedef {{item: ?Item, column: number, y: number, before: Stop[]}} Stop
 */

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const made = /** @type {SVGElement} */ (document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * The commands nearest to one, in the order of their submission.
 * @param {Item} centre
 */
function neighbourhood(centre) {
  if (commands.length <= MOST_NODES) return commands;
  // A map's loop also visits what is added during it, so this search is breadth first.
  const distances = new Map([[centre, 0]]);
  for (const [item, distance] of distances) {
    const before = item.before.slice(-MOST_NEIGHBOURS).map((link) => link.from);
    for (const other of before.concat(item.after.slice(0, MOST_NEIGHBOURS).map((link) => link.to))) {
      const fits = distance < FURTHEST && distances.size < MOST_NODES / 2;
      if (fits && !distances.has(other)) distances.set(other, distance + 1);
    }
  }
  return [...distances.keys()].sort((a, b) => a.number - b.number);
}

/**
 * The links among some commands, and those of them that a longer chain implies.
 * @param {Item[]} shown
 */
function linksAmong(shown) {
  /** @type {Map<Item, Set<Item>>} */
  const ancestors = new Map();
  /** @type {Set<Link>} */
  const implied = new Set();
  const links = shown.flatMap((item) => {
    const own = item.before.filter((link) => ancestors.has(link.from));
    const further = new Set(own.flatMap((link) => [...(ancestors.get(link.from) ?? [])]));
    own.filter((link) => further.has(link.from)).forEach((link) => implied.add(link));
    ancestors.set(item, new Set([...further, ...own.map((link) => link.from)]));
    return own;
  });
  return { links, implied };
}

/**
 * Puts each command one column after the last that it follows, as level with those as its neighbours allow.
 * @param {Item[]} shown
 * @param {Link[]} links
 */
function layOut(shown, links) {
  /** @type {Stop[][]} */
  const columns = [];
  /** @type {(item: ?Item, column: number, before: Stop[]) => Stop} */
  const add = (item, column, before) => {
    const stop = { item, column, y: 0, before };
    (columns[column] ??= []).push(stop);
    return stop;
  };
  /** @type {Map<Item, Stop>} */
  const stops = new Map();
  /** @type {Map<Link, Stop[]>} */
  const routes = new Map();
  for (const item of shown) {
    const own = links.filter((link) => link.to === item);
    const starts = own.map((link) => /** @type {Stop} */ (stops.get(link.from)));
    const end = add(item, Math.max(0, ...starts.map((start) => start.column + 1)), []);
    stops.set(item, end);
    own.forEach((link, index) => {
      const route = [starts[index]];
      for (let column = route[0].column + 1; column < end.column; column++)
        route.push(add(null, column, route.slice(-1)));
      end.before.push(route[route.length - 1]);
      routes.set(link, [...route, end]);
    });
  }
  /** @param {number[]} values */
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
  /** @param {Stop} stop */
  const reach = (stop) => ((stop.item ? NODE_HEIGHT : LANE) + ROW_GAP) / 2;
  for (const column of columns) {
    column.forEach((stop) => (stop.y = mean(stop.before.map((before) => before.y))));
    column.sort((a, b) => a.y - b.y);
    const wanted = mean(column.map((stop) => stop.y));
    column
      .slice(1)
      .forEach((stop, above) => (stop.y = Math.max(stop.y, column[above].y + reach(column[above]) + reach(stop))));
    const pushed = mean(column.map((stop) => stop.y)) - wanted;
    column.forEach((stop) => (stop.y -= pushed));
  }
  const all = columns.flat();
  const top = all.reduce((top, stop) => Math.min(top, stop.y - reach(stop)), Infinity);
  all.forEach((stop) => (stop.y -= top));
  const height = all.reduce((bottom, stop) => Math.max(bottom, stop.y + reach(stop)), 0) + 6;
  return { stops, routes, height, width: leftOf(columns.length) - COLUMN_GAP + PADDING };
}

/** @param {number} column */
function leftOf(column) {
  return PADDING + column * (NODE_WIDTH + COLUMN_GAP);
}

/** @typedef {{x: number, y: number, width: number}} Spot The middle of a label's baseline. */

/**
 * A label on the first bend of an edge, where it covers no other. If there is no such place, it has only its tooltip.
 * @param {string} text
 * @param {Stop[]} route
 * @param {Spot[]} taken
 */
function drawLabel(text, [first, second], taken) {
  const [middle, width] = [leftOf(second.column) - COLUMN_GAP / 2 - 2, 6 * text.length];
  const slack = Math.max(0, (COLUMN_GAP - width) / 2 - 6);
  const spots = [0, -1, 1].map((side) => {
    const share = 0.5 + (side * slack * 1.5) / COLUMN_GAP;
    return {
      x: middle + side * slack,
      y: first.y + (second.y - first.y) * share + (first.y === second.y ? -5 : 3),
      width,
    };
  });
  /** @param {Spot} spot */
  const isFree = ({ x, y }) =>
    taken.every((other) => Math.abs(other.y - y) > 12 || 2 * Math.abs(other.x - x) > other.width + width);
  const spot = spots.find(isFree);
  if (!spot) return "";
  taken.push(spot);
  return shape("text", { class: "small", x: spot.x, y: spot.y }, text);
}

/**
 * @param {Link} link
 * @param {Stop[]} route
 * @param {Spot[]} taken
 * @param {SVGElement} labels They lie above all lines.
 */
function drawEdge(link, route, taken, labels) {
  const steps = route.slice(1).map((stop, before) => {
    const [x, middle] = [leftOf(stop.column), leftOf(stop.column) - COLUMN_GAP / 2];
    return `C${middle},${route[before].y} ${middle},${stop.y} ${x - 6},${stop.y}${stop.item ? "" : `H${x + NODE_WIDTH}`}`;
  });
  const [first, last] = [route[0], route[route.length - 1]];
  const [{ reason, buffer }, more] = [link.reasons[0], link.reasons.length > 1 ? " +" : ""];
  const line = reason === "read after write" ? "" : buffer ? "dashed" : "dotted";
  labels.append(drawLabel(shorten(buffer || reason, 11) + more, route, taken));
  return shape(
    "g",
    { class: `edge ${line} ${link.critical ? "critical" : ""}` },
    shape("title", {}, reasonsOf(link).join("\n")),
    shape("path", { class: "path", d: `M${leftOf(first.column) + NODE_WIDTH},${first.y}${steps.join("")}` }),
    shape("path", { class: "tip", d: `M${leftOf(last.column)},${last.y}l-8,-4v8z` }),
  );
}

/**
 * @param {Item} item
 * @param {Stop} stop
 * @param {Map<Item, Stop>} stops
 */
function drawNode(item, stop, stops) {
  const place = `translate(${leftOf(stop.column)},${stop.y - NODE_HEIGHT / 2})`;
  const node = shape(
    "g",
    { class: "node", transform: place, role: "button", "aria-label": titleOf(item) },
    shape("rect", { class: "box", width: NODE_WIDTH, height: NODE_HEIGHT, rx: 7 }),
    shape("rect", { x: 6, y: 7, width: 4, height: NODE_HEIGHT - 14, rx: 2, style: `fill: var(${item.colour})` }),
    shape("text", { class: "name", x: 16, y: 18 }, shorten(item.name, NODE_LETTERS)),
    shape("text", { class: "small", x: 16, y: 33 }, `#${item.number} · ${item.trouble || formatTime(item.duration)}`),
  );
  // Dots stand for neighbours that are not drawn.
  if (item.before.some((link) => !stops.has(link.from)))
    node.append(shape("text", { class: "small", x: -14, y: 11 }, "…"));
  if (item.after.some((link) => !stops.has(link.to)))
    node.append(shape("text", { class: "small", x: NODE_WIDTH + 4, y: 11 }, "…"));
  actAsButton(node, () => goTo(item));
  node.onpointermove = (event) => showTooltip(item, event);
  node.onpointerleave = (event) => showTooltip(null, event);
  return node;
}

class Graph {
  constructor() {
    this.box = byId("graph");
    /** @type {Item | undefined} */
    this.centre = criticalPath[0] ?? commands[0];
    /** @type {Map<Item, SVGElement>} */
    this.nodes = new Map();
    byId("implied").onchange = () => {
      this.draw();
      this.select(timeline.selected);
    };
    this.draw();
  }

  /** @param {?Item} selected */
  select(selected) {
    if (selected?.command && commands.length > MOST_NODES) {
      const hadFocus = this.box.contains(document.activeElement);
      this.centre = selected;
      this.draw();
      if (hadFocus) this.nodes.get(selected)?.focus({ preventScroll: true });
    }
    this.nodes.forEach((node, item) => node.classList.toggle("selected", item === selected));
    const [node, box] = [
      selected && this.nodes.get(selected)?.getBoundingClientRect(),
      this.box.getBoundingClientRect(),
    ];
    if (node)
      this.box.scrollBy(node.x - box.x + (node.width - box.width) / 2, node.y - box.y + (node.height - box.height) / 2);
  }

  draw() {
    if (!this.centre) return byId("graph-caption").replaceChildren("No command was submitted.");
    const shown = neighbourhood(this.centre);
    const { links, implied } = linksAmong(shown);
    const drawn = links.filter((link) => inputById("implied").checked || !implied.has(link));
    const { stops, routes, width, height } = layOut(shown, drawn);
    this.nodes = new Map([...stops].map(([item, stop]) => [item, drawNode(item, stop, stops)]));
    const [labels, taken] = [shape("g", { class: "labels" }), /** @type {Spot[]} */ ([])];
    const edges = [...routes].map(([link, route]) => drawEdge(link, route, taken, labels));
    // It shrinks a little to fit, and scrolls rather than become unreadable.
    const style = `width: 100%; min-width: ${width * 0.8}px; max-width: ${width}px`;
    this.box.replaceChildren(
      shape("svg", { viewBox: `0 0 ${width} ${height}`, style }, ...edges, labels, ...this.nodes.values()),
    );
    byId("tooltip").hidden = true;

    const part = `${shown.length} of ${formatCount(commands.length)} commands, around ${titleOf(this.centre)}.`;
    const hidden = links.length - drawn.length;
    const notes = [
      shown.length < commands.length ? part : "",
      hidden ? `${hidden} implied ${hidden > 1 ? "edges" : "edge"} hidden.` : "",
    ];
    byId("graph-caption").replaceChildren(notes.join(" ").trim());
  }
}

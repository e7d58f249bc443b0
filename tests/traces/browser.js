// Runs in the page after its own script. It says what a reader would see there, and the tests in Rust judge that.
// The functions from `explore` on are whole visits, which use the page through its events.

/** @param {string} selector */
const all = (selector) => [...document.querySelectorAll(selector)];

/** @param {string} selector */
const textsOf = (selector) => all(selector).map((found) => found.textContent ?? "");

/** @param {string} selector */
const textOf = (selector) => textsOf(selector).join("\n");

/** @param {Element} target */
const click = (target) => target.dispatchEvent(new MouseEvent("click"));

/** @param {string} key */
const press = (key) => timeline.canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));

/** @param {Item} item */
function middleOf(item) {
  const box = timeline.canvas.getBoundingClientRect();
  const x = GUTTER + ((item.start + item.end) / 2 - timeline.start) / timeline.perPixel;
  return { clientX: Math.round(box.left + x), clientY: box.top + item.top + item.height / 4 };
}

/**
 * @param {string} type
 * @param {{clientX: number, clientY: number}} at
 */
function point(type, at) {
  timeline.canvas.dispatchEvent(new PointerEvent(`pointer${type}`, { ...at, pointerId: 1 }));
}

/** @param {Item} item */
function pixelOf(item) {
  timeline.draw();
  const [{ clientX, clientY }, box] = [middleOf(item), timeline.canvas.getBoundingClientRect()];
  return [
    ...(timeline.canvas.getContext("2d")?.getImageData(clientX - box.left, clientY - box.top - 3, 1, 1).data ?? []),
  ];
}

function picture() {
  timeline.draw();
  return timeline.canvas.toDataURL();
}

/** @param {string} text */
function type(text) {
  inputById("find").value = text;
  byId("find").dispatchEvent(new Event("input"));
}

/** What has the focus, in words. */
function focused() {
  const target = /** @type {HTMLElement} */ (document.activeElement);
  return target.id || target.ariaLabel || target.innerText;
}

/** The texts that lie beyond a side of the window or of their card, or that their own box cuts short. */
function cutOff() {
  /** @param {Element} part */
  const isCut = (part) => {
    const [box, card] = [part, part.closest(".card") ?? document.body].map((one) => one.getBoundingClientRect());
    const isOutside = box.left < card.left || box.right > Math.min(card.right, innerWidth);
    return box.width > 0 && (isOutside || part.scrollWidth > part.clientWidth + 1);
  };
  const parts = all("#tables td, #details td, #steps button, .bar > *, .legend > *, #facts > *, #warnings li");
  return parts.filter(isCut).map((part) => part.textContent);
}

/** Whether the selected item is whole on the timeline, and its row within the window. */
function selectedIsInView() {
  const item = timeline.selected;
  if (!item) return false;
  const { clientY } = middleOf(item);
  return timeline.start <= item.start && item.end <= timeline.end && 0 < clientY && clientY < innerHeight;
}

function explore() {
  const [add, whole] = [commands[3], picture()];
  const edgeCounts = [all("#graph .edge").length];
  byId("implied").click();
  edgeCounts.push(all("#graph .edge").length);

  click(all("#graph .node")[3]);
  timeline.canvas.dispatchEvent(new MouseEvent("dblclick"));
  const withArrows = picture();
  byId("arrows").click();
  const arrowsAreDrawn = picture() !== withArrows;
  press("Escape");
  const painted = pixelOf(add);
  type("sow");
  const findDims = pixelOf(add)[3] < 255;
  type("");
  byId("arrows").click();

  // Within the bar there is room to pan, however much of the trace a busy machine made it take.
  timeline.centreOn(add, add.duration / 2);
  const before = middleOf(add);
  point("down", before);
  point("move", { ...before, clientX: before.clientX + 40 });
  point("up", { ...before, clientX: before.clientX + 40 });
  const at = middleOf(add);
  const pans = Math.abs(at.clientX - before.clientX - 40) <= 1 && textOf("#details").includes("Reading this trace");

  const length = timeline.length;
  timeline.canvas.dispatchEvent(new WheelEvent("wheel", { ...at, deltaY: -100, ctrlKey: true }));
  const zoomsAtPointer = timeline.length < length && Math.abs(middleOf(add).clientX - at.clientX) <= 1;

  ["move", "down", "up"].forEach((type) => point(type, at));
  const [tooltip, details] = [textOf("#tooltip"), textOf("#details")];
  press("n");
  const afterKey = textOf("#details");
  point("leave", at);
  press("Escape");
  byId("zoom-fit").click();
  const colour = getComputedStyle(document.body).getPropertyValue(add.colour);
  return {
    ...{ edgeCounts, arrowsAreDrawn, findDims, pans, zoomsAtPointer, tooltip, details, afterKey },
    barIsPainted: `#${painted.map((channel) => channel.toString(16).padStart(2, "0")).join("")}` === `${colour}ff`,
    fitsAgain: picture() === whole,
    headline: textOf("#headline"),
    summary: textOf("#tables"),
    nodes: textsOf("#graph .name"),
    edges: textOf("#graph title"),
  };
}

function crowd() {
  let marks = 0;
  const painter = new Painter(timeline.canvas, timeline.height, timeline.start, timeline.end);
  timeline.rows.forEach((row) => painter.walk(row, (_, count) => (marks += count)));
  if (marks !== items.length) throw new Error(`${marks} of ${items.length} items are drawn`);
  goTo(commands[commands.length - 1]);
  press("p");
  timeline.draw();
  point("move", middleOf(commands[commands.length - 2]));
  const [headline, caption, tooltip] = ["#headline", "#graph-caption", "#tooltip"].map(textOf);
  return { headline, caption, tooltip, elements: all("*").length };
}

/** The phases of `add`, with times as a driver gives them: it is handed over while those that it follows still run. */
function handedEarly() {
  const [sow, double, square, add] = commands;
  // `sow` stands for unrelated work that then has the device.
  [double.end, square.end, sow.end] = [300, 400, 450];
  Object.defineProperty(add, "stamps", { value: [0, 10, 500, 700, 705] });
  Object.assign(add, { start: 500, end: 700, related: [] });
  return phasesOf(add).map(({ stamp, words, length }) => [stamp, words, length]);
}

function names() {
  let overflows = false;
  const shown = all("#graph .node").map((node) => {
    click(node);
    node.dispatchEvent(new PointerEvent("pointermove"));
    timeline.draw();
    overflows ||= document.documentElement.scrollWidth > innerWidth;
    return [textOf("#details h2"), textOf("#details .failure")];
  });
  regions.forEach(goTo);
  const [headings, failures] = [0, 1].map((part) => shown.map((parts) => parts[part]));
  const [scripts, images] = [document.scripts.length, document.images.length];
  return { headings, failures, overflows, scripts, images, title: document.title, summary: textOf("#tables") };
}

function empty() {
  ["n", "+", "ArrowLeft", "0"].forEach(press);
  point("move", { clientX: 300, clientY: 200 });
  timeline.draw();
  return document.body.innerText;
}

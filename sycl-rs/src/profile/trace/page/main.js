// Fills in the header, and keeps the views agreed on what is selected.

const timeline = new Timeline();
const graph = new Graph();
const pathList = new PathList();

/** @param {?Item} item */
function select(item) {
  timeline.selected = item;
  timeline.redraw();
  graph.select(item);
  pathList.select(item);
  showDetails(item);
}

/**
 * Selects an item from outside the timeline, which may have to move to show it.
 * @param {Item} item
 */
function goTo(item) {
  select(item);
  timeline.reveal(item);
}

/**
 * Follows a link from a part of the page that may be far from the timeline, and takes the reader and the focus there.
 * @param {Item} item
 */
function openOnTimeline(item) {
  goTo(item);
  byId("plot").scrollIntoView({ block: "nearest" });
  timeline.canvas.focus({ preventScroll: true });
}

/**
 * A warning about one command begins with its number, and is a link to it.
 * @param {string} warning
 */
function warningLine(warning) {
  const [, number] = warning.match(/^#(\d+) /) ?? [];
  return element(
    "li",
    "",
    number ? button("link", () => openOnTimeline(commands[Number(number) - 1]), warning) : warning,
  );
}

function showHeader() {
  document.title = `${data.program} · sycl-rs trace`;
  byId("program").append(data.program);
  byId("headline").append(data.summary.headline);
  byId("warnings").append(...data.summary.warnings.map(warningLine));
  for (const trouble of ["failed", "unfinished"])
    byId(trouble).hidden = commands.every((item) => item.trouble !== trouble);
  /** @param {Item[]} list */
  const total = (list) => list.reduce((sum, item) => sum + item.duration, 0);
  const [work, critical] = [total(commands), total(criticalPath)];
  const moved = transfers.reduce((sum, item) => sum + (item.name === "set to zeros" ? 0 : item.bytes), 0);
  const facts = [
    ["Work", formatTime(work), "The running times of all commands, added up."],
    ["Critical path", formatTime(critical), "The longest chain of commands that had to run one after another."],
    [
      "Parallelism",
      critical ? `${(work / critical).toFixed(2)}×` : "-",
      "The most that overlapping commands could gain.",
    ],
    ["Transferred", formatSize(moved), "What was uploaded and downloaded because a command needed it."],
  ];
  for (const [label, value, title] of facts) {
    byId("facts").append(
      Object.assign(element("div", "", element("dt", "", label), element("dd", "", value)), { title }),
    );
  }
}

showHeader();
showSummary();
showRooflines();
showDetails(null);
listenToFind();
timeline.draw();

// Fills in the header and the summary, and keeps the views agreed on what is selected.

const timeline = new Timeline();
const graph = new Graph();

/** @param {?Item} item */
function select(item) {
  timeline.selected = item;
  timeline.redraw();
  graph.select(item);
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

function showHeader() {
  document.title = `${data.program} · sycl-rs trace`;
  byId("program").append(data.program);
  byId("headline").append(data.summary.headline);
  byId("warnings").append(...data.summary.warnings.map((warning) => element("li", "", warning)));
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

/** @param {Table} table */
function summaryTable({ headings, numeric, rows }) {
  /** @type {(tag: string, cells: string[]) => HTMLElement[]} */
  const cellsOf = (tag, cells) => cells.map((cell, column) => element(tag, numeric[column] ? "number" : "", cell));
  const largest = Math.max(1, ...rows.map((row) => row.total));
  const body = rows.map((row) => {
    const [cells, kind] = [cellsOf("td", row.cells), headings[0] === "region" ? "region" : row.cells[1]];
    const colour = row.name ? colourOf(row.name, kind) : "--plain";
    cells.forEach((cell) => (cell.title = cell.textContent ?? ""));
    cells[0].prepend(swatch(colour));
    const share = swatch(colour, "");
    share.style.width = `${(100 * row.total) / largest}%`;
    cells[headings.indexOf("total")].append(element("span", "share", share));
    const line = element("tr", row.name ? "named" : "", ...cells);
    /** @param {Item} item */
    const belongs = (item) =>
      item.name === row.name && item.kind === kind && (kind === "region" || item.place === row.cells[2]);
    line.onclick = () => {
      const [longest] = items.filter(belongs).sort((a, b) => b.duration - a.duration);
      if (!longest) return;
      goTo(longest);
      timeline.canvas.scrollIntoView({ block: "nearest" });
    };
    return line;
  });
  return element("table", "", element("tr", "", ...cellsOf("th", headings)), ...body);
}

function showSummary() {
  const { tally, tables, steps } = data.summary;
  byId("tally").append(tally);
  byId("tables").append(...tables.map(summaryTable));
  if (steps !== null) byId("steps").append(element("b", "", "Critical path "), steps);
}

/** Typing dims all that does not match, and Enter goes to the next that does. */
function listenToFind() {
  const find = inputById("find");
  let wanted = "";
  /** @param {Item} item */
  const matches = (item) => item.name.toLowerCase().includes(wanted) || item.trouble === wanted;
  find.oninput = () => {
    wanted = find.value.trim().toLowerCase();
    timeline.highlight(wanted ? matches : null);
  };
  find.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    const current = timeline.selected ? items.indexOf(timeline.selected) : -1;
    const next = items.find((item, at) => at > current && matches(item)) ?? items.find(matches);
    if (next) goTo(next);
  };
}

showHeader();
showSummary();
showGuide();
listenToFind();
timeline.draw();

// The summary's tables. Each row is a link to the longest item that it counts.

/** These columns are shown with the name, which leaves the width to the numbers. */
const WITH_THE_NAME = ["kind", "device"];

/** @param {Table} table */
function summaryTable({ headings, numeric, rows }) {
  const columns = [...headings.keys()].filter((column) => !WITH_THE_NAME.includes(headings[column]));
  /** @type {(tag: string, words: string[]) => HTMLElement[]} */
  const cellsOf = (tag, words) =>
    columns.map((column) => {
      const cell = element(tag, numeric[column] ? "number" : "", words[column]);
      cell.dataset.heading = headings[column];
      return cell;
    });
  const largest = Math.max(1, ...rows.map((row) => row.total));
  const body = rows.map((row) => {
    const [kind = "region", device] = WITH_THE_NAME.map((heading) => row.cells[headings.indexOf(heading)]);
    const colour = row.name ? colourOf(row.name, kind) : "--plain";
    const cells = cellsOf("td", row.cells);
    cells[0].prepend(swatch(colour));
    if (device) cells[0].append(" ", element("small", "", `${kind} on ${device}`));
    cells.find((cell) => cell.dataset.heading === "total")?.append(shareBar(colour, row.total / largest));
    const line = element("tr", row.name ? "named" : "", ...cells);
    /** @param {Item} item */
    const belongs = (item) => item.name === row.name && item.kind === kind && (!device || item.place === device);
    const openLongest = () => {
      const longest = greatest(items.filter(belongs), (item) => item.duration);
      if (longest) openOnTimeline(longest);
    };
    if (row.name) actAsButton(line, openLongest);
    return line;
  });
  return element("table", "", element("tr", "", ...cellsOf("th", headings)), ...body);
}

function showSummary() {
  byId("tally").append(data.summary.tally);
  byId("tables").append(...data.summary.tables.map(summaryTable));
}

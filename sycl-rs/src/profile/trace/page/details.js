// The panel that tells all about the selected item, and the tooltip that tells a little.

/** The most commands that one list in the panel links to. */
const MOST_LINKS = 8;

const STAMPS = ["submit", "handed", "start", "end", "complete"];

/** @param {Fact[]} facts */
function factTable(facts) {
  return element(
    "table",
    "facts",
    ...facts.map((fact) => element("tr", "", ...fact.map((cell) => element("td", "", cell)))),
  );
}

/**
 * A heading and its contents, or nothing if it has none.
 * @param {string} title
 * @param {HTMLElement[]} contents
 */
function section(title, contents) {
  return contents.length ? [element("h3", "", title), ...contents] : [];
}

/**
 * Buttons that go to other items.
 * @template T
 * @param {T[]} list
 * @param {(entry: T) => [Item, string[]]} describe
 */
function jumps(list, describe) {
  const buttons = list.slice(0, MOST_LINKS).map((entry) => {
    const [item, notes] = describe(entry);
    const lines = notes.map((note) => element("small", "", note));
    return button("jump", () => goTo(item), swatch(item.colour), titleOf(item), ...lines);
  });
  const left = list.length - buttons.length;
  return left ? [...buttons, element("p", "hint", `and ${formatCount(left)} more`)] : buttons;
}

/**
 * The five stamps to the nanosecond, and the phases between them, also drawn to scale.
 * @param {Item} item
 */
function lifeOf(item) {
  const stamps = item.stamps;
  if (stamps.length === 0) return [];
  const [bar, table] = [element("div", "phases"), element("table", "")];
  const phases = phasesOf(item);
  stamps.forEach((at, index) => {
    const moment = formatMoment(at, 1, stamps[stamps.length - 1]);
    table.append(element("tr", "stamp", element("td", "", STAMPS[index]), element("td", "number", moment)));
    for (const { words, colour, length } of phases.filter((phase) => phase.stamp === index)) {
      const phase = element("td", "", swatch(colour), words);
      table.append(element("tr", "phase", phase, element("td", "number", formatTime(length))));
      bar.appendChild(swatch(colour, "")).style.flexGrow = String(length);
    }
  });
  return item.trouble ? [table] : [bar, table];
}

/**
 * Where a command's times came from, and how far to trust them.
 * @param {CommandRow} command
 */
function accuracyOf(command) {
  const [, , , , , , , , source, , , , , uncertainty, shift, shortened] = command;
  if (uncertainty === undefined) return [];
  const repairs = [
    shift ? `moved ${formatTime(Math.abs(shift))} ${shift > 0 ? "later" : "earlier"}` : "",
    shortened ? `shortened by ${formatTime(shortened)}` : "",
  ].filter(Boolean);
  return [
    factTable([
      ["Timed by", texts[source]],
      ["Uncertainty", uncertainty ? `± ${formatTime(uncertainty)}` : "none"],
      ["Repair", repairs.length ? `${repairs.join(" and ")}, to keep the order` : "none"],
    ]),
  ];
}

/** @param {Item} item */
function factsOf(item) {
  /** @type {Fact[]} */
  const facts = item.trouble ? [] : [["Took", formatTime(item.duration)]];
  if (item.bytes) facts.push(["Data", formatSize(item.bytes)]);
  if (item.bytes && item.duration) {
    facts.push([
      "Bandwidth",
      scaled((item.bytes * 1e9) / item.duration, 1000, ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"]),
    ]);
  }
  if (!item.command) {
    facts.push(["Start", formatMoment(item.start, 1, item.end)], ["End", formatMoment(item.end, 1, item.end)]);
    return facts.concat(item.facts);
  }
  const [, , , queue] = item.command;
  facts.push(...item.uses);
  if (queue) facts.push(["Queue", String(queue)]);
  return facts;
}

/**
 * Why a command has no times.
 * @param {Item} item
 */
function reasonForTrouble(item) {
  if (item.trouble === "failed") return item.failure;
  if (item.trouble === "unfinished") return "it was not complete when the trace ended";
  if (item.kind !== "host accessor") return "it was being submitted as the trace began";
  const isFailedWriter = (/** @type {Link} */ { from, reasons }) =>
    from.trouble === "failed" && reasons.some(({ reason }) => reason === "read after write");
  const writer = item.before.filter(isFailedWriter).at(-1)?.from;
  return writer
    ? `the host was refused the data, because its writer, ${titleOf(writer)}, failed`
    : "the host was refused the data, or asked for it just as the trace began";
}

/**
 * Where a command is on the critical path, and buttons to walk on.
 * @param {Item} item
 */
function stepOf(item) {
  if (!item.step) return [];
  /** @type {(id: string, text: string, by: number) => HTMLElement} */
  const walker = (id, text, by) => {
    // It is not `disabled` at an end of the path, as it would then lose the focus.
    const ariaDisabled = String(!criticalPath[item.step - 1 + by]);
    return Object.assign(
      button("", () => walkPath(by), text),
      { id, ariaDisabled },
    );
  };
  return [
    element("p", "badge", `Step ${formatCount(item.step)} of ${formatCount(criticalPath.length)} on the critical path`),
    element("div", "buttons", walker("previous-step", "Previous step", -1), walker("next-step", "Next step", 1)),
  ];
}

/** @param {?Item} item */
function showDetails(item) {
  const panel = byId("details");
  const focused = panel.contains(document.activeElement) ? document.activeElement : null;
  panel.replaceChildren(...(item ? detailsOf(item) : guide()));
  // The button that had the focus is gone. Its like takes it, or else the panel, so that Tab goes on from here.
  if (focused) (document.getElementById(focused.id) ?? panel).focus({ preventScroll: true });
}

/** @param {Item} item */
function detailsOf(item) {
  const notes = [element("p", "hint", `${item.kind}${item.number ? ` #${item.number}` : ""} on ${item.place}`)];
  if (item.trouble) notes.push(element("p", "failure", `${item.trouble}: ${reasonForTrouble(item)}`));
  const waits = jumps(waitsOf(item), ({ cause, length, why }) => [cause, [`${formatTime(length)}: ${why}`]]);
  const related = jumps(item.related, (other) => [other, other.facts.map(([, buffer]) => buffer)]);
  return [
    element("h2", "", swatch(item.colour), item.name),
    ...notes,
    ...stepOf(item),
    element("p", "", factTable(factsOf(item))),
    ...section("Waited for", waits),
    ...section("Its life", lifeOf(item)),
    ...section("Accuracy", item.command ? accuracyOf(item.command) : []),
    ...section(item.command ? "Data moved for it" : "Moved for", related),
    ...section(
      "Follows",
      jumps(item.before.slice().reverse(), (link) => [link.from, reasonsOf(link)]),
    ),
    ...section(
      "Is followed by",
      jumps(item.after, (link) => [link.to, reasonsOf(link)]),
    ),
  ];
}

function guide() {
  const slowest = commands.filter((item) => !item.trouble).sort((a, b) => b.duration - a.duration);
  /** @param {string} text */
  const words = (text) => [element("p", "", text)];
  return [
    element("h2", "", "Reading this trace"),
    ...words("Click a bar or a node to see its times, and what it had to wait for."),
    ...section(
      "Timeline",
      words(
        "Each bar is a command while it ran, and all devices share one clock. Bars above one another ran at the " +
          "same time. In a gap the device was idle: the program was busy, or a kernel was being built.",
      ),
    ),
    ...section(
      "Task graph",
      words(
        "A command follows another if they use the same data and either writes it. Commands with no path between " +
          "them are free to overlap.",
      ),
    ),
    ...section(
      "Critical path",
      words("The chain of commands whose running times add up to most. No number of devices could finish sooner."),
    ),
    ...section(
      "Longest commands",
      jumps(slowest.slice(0, 3), (item) => [item, [formatTime(item.duration)]]),
    ),
  ];
}

/**
 * @param {?Item} item
 * @param {MouseEvent} event
 */
function showTooltip(item, event) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !item;
  if (!item) return;
  const waited = item.command && !item.trouble ? `, after waiting ${formatTime(item.start - item.stamps[0])}` : "";
  const wait = longestWaitOf(item);
  tooltip.replaceChildren(
    element("b", "", swatch(item.colour), titleOf(item)),
    element("p", "", item.trouble || formatTime(item.duration) + waited),
    wait ? element("p", "", `${formatTime(wait.length)} of that for ${titleOf(wait.cause)}`) : "",
    element("p", "hint", `${item.kind} on ${item.place}`),
  );
  // It is measured at the left, where the window's edge cannot squeeze it.
  tooltip.style.left = "0";
  tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
  tooltip.style.top = `${Math.min(event.clientY + 18, innerHeight - tooltip.offsetHeight - 8)}px`;
}

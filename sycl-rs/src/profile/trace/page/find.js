// The search box. Typing dims all that does not match and counts the rest, and Enter goes from one to the next.

/**
 * The texts by which an item can be found.
 * @param {Item} item
 */
function wordsOf(item) {
  const uses = item.kind === "transfer" ? item.facts : item.uses;
  return [item.name, item.trouble, item.failure, ...uses.map(([, buffer]) => buffer)];
}

/**
 * `#232` finds the command with that number. Anything else is looked for as text, in any letter case.
 * @param {string} query
 */
function itemsMatching(query) {
  const numbered = /^#\d+$/.test(query) && commands[Number(query.slice(1)) - 1];
  if (numbered) return [numbered];
  const wanted = query.toLowerCase();
  return items.filter((item) => wordsOf(item).some((text) => text.toLowerCase().includes(wanted)));
}

function listenToFind() {
  const [box, count] = [inputById("find"), byId("found")];
  /** @type {Item[]} */
  let matches = [];
  box.oninput = () => {
    const query = box.value.trim();
    matches = query ? itemsMatching(query) : [];
    const found = new Set(matches);
    timeline.highlight(query ? (item) => found.has(item) : null);
    const words = ["no match", "1 match"][matches.length] ?? `${formatCount(matches.length)} matches`;
    count.replaceChildren(query && words);
  };
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || matches.length === 0) return;
    const current = matches.findIndex((item) => item === timeline.selected);
    const next = event.shiftKey ? (current > 0 ? current : matches.length) - 1 : (current + 1) % matches.length;
    goTo(matches[next]);
    count.replaceChildren(`${formatCount(next + 1)} of ${formatCount(matches.length)}`);
  };
}

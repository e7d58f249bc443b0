// Divides a command's life into phases, and finds what it waited for.
//
// The stamps alone do not say. A command may be handed to its driver long before those that it follows have ended,
// and then waits there for them, not for the device. So the time from submit to start is given out in turn: to the
// last to end of the commands that it follows, to its last transfer, and to the last other work on its device.

/** The kinds of command that keep a device from starting another. */
const DEVICE_WORK = ["kernel", "copy", "fill"];

/**
 * A stretch of time for which a command was held up by another item. It ends when that does.
 * @typedef {{cause: Item, why: string, start: number, length: number}} Wait
 */
/**
 * A stretch of a command's life, which comes after the stamp with this index.
 * @typedef {{stamp: number, words: string, colour: string, length: number}} Phase
 */

/**
 * In the order of time. They do not overlap, and may leave gaps.
 * @param {Item} item
 */
function waitsOf(item) {
  /** @type {Wait[]} */
  const waits = [];
  if (!item.command || item.trouble) return waits;
  const [submit, handed] = item.stamps;
  let explained = submit;
  /** @type {(candidates: Item[], why: string) => void} */
  const blameLast = (candidates, why) => {
    const ended = candidates.filter((other) => !other.trouble && explained < other.end && other.end <= item.start);
    const cause = greatest(ended, (other) => other.end);
    if (!cause) return;
    waits.push({ cause, why, start: explained, length: cause.end - explained });
    explained = cause.end;
  };
  const followed = item.before.map((link) => link.from);
  blameLast(followed, followed.length > 1 ? "it ended last of those that this follows" : "it had to end first");
  blameLast(item.related, "it moved the data that this needs");
  explained = Math.max(explained, handed);
  if (DEVICE_WORK.includes(item.kind)) {
    const rivals = commands.filter((other) => other !== item && other.place === item.place);
    const working = rivals.filter((other) => DEVICE_WORK.includes(other.kind));
    blameLast(working, "it was the last to use the device before this");
  }
  return waits;
}

/** @param {Item} item */
function longestWaitOf(item) {
  return greatest(waitsOf(item), (wait) => wait.length);
}

/**
 * Their lengths add up to the time from submit to complete.
 * @param {Item} item
 * @returns {Phase[]}
 */
function phasesOf(item) {
  if (!item.command || item.trouble) return [];
  const stamps = item.stamps;
  const waits = waitsOf(item);
  /**
   * The waits between a stamp and the next, and then the rest of that time.
   * @type {(stamp: number, words: string, colour: string) => Phase[]}
   */
  const after = (stamp, words, colour) => {
    const [from, until] = stamps.slice(stamp);
    const overlaps = waits.map(({ cause, start }) => ({
      stamp,
      words: `waits for ${titleOf(cause)}`,
      colour: cause.colour,
      length: Math.min(cause.end, until) - Math.max(start, from),
    }));
    const named = overlaps.filter((phase) => phase.length > 0);
    const length = named.reduce((rest, phase) => rest - phase.length, until - from);
    return length || !named.length ? [...named, { stamp, words, colour, length }] : named;
  };
  return [
    ...after(0, "waits in the graph", "--plain"),
    ...after(1, "waits for its device", "--transfer"),
    ...after(2, "runs", item.colour),
    ...after(3, "waits to be seen done", "--rule"),
  ];
}

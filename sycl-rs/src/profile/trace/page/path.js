// The critical path: a list of its steps, and the walk from one to the next.

/** The steps that are listed at once. A path can have hundreds of thousands. */
const STEPS_LISTED = 50;

/** The characters of a name that fit in a step. */
const STEP_LETTERS = 18;

/**
 * Selects the next step, or the previous. From a command off the path, that is the nearest in order of submission.
 * @param {number} by 1 or -1.
 */
function walkPath(by) {
  const from = timeline.selected?.number || (by > 0 ? 0 : Infinity);
  const beyond = criticalPath.filter((item) => Math.sign(item.number - from) === by);
  const next = beyond.at(by > 0 ? 0 : -1);
  if (next) goTo(next);
}

class PathList {
  constructor() {
    /** The index of the first step that is listed. */
    this.first = 0;
    /** @type {?Item} */
    this.selected = null;
    const longest = greatest(criticalPath, (item) => item.duration);
    this.longestTime = Math.max(1, longest?.duration ?? 0);
    byId("path").hidden = !longest;
    if (!longest) return;
    const words = `${titleOf(longest)}, ${formatTime(longest.duration)}`;
    const link = button("link", () => openOnTimeline(longest), words);
    byId("longest-step").append("Longest step: ", link);
    byId("path-pages").hidden = criticalPath.length <= STEPS_LISTED;
    byId("earlier-steps").onclick = () => this.listAround(this.first - STEPS_LISTED);
    byId("later-steps").onclick = () => this.listAround(this.first + STEPS_LISTED);
    this.listAround(0);
  }

  /** @param {?Item} item */
  select(item) {
    this.selected = item;
    this.listAround(item?.step ? item.step - 1 : this.first);
  }

  /**
   * Lists the stretch of the path that has this index.
   * @param {number} index
   */
  listAround(index) {
    if (!criticalPath[index]) return;
    this.first = index - (index % STEPS_LISTED);
    const listed = criticalPath.slice(this.first, this.first + STEPS_LISTED);
    const end = this.first + listed.length;
    const [from, to, of] = [this.first + 1, end, criticalPath.length].map(formatCount);
    byId("path-caption").replaceChildren(listed.length < criticalPath.length ? `Steps ${from} to ${to} of ${of}` : "");
    byId("earlier-steps").ariaDisabled = String(this.first === 0);
    byId("later-steps").ariaDisabled = String(end === criticalPath.length);
    byId("steps").replaceChildren(...listed.map((item) => element("li", "", this.linkTo(item))));
  }

  /** @param {Item} item */
  linkTo(item) {
    const link = button(
      "",
      () => openOnTimeline(item),
      element("span", "hint", formatCount(item.step)),
      swatch(item.colour),
      element("span", "title", titleOf(item, STEP_LETTERS)),
      item.trouble || formatTime(item.duration),
      shareBar(item.colour, item.duration / this.longestTime),
    );
    return Object.assign(link, { title: titleOf(item), ariaCurrent: String(item === this.selected) });
  }
}

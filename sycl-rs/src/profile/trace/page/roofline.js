// The roofline of each device that ran counted kernels: a chart with logarithmic axes, and what bounds each kernel.

/**
 * What roofline.rs writes. A device that could not be measured has no peaks.
 * @typedef {{heading: string, bytesPerSecond: ?number, operationsPerSecond: ?number, kernels: Counted[]}} Roofline
 */
/** @typedef {{name: string, sentence: string, bytes: number, operations: number, seconds: number}} Counted */

const CHART = { height: 320, left: 84, right: 22, top: 16, bottom: 44, point: 9 };
/** The least room for each label of an axis, in pixels. */
const TICK_ROOM = { across: 56, upward: 26 };

/**
 * A logarithmic axis over the whole powers of ten that hold some values, with room around them.
 * @param {number[]} values
 * @param {number} start Where its least value is drawn.
 * @param {number} end
 * @param {number} room For each label.
 */
function decades(values, start, end, room) {
  const least = Math.floor(Math.log10(Math.min(...values) / 2));
  const most = Math.ceil(Math.log10(Math.max(...values) * 2));
  const step = Math.ceil((room * (most - least)) / Math.abs(end - start));
  const ticks = [];
  for (let power = least; power <= most; power += step) ticks.push(Number(`1e${power}`));
  /** @param {number} value */
  const place = (value) => start + ((Math.log10(value) - least) / (most - least)) * (end - start);
  return { least: 10 ** least, most: 10 ** most, ticks, place };
}

/**
 * Zero has no place on a logarithmic axis.
 * @param {Counted} kernel
 */
function isOnChart(kernel) {
  return kernel.bytes > 0 && kernel.operations > 0;
}

/**
 * @param {Counted[]} kernels
 * @param {number} bandwidth The peak, in bytes a second.
 * @param {number} arithmetic The peak, in operations a second.
 * @param {number} width
 */
function drawRoofline(kernels, bandwidth, arithmetic, width) {
  const [left, right, top, bottom] = [CHART.left, width - CHART.right, CHART.top, CHART.height - CHART.bottom];
  const ridge = arithmetic / bandwidth;
  const drawn = kernels.filter(isOnChart);
  const intensities = drawn.map((kernel) => kernel.operations / kernel.bytes);
  const rates = drawn.map((kernel) => kernel.operations / kernel.seconds);
  const across = decades([ridge / 4, ridge * 4, ...intensities], left, right, TICK_ROOM.across);
  const upward = decades([arithmetic, across.least * bandwidth * 2, ...rates], bottom, top, TICK_ROOM.upward);

  const label = "The roofline. The list below it says what bounds each kernel.";
  const chart = shape("svg", { width, height: CHART.height, role: "img", "aria-label": label });
  for (const tick of across.ticks) {
    const x = across.place(tick);
    chart.append(shape("line", { class: "grid", x1: x, x2: x, y1: top, y2: bottom }));
    chart.append(shape("text", { x, y: bottom + 16, "text-anchor": "middle" }, String(tick)));
  }
  for (const tick of upward.ticks) {
    const y = upward.place(tick);
    const rate = scaled(tick, 1000, ["", "k", "M", "G", "T", "P"]).replace(/\.0+ /, " ");
    chart.append(shape("line", { class: "grid", x1: left, x2: right, y1: y, y2: y }));
    chart.append(shape("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, `${rate}FLOP/s`));
  }
  const caption = "float operations for each byte of global memory";
  chart.append(shape("text", { x: right, y: CHART.height - 8, "text-anchor": "end" }, caption));

  const [foot, knee, roof] = [upward.place(across.least * bandwidth), across.place(ridge), upward.place(arithmetic)];
  const slope = (Math.atan2(roof - foot, knee - left) * 180) / Math.PI;
  const alongSlope = `translate(${left} ${foot}) rotate(${slope})`;
  chart.append(
    shape("polyline", { class: "roof", points: `${left},${foot} ${knee},${roof} ${right},${roof}` }),
    shape("text", { class: "limit", x: 12, y: -7, transform: alongSlope }, "memory"),
    shape("text", { class: "limit", x: knee + 4, y: roof - 7 }, "arithmetic"),
  );

  for (const [index, kernel] of drawn.entries()) {
    const [x, y] = [across.place(intensities[index]), upward.place(rates[index])];
    const dot = shape("circle", { cx: x, cy: y, r: CHART.point });
    dot.style.fill = `var(${colourOf(kernel.name, "kernel")})`;
    const number = shape("text", { x, y: y + 4, "text-anchor": "middle" }, String(kernels.indexOf(kernel) + 1));
    chart.append(shape("g", { class: "point" }, shape("title", {}, `${kernel.name}: ${kernel.sentence}`), dot, number));
  }
  return chart;
}

/** @param {Roofline} roofline */
function showRoofline({ heading, bytesPerSecond, operationsPerSecond, kernels }) {
  const bar = element("div", "bar", element("h2", "", "Roofline"), element("span", "hint", heading));
  const frame = element("div", "");
  const lines = kernels.map((kernel) => {
    const name = element("b", "", swatch(colourOf(kernel.name, "kernel")), kernel.name);
    const absence = ` Not drawn, as it has no ${kernel.bytes > 0 ? "float operations" : "bytes"}.`;
    const note = element("span", "hint", bytesPerSecond && !isOnChart(kernel) ? absence : "");
    return element("li", "", name, `: ${kernel.sentence}.`, note);
  });
  const card = element("section", "card roofline", bar, frame, element("ol", "", ...lines));
  byId("views").append(card);
  if (!bytesPerSecond || !operationsPerSecond) return;
  const draw = () =>
    frame.replaceChildren(drawRoofline(kernels, bytesPerSecond, operationsPerSecond, frame.clientWidth));
  draw();
  new ResizeObserver(draw).observe(frame);
}

function showRooflines() {
  for (const roofline of data.summary.rooflines) showRoofline(roofline);
}

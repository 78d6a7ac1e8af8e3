// Frames, rulers and marks on a canvas.

const INK = "#1c2430", FAINT = "#5d6877", GRID = "#e2e6eb";
const MARGINS = {left: 66, right: 150, top: 8, bottom: 42};
const MARK_COLOURS = {plots: "#fff", truth: "#ff9d2e", detections: "#ff3b30"};

// Clears a canvas, and gives the frame in it where data goes, in CSS pixels.
function openFrame(canvas) {
  const context = canvas.getContext("2d");
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  const width = Math.max(canvas.clientWidth - MARGINS.left - MARGINS.right, 50);
  const height = canvas.clientHeight - MARGINS.top - MARGINS.bottom;
  return {context, left: MARGINS.left, top: MARGINS.top, width, height};
}

const share = (span, at) => (at - span[0]) / (span[1] - span[0]);
const frameX = (frame, span, at) => frame.left + share(span, at) * frame.width;
const frameY = (frame, span, at) => frame.top + (1 - share(span, at)) * frame.height;
const cssColour = (colour) => `#${colour.toString(16).padStart(6, "0")}`;

function line(context, colour, x0, y0, x1, y1) {
  context.strokeStyle = colour;
  context.beginPath();
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  context.stroke();
}

function write(context, text, x, y, align, angle = 0) {
  context.save();
  context.translate(x, y);
  context.rotate(angle);
  context.fillStyle = INK;
  context.textAlign = align;
  context.fillText(text, 0, 0);
  context.restore();
}

function outline({context, left, top, width, height}) {
  context.strokeStyle = FAINT;
  context.strokeRect(left - 0.5, top - 0.5, width + 1, height + 1);
}

function clipped(frame, draw) {
  frame.context.save();
  frame.context.beginPath();
  frame.context.rect(frame.left, frame.top, frame.width, frame.height);
  frame.context.clip();
  draw();
  frame.context.restore();
}

// Multiples of 1, 2 or 5 times a power of ten.
function ticks(span, most) {
  const low = Math.min(...span), high = Math.max(...span), least = (high - low) / Math.max(most, 4);
  const decade = 10 ** Math.floor(Math.log10(least));
  const step = decade * [1, 2, 5, 10].find((lead) => lead * decade >= least), first = Math.ceil(low / step);
  return Array.from({length: Math.floor(high / step) - first + 1}, (_, i) => (first + i) * step);
}

function rulerAcross(frame, {span, label}, grid) {
  const {context} = frame, bottom = frame.top + frame.height;
  for (const tick of ticks(span, frame.width / 90)) {
    const x = Math.floor(frameX(frame, span, tick)) + 0.5;
    if (grid) line(context, GRID, x, frame.top, x, bottom);
    line(context, INK, x, bottom, x, bottom + 4);
    write(context, brief(tick, 10), x, bottom + 14, "center");
  }
  write(context, label, frame.left + frame.width / 2, bottom + 32, "center");
}

// `side` is -1 for the left and 1 for the right.
function rulerUp(frame, {span, label}, side, grid) {
  const {context} = frame, edge = frame.left + (side > 0 ? frame.width : 0);
  for (const tick of ticks(span, frame.height / 40)) {
    const y = Math.floor(frameY(frame, span, tick)) + 0.5;
    if (grid) line(context, GRID, frame.left, y, frame.left + frame.width, y);
    line(context, INK, edge, y, edge + 4 * side, y);
    write(context, brief(tick, 10), edge + 7 * side, y, side > 0 ? "left" : "right");
  }
  write(context, label, edge + (side > 0 ? 48 : -56), frame.top + frame.height / 2, "center", -Math.PI / 2);
}

function axisRuler(axis, view) {
  const span = view.map((index) => position(axis, index));
  let [factor, unit] = [1, axis.unit];
  if (unit === "m" && span[1] - span[0] >= 5000) [factor, unit] = [1e-3, "km"];
  if (unit === "Hz" && axis.origin <= -10000) [factor, unit] = [1e-3, "kHz"];
  if (axis.name === "lag") return {span: span.map((at) => at * 1e6), label: LAG_LABEL};
  if (axis.name === "pair") return {span, label: "Pair of stations"};
  if (unit === "s" && span[1] < 1) [factor, unit] = [1e3, "ms"];
  const names = {pulse: "Time in CPI", doppler: "Doppler", range: "Range", azimuth: "Azimuth", sample: "Time in sweep"};
  return {span: span.map((at) => at * factor), label: `${names[axis.name]} (${unit})`};
}

function levelColour(scale, db) {
  const {ramp, nan, infinite} = run.colours;
  if (Number.isNaN(db)) return nan;
  return db === Infinity ? infinite : ramp[Math.round(clamp(share(scale, db), 0, 1) * (ramp.length - 1))];
}

// An image of levels, one to each CSS pixel of the frame.
function levelImage(frame, levels, scale) {
  const image = new ImageData(frame.width, frame.height), pixels = new DataView(image.data.buffer);
  levels.forEach((db, i) => pixels.setUint32(4 * i, levelColour(scale, db) * 256 + 255));
  const canvas = element("canvas", {width: frame.width, height: frame.height});
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function colourBar(frame, scale, label, gap) {
  const bar = {...frame, left: frame.left + frame.width + gap, width: 14}, {ramp} = run.colours;
  const gradient = bar.context.createLinearGradient(0, bar.top + bar.height, 0, bar.top);
  ramp.forEach((colour, c) => gradient.addColorStop(c / (ramp.length - 1), cssColour(colour)));
  bar.context.fillStyle = gradient;
  bar.context.fillRect(bar.left, bar.top, bar.width, bar.height);
  outline(bar);
  rulerUp(bar, {span: scale, label}, 1);
}

// A dark edge keeps a light line visible on any ground.
function strokeWithEdge(context, colour) {
  for (const [lineWidth, strokeStyle] of [[3.4, INK], [1.6, colour]]) {
    Object.assign(context, {lineWidth, strokeStyle});
    context.stroke();
  }
  context.lineWidth = 1;
}

// Without a `y`, a pointer to the range at the top of the frame.
function drawMark({context, top}, kind, x, y) {
  const corners = (points) => points.forEach(([cornerX, cornerY]) => context.lineTo(cornerX, cornerY));
  const half = kind === "truth" ? 8 : 4;
  context.fillStyle = MARK_COLOURS[kind];
  if (kind === "detections") return context.fillRect(Math.floor(x) - 1, Math.floor(y) - 1, 3, 3);
  context.beginPath();
  if (Number.isNaN(y)) corners([[x, top + 2.5 * half], [x - half, top], [x + half, top]]);
  else if (kind === "truth") corners([[x - 16, y], [x, y - 16], [x + 16, y], [x, y + 16]]);
  else context.arc(x, y, 8, 0, 2 * Math.PI);
  context.closePath();
  strokeWithEdge(context, MARK_COLOURS[kind]);
}

// Four arms that leave the cell itself in view.
function drawPin(context, x, y) {
  context.beginPath();
  for (const [dx, dy] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
    context.moveTo(x + 12 * dx, y + 12 * dy);
    context.lineTo(x + 28 * dx, y + 28 * dy);
  }
  strokeWithEdge(context, "#ff7ad9");
}

const decodePicture = (block) => createImageBitmap(new Blob([blockBytes(block)], {type: "image/png"}));

function showImage(canvas, image) {
  Object.assign(canvas, {width: image.width, height: image.height}).getContext("2d").drawImage(image, 0, 0);
}

// The map, the values under the pointer, and the cut along range.

const LEAST_CELLS_IN_VIEW = 4;
const ROW_NAMES = {pulse: "pulse", doppler: "Doppler bin", azimuth: "azimuth bin"};

// What is on show. `view` has the edges of the frame, in cells. `pin` is a cell of `pin.value`.
const state = {value: null, cpi: 0, channel: 0, view: null, pin: null, selected: null};

// What was last drawn, so that a move of the pointer need not resample the map.
let drawn = null;

const wholeAxis = (axis) => [-0.5, axis.length - 0.5];
const wholeView = (value) => ({columns: wholeAxis(value.columns), rows: wholeAxis(value.rows)});
const mapOf = (index) => readMap(index, state.cpi, state.channel);
// A channel that is combined with others later has a part in all that is found in its CPI.
const combinedLater = () => detector && !sameChannels(state.value, detector);
const onThisMap = (item) =>
  item.cpi === state.cpi && (combinedLater() || (item.channel ?? state.channel) === state.channel);
const pinnedCell = () =>
  state.pin && sameRows(state.pin.value, state.value) ? {row: state.pin.row, column: pinColumn(state.value)} : null;
const dynamicRange = () => (byId("dynamic-range").value ? clamp(byId("dynamic-range").valueAsNumber, 1, 1000) : 0);

function fitSpan([from, to], axis) {
  const length = Math.min(Math.max(to - from, LEAST_CELLS_IN_VIEW), axis.length);
  const first = clamp((from + to - length) / 2, -0.5, axis.length - 0.5 - length);
  return [first, first + length];
}

function setView(columns, rows) {
  state.view = {columns: fitSpan(columns, state.value.columns), rows: fitSpan(rows, state.value.rows)};
}

const columnLevels = (map, frame, x) => pixelLevels(state.view.columns, x, frame.width, map.merge.columns, map.columns);
const rowLevels = (map, frame, y) =>
  pixelLevels(state.view.rows, frame.height - 1 - y, frame.height, map.merge.rows, map.rows);

function resample(map, frame) {
  const levels = new Float32Array(frame.width * frame.height);
  const columns = Array.from({length: frame.width}, (_, x) => columnLevels(map, frame, x));
  for (let y = 0; y < frame.height; y++) {
    const rows = rowLevels(map, frame, y);
    for (let x = 0; x < frame.width; x++) levels[y * frame.width + x] = map.db[peakIndex(map, rows, columns[x])];
  }
  return levels;
}

function findMarks() {
  const kinds = byId("show-marks").checked ? ["truth", state.value === detector ? "detections" : "plots"] : [];
  return kinds.flatMap((kind) =>
    (tables[kind] ?? []).filter(onThisMap).map((item) => ({kind, item, ...place(state.value, item, kind)})));
}

function drawViewer() {
  const map = mapOf(state.value.cube), frame = openFrame(byId("map"));
  // The scale is the whole map's, so that a colour keeps its meaning under zoom.
  const scale = map && levelScale(map.db, dynamicRange(), 6);
  drawn = {map, frame, scale, image: map && levelImage(frame, resample(map, frame), scale), marks: findMarks()};
  paintMap();
  showCell(null);
}

function paintRulers(frame) {
  const {value, view} = state;
  outline(frame);
  rulerAcross(frame, axisRuler(value.columns, view.columns));
  rulerUp(frame, axisRuler(rowsOf(value, state.cpi), view.rows), -1);
  if (!hasRangeRate(value)) return;
  const span = view.rows.map((row) => position(value.rows, row) * run.mps_per_hz);
  rulerUp(frame, {span, label: "Range rate (m/s)"}, 1);
}

const markX = (mark) => frameX(drawn.frame, state.view.columns, mark.column);
const markY = (mark) => frameY(drawn.frame, state.view.rows, mark.row);

// `box` is a zoom that is being dragged out.
function paintMap(box) {
  const frame = openFrame(byId("map")), {context} = frame;
  context.fillStyle = "#27303f";
  context.fillRect(frame.left, frame.top, frame.width, frame.height);
  context.imageSmoothingEnabled = false;
  if (drawn.map) {
    context.drawImage(drawn.image, frame.left, frame.top);
    colourBar(frame, drawn.scale, "Power (dB)", 72);
  }
  paintRulers(frame);
  clipped(frame, () => {
    for (const mark of drawn.marks) drawMark(frame, mark.kind, markX(mark), markY(mark));
    if (pinnedCell()) drawPin(context, markX(pinnedCell()), markY(pinnedCell()));
    else if (state.pin) drawPin(context, markX({column: pinColumn(state.value)}), frame.top + frame.height);
    context.strokeStyle = "#fff";
    if (box) context.strokeRect(...box);
  });
}

// The place of a point of the canvas, in cells.
function viewPlace(x, y) {
  const {frame} = drawn, along = (span, part) => span[0] + part * (span[1] - span[0]);
  return {
    column: along(state.view.columns, (x - frame.left) / frame.width),
    row: along(state.view.rows, 1 - (y - frame.top) / frame.height),
  };
}

const cellOfLevel = (map, index) =>
  ({row: Math.floor(index / map.columns) * map.merge.rows, column: (index % map.columns) * map.merge.columns});

// The strongest cell in a pixel of the canvas, and of how many `cells`; null outside the frame.
function cellUnder(canvasX, canvasY) {
  const {map, frame} = drawn, x = Math.floor(canvasX - frame.left), y = Math.floor(canvasY - frame.top);
  if (x < 0 || x >= frame.width || y < 0 || y >= frame.height) return null;
  if (!map) {
    const {row, column} = viewPlace(frame.left + x + 0.5, frame.top + y + 0.5);
    return {row: Math.round(row), column: Math.round(column)};
  }
  const rows = rowLevels(map, frame, y), columns = columnLevels(map, frame, x);
  const count = (axis, [first, end]) =>
    Math.min(end * map.merge[axis], state.value[axis].length) - first * map.merge[axis];
  return {...cellOfLevel(map, peakIndex(map, rows, columns)), cells: count("rows", rows) * count("columns", columns)};
}

// The first and last cell that share a level with `index`.
function mergedCells(axis, index) {
  const merge = drawn.map?.merge[axis] ?? 1, first = index - (index % merge);
  return [first, Math.min(first + merge, state.value[axis].length) - 1];
}

function placeText(cell) {
  if (state.value.rows.name === "pair") return pairText(cell);
  const rows = rowsOf(state.value, state.cpi), {columns} = state.value;
  const across = mergedCells("columns", cell.column), up = mergedCells("rows", cell.row);
  const span = (ends, text) => [...new Set(ends)].map(text).join(" to ");
  const rate = `, ${span(up, (row) => (position(rows, row) * run.mps_per_hz).toFixed(2))} m/s`;
  const range = span(across, (column) => brief(position(columns, column), 7));
  return `range bin ${span(across, String)} (${range} ${columns.unit}), ` +
    `${ROW_NAMES[rows.name]} ${span(up, (row) => row + rows.first_bin)} ` +
    `(${span(up, (row) => brief(position(rows, row), rows.unit === "m" ? 7 : 5))} ${rows.unit}${hasRangeRate(state.value) ? rate : ""})`;
}

function levelsText(cell) {
  const size = ([first, last]) => last - first + 1;
  const merged = size(mergedCells("rows", cell.row)) * size(mergedCells("columns", cell.column));
  const cells = cell.cells ?? merged, db = levelAt(drawn.map, cell.row, cell.column);
  const parts = [levelText(db) + (cells > 1 ? `, the maximum of ${cells} cells` : "")];
  for (const name of ["noise", "threshold"]) {
    const map = mapOf(state.value[name]), level = map && levelAt(map, cell.row, cell.column);
    if (map) parts.push(`${name} ${levelText(level)}${merged > 1 ? " (maximum)" : ""}`);
    // The maxima of power and of threshold may lie in different cells.
    if (map && name === "threshold" && merged === 1)
      parts.push(level === Infinity ? "ignored" : `margin ${levelText(db - level)}`);
  }
  return parts.join(" · ");
}

// Describes a cell and cuts through it. Without one, that is the pinned cell or the strongest.
function showCell(pointed) {
  const {map} = drawn, pin = pinnedCell();
  const cell = pointed ?? pin ?? (map && cellOfLevel(map, peakIndex(map, [0, map.rows], [0, map.columns])));
  const label = pointed ? "Pointer" : pin ? "Pinned" : "Strongest";
  byId("readout").textContent = cell ? `${label}: ${placeText(cell)}\n${map ? levelsText(cell) : ""}` : "";
  byId("cut").hidden = !map;
  if (map) drawCut(cell);
}

// Where levels share a pixel, every curve takes the strongest one's place.
function cutCurves(frame, row) {
  const {map} = drawn, rows = [Math.floor(row / map.merge.rows), Math.floor(row / map.merge.rows) + 1];
  const peaks = Array.from({length: frame.width}, (_, x) => peakIndex(map, rows, columnLevels(map, frame, x)));
  const points = [...new Set(peaks)];
  const maps = [[map, "#1f5fa8"], [mapOf(state.value.noise), "#3d9970"], [mapOf(state.value.threshold), "#d62f27"]];
  return {
    columns: points.map((index) => cellOfLevel(map, index).column + (map.merge.columns - 1) / 2),
    curves: maps.filter(([source]) => source)
      .map(([source, colour]) => ({colour, db: points.map((i) => source.db[i])})),
  };
}

function drawCut(cell) {
  const frame = openFrame(byId("cut")), {context} = frame, {columns, curves} = cutCurves(frame, cell.row);
  const [bottom, top] = levelScale(Float32Array.from(curves.flatMap((curve) => curve.db)), dynamicRange(), 25);
  const span = [bottom, top + 0.07 * (top - bottom)], x = (column) => frameX(frame, state.view.columns, column);
  rulerAcross(frame, axisRuler(state.value.columns, state.view.columns), true);
  rulerUp(frame, {span, label: "Power (dB)"}, -1, true);
  outline(frame);
  clipped(frame, () => {
    line(context, "#ff7ad9", x(cell.column), frame.top, x(cell.column), frame.top + frame.height);
    for (const curve of curves) {
      let joined = false;
      context.beginPath();
      curve.db.forEach((db, p) => {
        const y = frameY(frame, span, Math.max(db, bottom));
        if (db < Infinity) context[joined ? "lineTo" : "moveTo"](x(columns[p]), y);
        joined = db < Infinity;
      });
      Object.assign(context, {strokeStyle: curve.colour, lineWidth: 1.2, lineJoin: "round"});
      context.stroke();
    }
  });
}

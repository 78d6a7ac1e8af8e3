// The page's data blocks (see blocks.h), and where things lie on a map. Cell centres are at whole numbers.

const byId = (id) => document.getElementById(id);
const run = JSON.parse(byId("run-json").textContent);
const contents = JSON.parse(byId("contents-json").textContent);

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const fold = (x, period) => x - period * Math.floor(x / period + 0.5);
const brief = (x, digits = 6) => String(Number(x.toPrecision(digits)));
const counted = (n) => n.toLocaleString("en-US");

// Strings among the children become text nodes: this is the only way that names enter the page.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function blockBytes(block) {
  const text = atob(block.textContent), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new DataView(bytes.buffer);
}

function readTable(name, {columns, kept} = contents.tables[name]) {
  const bytes = blockBytes(byId(`table-${name}`));
  return Array.from({length: kept}, (_, r) =>
    Object.fromEntries(columns.map((column, c) => [column, bytes.getFloat64(8 * (r * columns.length + c), true)])));
}

const tables = Object.fromEntries(Object.keys(contents.tables).map((name) => [name, readTable(name)]));
const valueAt = (index) => run.values.find((value) => value.index === index);
const mergeOf = (index) => contents.cubes.find((cube) => cube.index === index);
const detector = run.values.findLast((value) => value.stored && value.quantity === "detections");

const described = new Map(readTable("cpis", contents.described).map((row) => [row.cpi, row]));
const modeOf = (cpi) => run.modes[described.get(cpi)?.mode ?? 0];

// Gives each of `run.values` the design and axes that it has in a CPI, whose own PRF may jitter about its mode's.
function takeAxesOf(cpi) {
  const mode = modeOf(cpi), ratio = described.get(cpi)?.prf_hz / mode.prf_hz || 1;
  for (const value of run.values) {
    const {rows} = Object.assign(value, mode.values[value.index]);
    const stretch = {doppler: ratio, pulse: 1 / ratio}[rows.name] ?? 1;
    value.rows = {...rows, origin: rows.origin * stretch, step: rows.step * stretch};
  }
}

takeAxesOf(contents.cpis[0]);

const CODE_ZERO = 65533, SPECIAL_LEVELS = [-Infinity, Infinity, NaN];

function decodeLevels(block, count) {
  const bytes = blockBytes(block), top = Number(block.dataset.top), db = new Float32Array(count);
  for (let i = 0; i < count; i++) {
    const code = bytes.getUint16(2 * i, true);
    db[i] = code < CODE_ZERO ? top - code / 100 : SPECIAL_LEVELS[code - CODE_ZERO];
  }
  return db;
}

// A map's `rows` and `columns` count its levels, each of which is the maximum of `merge` cells.
function decodeMap(block, index) {
  const value = valueAt(index), merge = mergeOf(index);
  const rows = Math.ceil(value.rows.length / merge.rows), columns = Math.ceil(value.columns.length / merge.columns);
  return {value, merge, rows, columns, db: decodeLevels(block, rows * columns)};
}

const decodedMaps = new Map();

// Null if the page does not have it. The values must have this CPI's axes. The cache cannot outgrow the page by much,
// so nothing leaves it.
function readMap(index, cpi, channel) {
  const block = byId(`map-${index}-${cpi}-${channel}`);
  if (block && !decodedMaps.has(block)) decodedMaps.set(block, decodeMap(block, index));
  return decodedMaps.get(block) ?? null;
}

// The index of the strongest level in [first, end) of rows and of columns. NaN beats any number.
function peakIndex(map, rows, columns) {
  let peak = rows[0] * map.columns + columns[0];
  for (let row = rows[0]; row < rows[1]; row++) {
    for (let i = row * map.columns + columns[0]; i < row * map.columns + columns[1]; i++) {
      if (Number.isNaN(map.db[i])) return i;
      if (map.db[i] > map.db[peak]) peak = i;
    }
  }
  return peak;
}

// The levels that a pixel shows when `pixels` span `view`: those whose centres are in it, or else the one under it.
function pixelLevels(view, pixel, pixels, merge, count) {
  const at = (p) => (view[0] + 0.5 + ((view[1] - view[0]) * p) / pixels) / merge;
  let first = Math.ceil(at(pixel) - 0.5), end = Math.ceil(at(pixel + 1) - 0.5);
  if (first === end) end = (first = Math.floor(at(pixel + 0.5))) + 1;
  return [clamp(first, 0, count - 1), clamp(end, 1, count)];
}

const levelAt = (map, row, column) =>
  map.db[Math.floor(row / map.merge.rows) * map.columns + Math.floor(column / map.merge.columns)];

// From the greatest finite level down by `range` or, without one, to `margin` below the median.
function levelScale(levels, range, margin) {
  const stride = Math.ceil(levels.length / 20011);
  const sample = levels.filter((db, i) => i % stride === 0 && Number.isFinite(db)).sort();
  let top = -Infinity;
  for (const db of levels) if (db > top && db < Infinity) top = db;
  if (top === -Infinity) top = 0;
  return [top - (range || clamp(top - (sample[sample.length >> 1] ?? top) + margin, 20, 120)), top];
}

const position = (axis, index) => axis.origin + index * axis.step;
const axisIndex = (axis, at) => (at - axis.origin) / axis.step;
const sameRows = (a, b) => a.rows.name === b.rows.name && a.rows.length === b.rows.length;
// The columns of `to` that one of `from` is as wide as, where a stage between them decimates.
const columnRatio = (from, to) => from.columns.name === to.columns.name ? from.columns.step / to.columns.step : 1;
const pinColumn = (value) =>
  Math.min(Math.round(state.pin.column * columnRatio(state.pin.value, value)), value.columns.length - 1);
const sameChannels = (a, b) => a.channels_of === b.channels_of;
const hasRangeRate = (value) => value.rows.unit === "Hz" && run.mps_per_hz !== null;

// Azimuth runs on from block to block.
function rowsOf({rows}, cpi) {
  const firstPulse = rows.name === "azimuth" ? contents.first_pulses[contents.cpis.indexOf(cpi)] : 0;
  return {...rows, origin: position(rows, firstPulse ?? cpi * run.cpi_step)};
}

function dopplerRow(axis, hz) {
  const middle = (axis.length - 1) / 2;
  return axis.unit === "Hz" ? middle + fold(axisIndex(axis, hz) - middle, axis.length) : NaN;
}

// Where a row of a table lies on a value's map. `row` is NaN if the map has no axis for it.
function place(value, item, kind) {
  const cellRow = detector && sameRows(value, detector) ? item.doppler_bin - value.rows.first_bin : NaN;
  if (kind === "detections") return {column: item.range_bin, row: cellRow};
  return {
    column: value.columns.unit === "m" ? axisIndex(value.columns, item.range_m) : NaN,
    row: value.rows.name === "doppler" ? dopplerRow(value.rows, item.doppler_hz) : cellRow,
  };
}

function levelText(db) {
  if (Number.isFinite(db)) return `${db.toFixed(2)} dB`;
  return Number.isNaN(db) ? "NaN" : db > 0 ? "infinite" : "zero";
}

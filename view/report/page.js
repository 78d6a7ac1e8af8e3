// Ties the controls, the stage list, the map and the table together.

const CLICK_PIXELS = 4, MARK_PIXELS = 10, CELLS_AROUND_PLOT = 64;

// A stage with other rows than the pin's has no such cell, so it gives the strongest at that range.
function pinnedText(value) {
  const map = state.pin && mapOf(value.cube);
  if (!map || value.cube !== value.index) return "";
  const merged = map.merge.rows * map.merge.columns > 1 ? "max " : "";
  if (sameRows(value, state.pin.value)) return merged + levelText(levelAt(map, state.pin.row, pinColumn(value)));
  const column = Math.floor(pinColumn(value) / map.merge.columns);
  return `max ${levelText(map.db[peakIndex(map, [0, map.rows], [column, column + 1])])} at this range`;
}

function countText(name) {
  const {kept, total, in_map} = contents.tables[name];
  if (!in_map) return `${counted(total)} in all`;
  return `${kept < total ? "at least " : ""}${counted(tables[name].filter(onThisMap).length)} on this map`;
}

function stageButton(value) {
  const shape = value.table ? value.quantity : `${value.quantity}, ${value.rows.length} × ${value.columns.length}`;
  const detail = !value.stored ? "not stored" : value.last_table ? countText(value.quantity) : shape;
  const button = element("button", {onclick: () => showStage(value)},
    element("b", {}, value.name), element("small", {}, detail),
    element("small", {className: "pinned"}, pinnedText(value)));
  button.classList.toggle("part", value.part);
  button.classList.toggle("absent", !value.stored);
  button.setAttribute("aria-current", value === state.value);
  return button;
}

function absenceText() {
  const cube = valueAt(state.value.cube);
  if (!cube.stored) return `The map of “${cube.name}” is not stored in the result; run with --tap ${cube.stage}`;
  return mapOf(cube.index) ? "" : `This page has no maps of CPI ${state.cpi}, channel ${state.channel}.`;
}

function timingText() {
  const {prf_hz, time_s, azimuth_deg} = described.get(state.cpi) ?? {};
  const known = (number, text) => (Number.isFinite(number) ? [text(number)] : []);
  return [...known(prf_hz, (hz) => `PRF ${brief(hz)} Hz`), ...known(time_s, (s) => `${s.toFixed(4)} s`),
    ...known(azimuth_deg, (deg) => `azimuth ${deg.toFixed(2)}°`)].join(", ");
}

// Another mode has other rows, so only the ranges in view carry over to it.
function setCpi(cpi) {
  const changesMode = modeOf(cpi) !== modeOf(state.cpi);
  state.cpi = cpi;
  takeAxesOf(cpi);
  if (!changesMode || !state.value) return;
  state.pin = state.selected = null;
  setView(state.view.columns, wholeAxis(state.value.rows));
}

function refresh() {
  const {value} = state, focused = byId("stages").contains(document.activeElement);
  byId("cpi").value = state.cpi;
  byId("cpi-timing").textContent = timingText();
  byId("channel").value = state.channel;
  byId("stages").replaceChildren(...run.values.filter((value) => !isPassive(value)).map(stageButton));
  if (focused) byId("stages").querySelector("[aria-current=true]").focus({preventScroll: true});
  byId("stage-name").textContent = value.name;
  byId("stage-summary").textContent = value.summary + (value.design ? ` Here: ${value.design}.` : "");
  byId("absence").textContent = absenceText();
  byId("absence").hidden = !absenceText();
  drawViewer();
  drawTable();
  if (passive) drawPassive();
}

// The zoom carries over as far as the axes do, so that a target can be followed through the chain.
function setStage(value) {
  const whole = wholeView(value), keepRows = state.value && sameRows(value, state.value);
  const keepColumns = state.value && (value.columns.name === "lag") === (state.value.columns.name === "lag");
  if (!(state.value && sameChannels(value, state.value)) && !mapOf(value.cube))
    state.channel = contents.channels.find((channel) => readMap(value.cube, state.cpi, channel)) ?? state.channel;
  const columns = keepColumns ? state.view.columns.map((end) => end * columnRatio(state.value, value)) : whole.columns;
  state.value = value;
  setView(columns, keepRows ? state.view.rows : whole.rows);
}

function showStage(value) {
  setStage(value);
  refresh();
}

function selectRow(row) {
  state.selected = row;
  state.pin = {value: detector, column: row.range_bin, row: row.doppler_bin - detector.rows.first_bin};
}

function goToRow(row) {
  if (passive) return showCpi(row.cpi);
  if (!contents.tables[listed].in_map) return ppi && listed in ppi.layers && showInPpi(row);
  const around = (at) => [at - CELLS_AROUND_PLOT, at + CELLS_AROUND_PLOT];
  if (!sameRows(state.value, detector) || combinedLater())
    setStage(run.values.findLast((value) => value.stored && value.quantity === listed));
  setCpi(row.cpi);
  state.channel = row.channel;
  selectRow(row);
  setView(around(pinColumn(state.value)), around(state.pin.row));
  refresh();
  byId("map").scrollIntoView({block: "nearest"});
}

function clickMap(x, y) {
  const distance = (mark) => Math.hypot(markX(mark) - x, markY(mark) - y), cell = cellUnder(x, y);
  const [nearest] = drawn.marks.filter((mark) => mark.kind === listed && distance(mark) <= MARK_PIXELS)
    .sort((a, b) => distance(a) - distance(b));
  if (nearest) selectRow(nearest.item);
  else Object.assign(state, {selected: null, pin: cell && {value: state.value, row: cell.row, column: cell.column}});
  refresh();
  if (nearest) revealSelected();
}

function zoomToBox(x0, y0, x1, y1) {
  const low = viewPlace(Math.min(x0, x1), Math.max(y0, y1)), high = viewPlace(Math.max(x0, x1), Math.min(y0, y1));
  const within = (span, from, to) => [clamp(from, ...span), clamp(to, ...span)], {columns, rows} = state.view;
  // A flat drag zooms one axis only.
  setView(Math.abs(x1 - x0) > CLICK_PIXELS ? within(columns, low.column, high.column) : columns,
    Math.abs(y1 - y0) > CLICK_PIXELS ? within(rows, low.row, high.row) : rows);
  drawViewer();
}

function pan(drag, x, y) {
  const shift = (span, part) => span.map((at) => at - part * (span[1] - span[0]));
  setView(shift(drag.view.columns, (x - drag.x) / drawn.frame.width),
    shift(drag.view.rows, (drag.y - y) / drawn.frame.height));
  drawViewer();
}

// Maps have far more columns than rows, so rows join in only once cells are as wide as they are high.
function zoomAbout(x, y, factor) {
  const at = viewPlace(x, y), {columns, rows} = state.view;
  const about = (span, centre) => span.map((edge) => centre + (edge - centre) * factor);
  const wide = (columns[1] - columns[0]) / drawn.frame.width <= (rows[1] - rows[0]) / drawn.frame.height;
  setView(about(columns, at.column), wide || factor > 1 ? about(rows, at.row) : rows);
  drawViewer();
}

function resetZoom() {
  state.view = wholeView(state.value);
  drawViewer();
}

function setUpPointer(canvas) {
  let drag = null;
  canvas.onpointerdown = ({offsetX: x, offsetY: y, button, shiftKey, pointerId}) => {
    drag = button === 0 ? {x, y, pans: shiftKey, view: state.view} : null;
    canvas.setPointerCapture(pointerId);
  };
  canvas.onpointermove = ({offsetX: x, offsetY: y}) => {
    if (!drag) showCell(cellUnder(x, y));
    else if (drag.pans) pan(drag, x, y);
    else paintMap([drag.x, drag.y, x - drag.x, y - drag.y]);
  };
  canvas.onpointerup = ({offsetX: x, offsetY: y}) => {
    if (drag && Math.max(Math.abs(x - drag.x), Math.abs(y - drag.y)) <= CLICK_PIXELS) clickMap(x, y);
    else if (drag && !drag.pans) zoomToBox(drag.x, drag.y, x, y);
    drag = null;
  };
  canvas.onpointercancel = () => (drag = null);
  canvas.onpointerleave = () => showCell(null);
  canvas.ondblclick = resetZoom;
  canvas.addEventListener("wheel", (event) => {
    if (!event.deltaY || !cellUnder(event.offsetX, event.offsetY)) return;
    event.preventDefault();
    zoomAbout(event.offsetX, event.offsetY, 2 ** clamp(event.deltaY / 200, -1, 1));
  }, {passive: false});
}

// Offers every number of which the page has maps or rows.
function setUpSelector(key, mapped, choose) {
  const withMaps = new Set(mapped), numbers = new Set(mapped);
  for (const row of Object.values(tables).flat()) if (key in row) numbers.add(row[key]);
  const sorted = numbers.size ? [...numbers].sort((a, b) => a - b) : [0];
  for (const number of sorted)
    byId(key).append(new Option(withMaps.has(number) || !mapped.length ? number : `${number} (no maps)`, number));
  choose(mapped[0] ?? sorted[0]);
  byId(key).onchange = () => {
    choose(Number(byId(key).value));
    refresh();
  };
}

showSections();
setUpTable();
setUpSelector("cpi", contents.cpis, setCpi);
setUpSelector("channel", contents.channels, (channel) => (state.channel = channel));
byId("explorer").hidden = run.values[0].table;
if (passive) setUpPassive();
if (ppi) setUpPpi();
byId("point-cloud").hidden = !byId("point-cloud-png");
if (byId("point-cloud-png")) decodePicture(byId("point-cloud-png")).then((image) => showImage(byId("points"), image));
setUpPointer(byId("map"));
byId("reset-zoom").onclick = resetZoom;
byId("dynamic-range").oninput = byId("show-marks").onchange = window.onresize = drawViewer;
const outputs = run.values.filter((value) => value.stored && (passive ? !isPassive(value) : !value.part));
showStage(outputs.findLast((value) => valueAt(value.cube).stored) ?? outputs.at(-1) ?? run.values[0]);

// The sortable table. It starts as the last that the chain gives.

const PAGE_ROWS = 200;
const tableNames = run.values.filter((value) => value.last_table).map((value) => value.quantity);
let listed = tableNames.at(-1) ?? "truth";
const listing = {column: null, direction: 1, page: 0};

const DECIMALS = {time_s: 4, range_m: 1, azimuth_m: 1, doppler_hz: 2, range_rate_mps: 2, snr_db: 1, angle_deg: 2,
  azimuth_deg: 2, elevation_deg: 2, x_m: 2, y_m: 2, z_m: 2};
const ifKnown = (column) => (tables.plots?.some((plot) => Number.isFinite(plot[column])) ? [column] : []);
const PRF_COLUMN = run.modes.length > 1 ? ["prf_hz"] : [];
const ROW_COLUMNS = detector?.rows.name === "azimuth" ? ["azimuth_m"] : ["range_rate_mps", "doppler_hz"];
const PLOT_COLUMNS = ["cpi", "channel", ...["angle_deg", "elevation_deg"].flatMap(ifKnown), "time_s", ...PRF_COLUMN,
  ...ifKnown("azimuth_deg"), "range_m", ...ROW_COLUMNS, ...["x_m", "y_m", "z_m"].flatMap(ifKnown), "snr_db",
  "cells", "range_bin", "doppler_bin", "flags"];
const listedColumns = () => (listed === "plots" ? PLOT_COLUMNS : contents.tables[listed].columns);
const capitalised = (name) => name[0].toUpperCase() + name.slice(1);

function cellText(column, number, table = listed) {
  const {bits, decimals} = contents.tables[table], digits = decimals[column.replace("second_", "")];
  if (column in bits) return bits[column].filter((_, bit) => number & (1 << bit)).join(", ");
  if (digits !== undefined && !Number.isNaN(number)) return number.toFixed(digits);
  if (Number.isNaN(number)) return "–";
  if (column in DECIMALS) return number.toFixed(DECIMALS[column]);
  return Number.isInteger(number) ? String(number) : brief(number);
}

// NaN goes last in either direction.
function listedRows() {
  const {column, direction} = listing;
  const rows = tables[listed].filter((row) => !byId("this-map").checked || onThisMap(row));
  if (!column) return rows;
  const order = (a, b) => Number.isNaN(a) - Number.isNaN(b) || direction * (a - b) || 0;
  return rows.sort((a, b) => order(a[column], b[column]));
}

function sortBy(column) {
  Object.assign(listing, {column, direction: listing.column === column ? -listing.direction : 1, page: 0});
  drawTable();
}

function tableRow(row) {
  const cells = listedColumns().map((column) => element("td", {}, cellText(column, row[column])));
  const onkeydown = (event) => event.key === "Enter" && goToRow(row);
  const className = row === state.selected ? "selected" : "";
  return element("tr", {className, tabIndex: 0, onclick: () => goToRow(row), onkeydown}, ...cells);
}

function drawTable() {
  const rows = listedRows(), pages = Math.max(Math.ceil(rows.length / PAGE_ROWS), 1), table = byId("rows");
  listing.page = clamp(listing.page, 0, pages - 1);
  const first = listing.page * PAGE_ROWS, shown = rows.slice(first, first + PAGE_ROWS);
  table.tBodies[0].replaceChildren(...shown.map(tableRow));
  listedColumns().forEach((column, c) => {
    const order = column !== listing.column ? "none" : listing.direction > 0 ? "ascending" : "descending";
    table.tHead.rows[0].cells[c].setAttribute("aria-sort", order);
  });
  const where = `${counted(first + 1)} to ${counted(first + shown.length)} of ${counted(rows.length)}`;
  byId("page-place").textContent = rows.length ? where : `No ${listed}`;
  byId("previous-page").disabled = listing.page === 0;
  byId("next-page").disabled = listing.page === pages - 1;
}

// Scrolls the table alone, since the user is looking at the map.
function revealSelected() {
  listing.page = Math.floor(listedRows().indexOf(state.selected) / PAGE_ROWS);
  drawTable();
  const box = byId("rows").parentElement, row = box.querySelector(".selected");
  if (row) box.scrollTop = row.offsetTop - box.clientHeight / 2;
}

function listTable(name) {
  const {units, meanings, in_map} = contents.tables[name];
  const title = (column) => (meanings[column] ?? "") + (column in units ? ` (${units[column]})` : "");
  const heading = (column) =>
    element("th", {title: title(column)}, element("button", {onclick: () => sortBy(column)}, column));
  listed = byId("listed").value = name;
  Object.assign(listing, {column: null, page: 0});
  byId("found").querySelector("h2").textContent = capitalised(name);
  byId("rows").tHead.replaceChildren(element("tr", {}, ...listedColumns().map(heading)));
  byId("this-map").checked &&= in_map;
  byId("this-map").parentElement.hidden = !in_map;
}

// Rows that lie in maps are drawn there. Others have only this table, so then there is a choice.
function setUpTable() {
  const turn = (pages) => () => {
    listing.page += pages;
    drawTable();
  };
  const choice = byId("listed");
  choice.append(...tableNames.map((name) => new Option(name)));
  choice.parentElement.hidden =
    passive || tableNames.length < 2 || tableNames.every((name) => contents.tables[name].in_map);
  choice.onchange = () => {
    listTable(choice.value);
    drawTable();
  };
  listTable(listed);
  byId("found").hidden = !tableNames.length;
  byId("previous-page").onclick = turn(-1);
  byId("next-page").onclick = turn(1);
  byId("this-map").onchange = drawTable;
}

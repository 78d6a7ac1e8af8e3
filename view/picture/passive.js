// Passive location: its part of the HTML report, with the picture and the delays of one CPI.

const isPassive = (value) => value.quantity === "delays" || value.quantity === "fixes";
const passive = run.values.some((value) => value.stored && isPassive(value));
const pictures = new Map([...document.querySelectorAll("script[data-picture]")]
  .map((block) => [Number(block.dataset.picture), block]));

const LAG_LABEL = "Delay (µs)";

function pairText(cell) {
  const pair = tables.delays[cell.row], lag = brief(1e6 * position(state.value.columns, cell.column));
  return `pair ${cell.row}${pair ? ` (stations ${pair.station_a} and ${pair.station_b})` : ""}, delay ${lag} µs`;
}

async function paintPicture(cpi) {
  const image = await decodePicture(pictures.get(cpi));
  if (cpi !== state.cpi) return;
  showImage(byId("picture"), image);
  byId("picture").dataset.cpi = cpi;
}

function drawPassive() {
  const {cpi} = state, {columns} = contents.tables.delays;
  const rows = tables.delays.filter((row) => row.cpi === cpi)
    .map((row) => columns.map((column) => cellText(column, row[column], "delays")));
  byId("passive-cpi").value = cpi;
  byId("picture").hidden = !pictures.has(cpi);
  byId("no-picture").hidden = pictures.has(cpi);
  byId("no-picture").textContent = `This page has no picture of CPI ${cpi}; radarchain plot --cpi ${cpi} draws it.`;
  byId("delays").replaceChildren(rows.length ? plainTable(columns, rows) : `This page has no delays of CPI ${cpi}.`);
  if (pictures.has(cpi)) paintPicture(cpi);
}

function showCpi(cpi) {
  setCpi(cpi);
  state.selected = tables.fixes?.find((fix) => fix.cpi === cpi);
  refresh();
}

function setUpPassive() {
  const selector = byId("passive-cpi");
  byId("passive").hidden = false;
  byId("picture").setAttribute("aria-label", "Stations, hyperbolas and fixes");
  byId("passive").append(
    element("details", {}, element("summary", {}, "This CPI's delays"), element("div", {id: "delays"})));
  byId("found").hidden = listed === "delays";
  byId("explorer").hidden = !contents.cubes.length;
  byId("passive").after(byId("found"));
  for (const {value} of byId("cpi").options)
    selector.append(new Option(pictures.has(Number(value)) ? value : `${value} (no picture)`, value));
  selector.onchange = () => showCpi(Number(selector.value));
}

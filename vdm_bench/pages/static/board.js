// Sorting and the track filter. Without this script the table still reads, in rank order.
const table = document.querySelector(".standings");

function sortBy(header) {
  const isText = "text" in header.dataset;
  const firstOrder = isText || "ascending" in header.dataset ? "ascending" : "descending";
  const otherOrder = firstOrder === "ascending" ? "descending" : "ascending";
  const order = header.getAttribute("aria-sort") === firstOrder ? otherOrder : firstOrder;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", order);

  const valueOf = (row) => row.cells[header.cellIndex].dataset.value;
  const rows = [...table.tBodies[0].rows].sort((first, second) => {
    const [a, b] = [valueOf(first), valueOf(second)];
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return (isText ? a.localeCompare(b) : a - b) * (order === "ascending" ? 1 : -1);
  });
  table.tBodies[0].append(...rows);
}

function showTrack(track) {
  for (const button of document.querySelectorAll("#tracks button")) {
    button.setAttribute("aria-pressed", button.value === track);
  }
  for (const item of document.querySelectorAll("[data-track]")) {
    item.hidden = track !== "all" && item.dataset.track !== track;
  }
  for (const cell of table.querySelectorAll("td.rank")) {
    cell.textContent = track === "all" ? cell.dataset.overall : cell.dataset.withinTrack;
  }
  document.getElementById("no-rows").hidden = [...table.tBodies[0].rows].some((row) => !row.hidden);
}

if (table) {
  for (const header of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => sortBy(header));
  }
  const tracks = document.getElementById("tracks");
  tracks.hidden = false;
  for (const button of tracks.children) button.addEventListener("click", () => showTrack(button.value));
}

// A click on a cell filters by its value. The server reads the cell, since the grid cuts long ones.

addEventListener("click", ({ target }) => {
  const cell = target.closest("[data-filter] > td:not(.label)");
  if (!cell || !getSelection().isCollapsed) return;
  const grid = cell.closest("table");
  const address = new URL(grid.dataset.address, location);
  address.searchParams.set("column", grid.rows[0].cells[cell.cellIndex].dataset.column);
  address.searchParams.set("like_row", cell.parentElement.dataset.filter);
  location.assign(address);
});

// A phone has no room for a long row, so book.css stacks its cells, each after its column's name.
document.addEventListener("DOMContentLoaded", () => {
  for (const table of document.querySelectorAll("article table.table")) {
    const names = [...table.tHead.rows[0].cells].map((cell) => cell.textContent.trim());
    for (const row of table.tBodies[0].rows) {
      if (row.textContent.length > 50) table.classList.add("stacked");
      for (const cell of row.cells) cell.dataset.column = names[cell.cellIndex];
    }
  }
});

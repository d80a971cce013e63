"use strict";
for (const code of document.querySelectorAll("code")) {
  const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    button.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
  };
  code.after(button);
}
for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0], heads = [...table.tHead.rows[0].cells];
  heads.forEach((head, column) => {
    const button = Object.assign(document.createElement("button"), { textContent: head.textContent });
    const text = row => row.cells[column].textContent;
    const number = row => Number(text(row).replaceAll(",", "").replace("∞", "Infinity"));
    const numeric = head.className === "number" && [...body.rows].every(row => !Number.isNaN(number(row)));
    const order = numeric ? (a, b) => number(a) - number(b) || 0 : (a, b) => text(a).localeCompare(text(b), "en", { numeric: true });
    button.onclick = () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      heads.forEach(other => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      body.append(...[...body.rows].sort((a, b) => !text(a) - !text(b) || sign * order(a, b)));
    };
    head.replaceChildren(button);
  });
  if (body.rows.length > 8) {
    const filter = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter rows" });
    filter.setAttribute("aria-label", "Filter rows");
    filter.oninput = () => {
      const words = filter.value.toLowerCase().split(/\s+/);
      for (const row of body.rows) {
        const line = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
        row.hidden = !words.every(word => line.includes(word));
      }
    };
    table.parentNode.before(filter);
  }
}

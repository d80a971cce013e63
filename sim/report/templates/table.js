const FEWEST_ROWS_TO_SORT = 3;
const FEWEST_ROWS_TO_CHOOSE_FROM = 5;
// A long table shows so many rows at first, and fewer where each is a block.
const FIRST_ROWS_OF_THE_ANSWER = 60;
const FIRST_ROWS = 20;
const FIRST_BLOCKS = 10;
// To choose one of these is to choose it in all the tables of a study.
const SHARED_MENUS = ["site", "player"];
// Type of another size, as on paper, is not exactly in proportion.
const WIDTH_TO_SPARE = 1.01;
const NUMBER = /((?:(?<![\p{L}\d])[-−])?(?:∞|\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:e[-+]?\d+)?))/u;

// Numbers count by their value, also within a text: "w = 0.25" comes before "w = 0.5".
function compareTexts(first, second) {
  const others = second.split(NUMBER);
  const orders = first.split(NUMBER).map((piece, place) => {
    const other = others[place] ?? "";
    return place % 2 ? numberIn(piece) - numberIn(other) : piece.localeCompare(other, "en");
  });
  return orders.find(Boolean) ?? first.length - second.length;
}

class ReadableTable {
  constructor(table) {
    this.table = table;
    this.figure = table.closest("figure");
    // In a collection, a table's name begins with its recipe's.
    this.study = this.figure.id.replace(/[^.]*$/, "");
    this.heads = [...table.tHead.rows[0].cells];
    this.rows = [...table.tBodies[0].rows];
    this.menus = new Map();
    this.search = make("input", { type: "search", size: 24, placeholder: "words, or column=value" });
    this.count = make("output");
    this.unfold = make("button", { className: "unfold", hidden: true });
    if (this.rows.length >= FEWEST_ROWS_TO_SORT) {
      this.heads.forEach(head => this.makeSortable(head));
    }
  }

  // The least width that it takes as rows, in ems.
  measure() {
    return this.table.offsetWidth / parseFloat(getComputedStyle(this.table).fontSize);
  }

  // A container query also answers for paper, whose width no script is told.
  becomeBlocksBelow(width) {
    const rules = `#${CSS.escape(this.figure.id)} table { ${document.getElementById("blocks").content.textContent} }`;
    document.head.append(make("style", {}, `@container (width < ${width * WIDTH_TO_SPARE}em) { ${rules} }`));
  }

  makeSortable(head) {
    const button = make("button", {}, head.textContent);
    button.onclick = () => {
      const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      this.heads.forEach(other => other.removeAttribute("aria-sort"));
      head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const text = row => textUnder(head, row);
      this.rows.sort((a, b) => !text(a) - !text(b) || sign * compareTexts(text(a), text(b)));
      this.table.tBodies[0].append(...this.rows);
      this.update();
    };
    head.replaceChildren(button);
  }

  addControls() {
    if (this.rows.length < FEWEST_ROWS_TO_CHOOSE_FROM) {
      return;
    }
    const menus = this.heads.filter(head => head.matches(".key, .deciding:not(.number)")).flatMap(head => this.menu(head));
    this.search.oninput = () => this.update();
    this.unfold.onclick = () => {
      const isFolded = this.table.classList.toggle("folded");
      this.update();
      if (isFolded) {
        this.unfold.scrollIntoView({ block: "center" });
      }
    };
    this.table.classList.add("folded");
    const find = make("label", {}, "find ", this.search);
    this.table.parentNode.before(make("div", { className: "choose" }, ...menus, find, this.count));
    this.table.parentNode.after(this.unfold);
    // The table may have become blocks, or rows again.
    addEventListener("resize", () => this.update());
    this.update();
  }

  // A labelled menu, or none if the column has one value.
  menu(head) {
    const values = [...new Set(this.rows.map(row => textUnder(head, row)))].filter(Boolean).sort(compareTexts);
    if (values.length < 2) {
      return [];
    }
    const menu = make("select", {}, new Option("all", ""), ...values.map(value => new Option(value, value)));
    menu.oninput = () => {
      const isShared = SHARED_MENUS.includes(head.title);
      const followers = tables.filter(other => isShared ? other.study === this.study : other === this);
      followers.forEach(other => other.choose(head.title, menu.value));
    };
    this.menus.set(head, menu);
    return [make("label", {}, `${head.dataset.label} `, menu)];
  }

  choose(column, value) {
    const menu = this.menus.get(this.heads.find(head => head.title === column));
    if (!menu) {
      return;
    }
    if (![...menu.options].some(option => option.value === value)) {
      menu.add(new Option(value, value));
    }
    menu.value = value;
    this.update();
  }

  // The rows that the find box leaves, and a term of it that is not understood.
  find() {
    if (!this.search.value.trim()) {
      return { found: this.rows };
    }
    const shared = [...this.figure.querySelectorAll(".shared span")].map(span => cellToFind(span, span));
    const rows = this.rows.map(row => [...this.heads.map(head => cellToFind(row.cells[head.cellIndex], head)), ...shared]);
    const terms = termsOf(this.search.value, rows);
    const tests = terms.map(term => testOf(term, rows));
    return {
      found: this.rows.filter((_, place) => tests.every(meets => meets(rows[place]))),
      unclear: terms.find(term => !isUnderstood(term, rows)),
    };
  }

  update() {
    const { found, unclear } = this.find();
    const picks = [...this.menus].filter(([, menu]) => menu.value);
    const chosen = found.filter(row => picks.every(([head, menu]) => textUnder(head, row) === menu.value));
    const rowsAtFirst = this.figure.matches(".leads") ? FIRST_ROWS_OF_THE_ANSWER : FIRST_ROWS;
    const first = getComputedStyle(this.table).getPropertyValue("--stacked") ? FIRST_BLOCKS : rowsAtFirst;
    this.rows.forEach(row => { row.hidden = true; });
    chosen.forEach((row, place) => {
      row.hidden = false;
      row.classList.toggle("beyond", place >= first && !row.matches(".marked"));
    });
    this.count.value = unclear ? this.help(unclear) : this.tally(chosen, picks);
    this.unfold.hidden = chosen.length <= first;
    const all = `Show all ${chosen.length.toLocaleString("en")} rows`;
    this.unfold.textContent = this.table.matches(".folded") ? all : `Show the first ${first}`;
  }

  help(term) {
    const columns = this.heads.map(head => head.title).join(", ");
    return `“${term}” is not understood. Type words, or column=value with one of: ${columns}.`;
  }

  // It names the filters, as paper does not show the controls.
  tally(chosen, picks) {
    const query = this.search.value.trim();
    const filters = picks.map(([head, menu]) => `${head.dataset.label} = ${menu.value}`).concat(query ? `“${query}”` : []);
    const total = `${this.rows.length.toLocaleString("en")} rows`;
    const matching = `${chosen.length.toLocaleString("en")} of ${total} match ${filters.join(" and ")}`;
    const more = Number(this.table.dataset.more);
    const unseen = more ? ` (another ${more.toLocaleString("en")} are only in the data)` : "";
    return (filters.length ? matching : total) + unseen;
  }
}

const textUnder = (head, row) => row.cells[head.cellIndex].textContent;

// All are measured in one layout, before any is folded.
const tables = [...document.querySelectorAll("table")].map(table => new ReadableTable(table));
document.body.classList.add("measuring");
const widths = tables.map(table => table.measure());
document.body.classList.remove("measuring");
tables.forEach((table, place) => table.becomeBlocksBelow(widths[place]));
tables.forEach(table => table.addControls());

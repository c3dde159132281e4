// A sortable list that holds only the rows in sight, and so stays quick at any length

const ROW_HEIGHT = 23;

class List {
  /** A column has a `title`, a `width`, a `cell` and a `key` for each item, and may be a `number`. */
  constructor(home, columns, rowsShown, onChoice) {
    Object.assign(this, {columns, rowsShown, onChoice, items: [], order: columns[0], reversed: false});
    this.headings = columns.map((column) => Object.assign(
        make(column.number ? 'button.number' : 'button', column.title),
        {title: column.help ?? '', onclick: () => this.sort(column)}));
    this.rows = make('div.rows');
    this.node = make('div.list', make('div.row.heading', this.headings), this.rows);
    this.node.style.setProperty('--columns', columns.map((column) => column.width).join(' '));
    this.node.style.maxHeight = `${40 + rowsShown * ROW_HEIGHT}px`;
    this.node.tabIndex = 0;
    this.node.onscroll = () => this.draw();
    this.node.onkeydown = (event) => {
      const step = {ArrowDown: 1, ArrowUp: -1}[event.key];
      const next = step && this.items[this.items.indexOf(this.chosen) + step];
      if (next) this.choose(next);
      return !step;
    };
    home.append(this.node);
  }

  sort(column) {
    this.reversed = column === this.order && !this.reversed;
    this.order = column;
    this.show(this.items);
  }

  /** Numbers start with the largest. */
  show(items) {
    const sign = Boolean(this.order.number) === this.reversed ? 1 : -1;
    const keyed = items.map((item) => [this.order.key(item), item]);
    this.items = keyed.sort(([a], [b]) => sign * ((a > b) - (a < b))).map(([, item]) => item);
    this.headings.forEach((node, i) => node.classList.toggle('sorted', this.columns[i] === this.order));
    this.rows.style.height = `${items.length * ROW_HEIGHT}px`;
    this.node.scrollTop = 0;
    this.draw();
  }

  /** Scrolls to the item if it is out of sight. */
  mark(item) {
    this.chosen = item;
    const row = this.items.indexOf(item);
    const fromTop = row - this.node.scrollTop / ROW_HEIGHT;
    if (fromTop < 0 || fromTop > this.rowsShown - 1) this.node.scrollTop = (row - (this.rowsShown >> 1)) * ROW_HEIGHT;
    this.draw();
  }

  choose(item) {
    this.mark(item);
    this.onChoice(item);
  }

  draw() {
    const first = Math.max(0, Math.floor(this.node.scrollTop / ROW_HEIGHT) - 10);
    this.rows.replaceChildren(...this.items.slice(first, first + this.rowsShown + 20).map((item, i) => {
      const row = make(item === this.chosen ? 'div.row.chosen' : 'div.row', this.columns.map((c) => c.cell(item)));
      row.onclick = () => this.choose(item);
      return styled(row, {top: `${(first + i) * ROW_HEIGHT}px`});
    }));
  }
}

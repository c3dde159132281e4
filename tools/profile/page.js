// Draws a run's page from its data. Text reaches the page only as text nodes, never as markup.
'use strict';

const $ = (id) => document.getElementById(id);
const data = JSON.parse($('data').textContent);
const report = data.report;

const STALL_COLOURS = {
  selected: '#2fa66a', not_selected: '#9bd3ae', wait: '#8d9bb0', short_scoreboard: '#f0913a',
  long_scoreboard: '#de4b3f', math_pipe_throttle: '#9467d8', mio_throttle: '#e8c43c', lg_throttle: '#f08fa8',
  dispatch_stall: '#a9774f', barrier: '#3d84e0', membar: '#1d7f86', branch_resolving: '#a3ad3f',
  no_instruction: '#5f6b7c', imc_miss: '#c9a98b', drain: '#c2c9d4', gmma: '#c5a6f0', sleeping: '#7a8f6b',
  remote_operand: '#d450b8', busy_wait: '#3cc0d6', setfibernum: '#4f56c4',
};
const ROLE_COLOURS = ['#2b78d4', '#d9622b', '#1c9a6c', '#a75ccc', '#b58a12', '#1796ad', '#d14f86', '#6b7a90'];
const MEMORY_UNITS = /^(operand_bus|return_bus|load_store|banks|l1_tags|collectives|mbarriers|tma|l2_|dram)/;
const SUBPARTITIONS = [0, 1, 2, 3];
const REGISTERS = 512;

// Small pieces

const numberFormat = new Intl.NumberFormat('en');
const count = (value) => numberFormat.format(Math.round(value));
const percent = (value) => `${value.toFixed(1)}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
const baseName = (path) => path.slice(path.lastIndexOf('/') + 1);
const descending = (object) => Object.entries(object).filter(([, n]) => n > 0).sort((a, b) => b[1] - a[1]);
const meaningOf = (reason) => data.counters.find((c) => c.group === 'stalls' && c.key === reason).meaning;
const warpCycles = sum(Object.values(report.stalls));

/** `spec` is a tag and its classes: "div.card.tiles". */
function make(spec, ...children) {
  const [tag, ...classes] = spec.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
}

function styled(node, style) {
  Object.assign(node.style, style);
  return node;
}

function link(text, action) {
  return Object.assign(make('a', text), {href: '#instructions', onclick: action});
}

const swatch = (colour, spec = 'span.swatch') => styled(make(spec), {backgroundColor: colour});

/** Each part is [percent, colour]. */
function bar(parts) {
  return make('div.bar', parts.map(([width, background]) => styled(make('i'), {width: `${width}%`, background})));
}

function table(rows) {
  const cell = (value) => (typeof value === 'number' ? make('td.number', count(value)) : make('td', value));
  return make('table', rows.map((row) => make('tr', row.map(cell))));
}

/** Shows `textAt(event)` beside the pointer. */
function explain(node, textAt) {
  const tip = $('tip');
  node.addEventListener('pointermove', (event) => {
    tip.textContent = textAt(event);
    tip.hidden = !tip.textContent;
    const left = event.clientX + 16;
    tip.style.left = `${left + tip.offsetWidth > innerWidth - 20 ? left - 32 - tip.offsetWidth : left}px`;
    tip.style.top = `${Math.max(0, Math.min(event.clientY + 16, innerHeight - tip.offsetHeight - 8))}px`;
  });
  node.addEventListener('pointerleave', () => { tip.hidden = true; });
  return node;
}

/** How far across `node` the pointer is, from 0 to just below 1. */
function across(node, event) {
  const box = node.getBoundingClientRect();
  return Math.min(Math.max((event.clientX - box.left) / box.width, 0), 0.999999);
}

/** Stacks layers of [values, colour], a step for each value. The last step may be cut short by `steps`. */
function areaChart(layers, top, steps, height) {
  const shape = (tag, attributes) => {
    const node = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    return node;
  };
  const chart = shape('svg', {viewBox: `0 0 ${steps} 100`, preserveAspectRatio: 'none', height});
  let level = [];
  for (const [values, fill] of layers) {
    level = values.map((value, i) => value + (level[i] ?? 0));
    const outline = level.map((value, i) => `V${(100 - 100 * value / (top || 1)).toFixed(1)}H${i + 1}`);
    chart.prepend(styled(shape('path', {d: `M0 100${outline.join('')}V100Z`}), {fill}));
  }
  return chart;
}

const track = (name, ...contents) => make('div.track', make('div', name), make('div', contents));

/** Round numbers from 0 to `end`. */
function axis(end, step = [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(Math.max(end / 10, 1))))
                            .find((n) => end / n <= 10)) {
  const ticks = Array.from({length: Math.ceil(end / step - 0.4)}, (_, i) => i * step);
  return make('div.axis', ticks.map((at) => styled(make('span', count(at)), {left: `${100 * at / end}%`})));
}

function stallBars(stalls, most = Infinity) {
  const total = sum(Object.values(stalls));
  return descending(stalls).slice(0, most).flatMap(([reason, cycles]) => [
    make('span', reason), bar([[100 * cycles / total, STALL_COLOURS[reason]]]),
    make('span.number', percent(100 * cycles / total)),
  ].map((node) => explain(node, () => `${meaningOf(reason)}\n${count(cycles)} warp-cycles`)));
}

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

// Source lines and instructions

const CONFLICTS = [
  ['smem_bank_conflicts', 'Bank conflicts', 'Passes over the banks of shared memory beyond the ideal'],
  ['register_port_cycles', 'Register port waits', 'Cycles for which it held up the issue stage, for the ports of the register banks: by a conflict, or as IMAD.WIDE always does'],
  ['remote_sources', 'Remote sources', 'Source registers in another subpartition. One that is still staged is not fetched again.'],
  ['port_conflicts', 'Remote conflicts', 'Cycles that its remote reads lost at the arbiter'],
].slice(0, report.fiber?.remote_reads ? 4 : 2);

const lines = data.lines.map((line) => ({...line, stalls: {}, cycles: 0, issues: 0, instructions: []}));
const instructions = report.instructions.map((entry, i) => {
  const item = {...entry, ...data.instructions[i], listingLine: entry.line, issues: entry.stalls.selected ?? 0};
  item.cycles = sum(Object.values(item.stalls));
  const line = item.sourceLine = lines[item.source_index];
  if (!line) return item;
  line.instructions.push(item);
  for (const key of ['cycles', 'issues', ...CONFLICTS.map(([name]) => name)]) line[key] = (line[key] ?? 0) + (item[key] ?? 0);
  for (const [reason, cycles] of Object.entries(item.stalls)) line.stalls[reason] = (line.stalls[reason] ?? 0) + cycles;
  return item;
});
const slowestOf = (items) => items.reduce((a, b) => (b.cycles > a.cycles ? b : a));
const placeOf = (line) => `${baseName(line.file)}:${line.line}`;
const offsetOf = (item) => item.offset.toString(16).padStart(4, '0');

function titled(node, title) {
  return Object.assign(node, {title});
}

function sourceColumns(lineOf) {
  const place = (line) => titled(make('div.dim.place', make('bdi', placeOf(line))), `${line.file}:${line.line}`);
  const text = (line) => (line.text === null ? make('div.dim', '(no text)') : titled(make('code', line.text), line.text));
  const cell = (draw) => (item) => (lineOf(item) ? draw(lineOf(item)) : make('div'));
  return [
    {title: 'Line', width: '150px', cell: cell(place),
     key: (item) => `${lineOf(item)?.file}\n${String(lineOf(item)?.line).padStart(10)}`},
    {title: 'Source', width: 'minmax(0, 1fr)', cell: cell(text), key: (item) => lineOf(item)?.text ?? ''},
  ];
}

function figureColumns(items) {
  const most = largest(items.map((item) => item.cycles));
  const counted = (key, title, help) => ({
    title, help, width: '78px', number: true, key: (item) => item[key] ?? 0,
    cell: (item) => make('div.number', item[key] ? count(item[key]) : ''),
  });
  const states = (item) => {
    const stalls = descending(item.stalls);
    return titled(make('div', bar(stalls.map(([reason, n]) => [100 * n / most, STALL_COLOURS[reason]]))),
                  stalls.map(([reason, n]) => `${reason}: ${count(n)}`).join('\n'));
  };
  const share = {...counted('cycles', 'Share', 'Of all warp-cycles'), width: '58px'};
  return [
    {...share, cell: (item) => make('div.number', percent(100 * item.cycles / warpCycles))},
    {title: 'Warp-cycles by state', width: '170px', key: (item) => -item.cycles, cell: states},
    counted('issues', 'Issued'),
    ...CONFLICTS.map((conflict) => counted(...conflict)),
  ];
}

const instructionList = new List($('instruction-table'), [
  {title: 'Offset', width: '56px', key: (item) => item.offset, cell: (item) => make('code.dim', offsetOf(item))},
  {title: 'Instruction', width: 'minmax(0, 1fr)', key: (item) => item.text,
   cell: (item) => titled(make('code', item.text), item.text)},
  ...(lines.length ? sourceColumns((item) => item.sourceLine) : []),
  ...figureColumns(instructions),
], 18, drawDetail);

let onlyLine = null;

function filterInstructions() {
  const wanted = $('search').value.toLowerCase();
  const matches = (item) => [item.text, item.source, item.sourceLine?.text].some((text) => text?.toLowerCase().includes(wanted));
  const items = (onlyLine?.instructions ?? instructions).filter(matches);
  instructionList.show(items);
  $('line-filter').hidden = !onlyLine;
  $('line-filter').textContent = onlyLine ? `Only ${placeOf(onlyLine)} ✕` : '';
  $('shown').textContent = `${count(items.length)} of ${plural(instructions.length, 'instruction')} that ran: ` +
                           `${percent(100 * sum(items.map((item) => item.cycles)) / warpCycles)} of warp-cycles`;
}

/** With the instructions of `line` alone, if there is one. */
function goTo(item, line = null) {
  onlyLine = line;
  $('search').value = '';
  filterInstructions();
  instructionList.choose(item);
}

function drawDetail(item) {
  const fact = (name, ...value) => make('p', make('span.dim', `${name} `), value);
  const line = item.sourceLine;
  const awaited = instructions.find((other) => other.pc === item.awaited);
  const busy = descending(item.busy ?? {}).map(([unit, cycles]) => `${unit} ${count(cycles)}`);
  $('detail').replaceChildren(make('div.pair', make('div',
      make('p', make('code', make('b', item.text), make('span.dim', `  ${item.control}`))),
      line ? fact(`${line.file}:${line.line}`, make('code', line.text)) : fact('Line of the listing', item.listingLine),
      awaited && fact('Its scoreboard waits for', link(make('code', `${offsetOf(awaited)} ${awaited.text}`), () => goTo(awaited)),
                      awaited.sourceLine && ` (${placeOf(awaited.sourceLine)})`),
      busy.length > 0 && fact('Busy cycles', busy.join(' · ')),
      'live_registers' in item && fact('Live registers', item.live_registers)),
    make('div.bars', stallBars(item.stalls, 6))));
}

function drawCode() {
  $('search').oninput = filterInstructions;
  $('line-filter').onclick = () => goTo(instructionList.chosen);
  goTo(slowestOf(instructions));
  $('source-warnings').append(...data.source_warnings.map((text) => make('p.warning', text)));
  if (!lines.length) {
    $('source-note').textContent = 'This kernel has no source lines. Build it with nvcc -lineinfo, or name its .cu in the launch file.';
    return;
  }
  $('source-note').textContent = 'Click a line to list its instructions below.';
  const [place, text] = sourceColumns((line) => line);
  const figures = figureColumns(lines);
  const list = new List($('line-table'), [{...place, width: '206px'}, text, ...figures], 10,
                        (line) => goTo(slowestOf(line.instructions), line));
  list.order = figures[0];
  list.show(lines);
  $('line-table').append(stallLegend());
}

// Summary

const stallLegend = () => make('div.legend', descending(report.stalls).map(([reason]) =>
  explain(make('span', swatch(STALL_COLOURS[reason]), reason), () => meaningOf(reason))));

function unitColour(key) {
  if (report.bottleneck.kind === 'unit' && key === report.bottleneck.key) return 'var(--hot)';
  if (key === 'crossbar') return STALL_COLOURS.remote_operand;
  return MEMORY_UNITS.test(key) ? '#2aa79b' : 'var(--accent)';
}

function drawVerdicts() {
  const {bottleneck, slowest_line: slowest} = report;
  $('bottleneck').append(make('div.label', 'Bottleneck'), make('div.name', bottleneck.name),
                         make('p', bottleneck.evidence), make('p.note', bottleneck.advice));
  const line = lines.find((other) => other.file === slowest.file && other.line === slowest.line);
  const open = () => goTo(slowestOf(line?.instructions ?? instructions), line);
  const conflicts = slowest.smem_bank_conflicts ? `, with ${plural(slowest.smem_bank_conflicts, 'bank conflict')}` : '';
  $('slowest').append(
      make('div.label', slowest.in_listing ? 'Slowest line of the listing' : 'Slowest line'),
      make('div.name', link(placeOf(slowest), open)),
      slowest.text === null ? make('p.note', 'Its text is not at hand: see “Source lines”.') : make('code', slowest.text),
      make('p', `${percent(slowest.share_pct)} of warp-cycles, mostly ${slowest.mostly}${conflicts}.`));
}

function drawTiles() {
  const tile = (label, value, note, spec = 'b') =>
    make('div', make('div.label', label), make(spec, value), make('div.note', note));
  const product = (extents) => extents.reduce((a, b) => a * b);
  const microseconds = report.cycles / report.resolved_config['chip.clock_mhz'];
  const checks = new Map([[true, ['match', 'b.good']], [false, ['differ', 'b.bad']], [null, ['not checked', 'b']]]);
  const [verdict, spec] = checks.get(report.outputs_match);
  $('tiles').append(
      tile('Cycles', count(report.cycles), `${microseconds.toFixed(2)} µs${report.cycles_estimated ? ', by the busiest SM' : ''}`),
      tile('Instructions', count(report.warp_instructions), `${(report.warp_instructions / report.cycles).toFixed(2)} a cycle, of 4`),
      tile('Tensor use', percent(report.tensor_utilisation_pct), 'of the dense peak'),
      tile('Live warps', (warpCycles / report.cycles).toFixed(1), 'on average'),
      tile('Bank conflicts', count(report.smem_bank_conflicts), `of ${count(report.smem_wavefronts)} passes`),
      tile('Grid', plural(product(report.grid), 'CTA'),
           `of ${product(report.block)} threads${report.cycles_estimated ? `, ${count(report.timed_ctas)} timed` : ''}`),
      tile('Energy', `${report.energy.total_uj.toFixed(2)} µJ`, 'estimated'),
      tile('Outputs', verdict, plural(report.outputs.length, 'buffer') + ' compared', spec));
  if (report.cosim) $('tiles').append(tile('RTL', count(report.cosim.mismatches), 'mismatches', report.cosim.mismatches ? 'b.bad' : 'b.good'));
}

function drawSummary() {
  $('title').append(report.kernel, styled(make('span', ` on ${report.config}`), {fontWeight: 400, opacity: 0.75}));
  $('title').title = report.kernel;
  drawVerdicts();
  drawTiles();
  const busiest = Object.entries(report.units).filter(([, unit]) => unit.busiest_pct >= 0.05)
                      .sort((a, b) => b[1].busiest_pct - a[1].busiest_pct);
  for (const [key, unit] of busiest.slice(0, 10).sort((a, b) => b[1].busy_pct - a[1].busy_pct)) {
    const shape = bar([[unit.busy_pct, unitColour(key)]]);
    if (unit.busiest_pct - unit.busy_pct >= 1) shape.append(styled(make('u'), {left: `${unit.busiest_pct}%`}));
    $('unit-bars').append(make('span', data.unit_names[key]), shape, make('span.number', percent(unit.busy_pct)));
  }
  $('stall-bars').append(...stallBars(report.stalls, 10));
}

// Timeline

function drawTimeline() {
  const {width, units, stalls, port_conflicts: conflicts} = data.timeline;
  const steps = report.cycles / width;
  const cyclesIn = (column) => Math.min(width, report.cycles - column * width);
  const perCycle = (values) => values.map((value, column) => value / cyclesIn(column));
  const states = Object.keys(STALL_COLOURS).filter((reason) => report.stalls[reason]).map((reason) => [reason, perCycle(stalls[reason])]);
  const mostWarps = largest(conflicts.map((_, column) => sum(states.map(([, warps]) => warps[column]))));
  const shown = Object.keys(report.units).filter((key) => report.units[key].busiest_pct >= 1 || largest(units[key]) >= 25);
  const stateChart = areaChart(states.map(([reason, warps]) => [warps, STALL_COLOURS[reason]]), mostWarps, steps, 96);
  const cursor = make('div.cursor');
  const home = $('tracks');
  cursor.hidden = true;
  home.append(
      track(make('span.dim', 'Cycle'), axis(report.cycles)),
      track(`Warp states, up to ${count(mostWarps)}`, stateChart),
      ...shown.map((key) => track(data.unit_names[key], areaChart([[units[key], unitColour(key)]], 100, steps, key === 'tensor' ? 44 : 22))),
      ...(largest(conflicts) ? [track('Remote conflicts', areaChart([[perCycle(conflicts), STALL_COLOURS.dispatch_stall]], 4, steps, 22))] : []),
      track('', stallLegend()), cursor);
  const note = `A unit's row goes from idle to always busy. A column is ${plural(width, 'cycle')}. `;
  $('timeline-note').textContent = `${note}Drag over a stretch for the option that traces it.`;

  let dragStart = null;
  const columnAt = (event) => Math.floor(across(stateChart, event) * steps);
  const stretchAt = (event) => [Math.min(dragStart ?? Infinity, columnAt(event)), Math.max(dragStart ?? 0, columnAt(event)) + 1];
  const inCycles = (columns) => columns.map((column) => Math.min(column * width, report.cycles));
  home.onpointerdown = (event) => { dragStart = columnAt(event); };
  home.onpointerup = (event) => {
    $('timeline-note').replaceChildren(note, 'For Perfetto: ', make('code', `--trace run.json --trace-cycles ${inCycles(stretchAt(event)).join(':')}`));
    dragStart = null;
  };
  home.onpointerleave = () => {
    cursor.hidden = true;
    dragStart = null;
  };
  explain(home, (event) => {
    cursor.hidden = event.target.closest('.legend') !== null;
    if (cursor.hidden) return event.target.closest('.legend > span') ? $('tip').textContent : '';
    const [first, end] = stretchAt(event);
    const [from, to] = inCycles([first, end]);
    const box = stateChart.getBoundingClientRect();
    styled(cursor, {left: `${box.left - home.getBoundingClientRect().left + box.width * from / report.cycles}px`,
                    width: `${box.width * (to - from) / report.cycles}px`});
    const mean = (values) => sum(values.slice(first, end).map((value, i) => value * cyclesIn(first + i))) / (to - from);
    const top = (rows, most) => descending(Object.fromEntries(rows.map(([name, values]) => [name, mean(values)]))).slice(0, most);
    return [`Cycles ${count(from)} to ${count(to)}`,
            ...top(shown.map((key) => [data.unit_names[key], units[key]]), 8).map(([name, pct]) => `${name}: ${percent(pct)}`), '',
            ...top(states, 5).map(([reason, warps]) => `${reason}: ${warps.toFixed(1)} warps`)].join('\n');
  });
}

// Register file

/** "0–3, 8" */
function ranges(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(', ');
}

function phaseTitle(phase) {
  if (phase.begun_by === null) return 'From the launch';
  const start = instructions.find((item) => item.pc === phase.begun_by);
  const opcode = /SETFIBERNUM|USETMAXREG/.exec(start.text)[0];
  return ['After ', link(`${opcode} at ${start.sourceLine ? placeOf(start.sourceLine) : offsetOf(start)}`, () => goTo(start))];
}

function drawPhase(phase, allCycles) {
  const roleName = (role) => String.fromCharCode(65 + role % 26) + (role < 26 ? '' : Math.floor(role / 26));
  const roleColour = (role) => ROLE_COLOURS[role % ROLE_COLOURS.length];
  const names = (roles) => roles.map(roleName).join('+');
  const registers = [];
  for (const [address, reads, writes, remote, owner, writers, readers] of phase.registers) {
    const shared = writers.length + readers.length > 0;
    const ownersRole = phase.roles.findIndex((role) => role.wefts.includes(owner));
    // A weft may fill a shared register through its own window.
    const from = writers.length || owner === null ? writers : [ownersRole];
    const label = shared ? `${names(from)} → ${names(readers)}`.trim() : `weft ${owner}`;
    registers[address] = {reads, writes, remote, shared, label, role: shared ? from[0] ?? readers[0] : ownersRole};
  }
  const busiest = largest(phase.registers.map(([, reads, writes]) => reads + writes));
  const rows = SUBPARTITIONS.map((subpartition) => {
    const own = Array.from({length: REGISTERS}, (_, i) => registers[subpartition * REGISTERS + i]);
    // A weft's block spans the registers that it skips.
    const blocks = [];
    own.forEach((used, i) => {
      const last = blocks.at(-1);
      if (used && last?.label === used.label && i - last.end <= (used.shared ? 0 : 8)) last.end = i + 1;
      else if (used) blocks.push({...used, first: i, end: i + 1});
    });
    const strip = make('div.strip', blocks.map((block) => {
      const size = block.end - block.first;
      const label = [block.label, block.label.replace('weft ', ''), ''].find((text) => text.length * 3 <= size);
      return styled(make(block.shared ? 'span.shared' : 'span', label), {
        left: `${100 * block.first / REGISTERS}%`, width: `${100 * size / REGISTERS}%`, backgroundColor: roleColour(block.role)});
    }));
    const accesses = own.map((used) => (used ? used.reads + used.writes : 0));
    const row = make('div', strip, areaChart([[accesses, '#8d9bb0']], busiest, REGISTERS, 13));
    return track(`Subpartition ${subpartition}`, explain(row, (event) => {
      const index = Math.floor(across(row, event) * REGISTERS);
      const used = own[index];
      const name = `Register ${subpartition * REGISTERS + index}, bank ${index % 2}`;
      if (!used) return `${name}\nNot used in this phase`;
      return `${name}\n${used.shared ? `Shared: ${used.label}` : `Of ${used.label}, role ${roleName(used.role)}`}\n` +
             `${plural(used.reads, 'read')}${used.remote ? `, ${count(used.remote)} of them remote` : ''}\n${plural(used.writes, 'write')}`;
    }));
  });
  const shared = registers.filter((used) => used.shared).length;
  const timeShare = 100 * phase.cycles / (allCycles || 1);
  const facts = [`${count(phase.fibers)} ${report.fiber ? 'fibers' : 'threads'}`, `${percent(timeShare)} of the time`,
                 `${count(phase.registers.length)} of 2,048 registers used${shared ? `, ${count(shared)} of them shared` : ''}`];
  const node = make('details.phase',
      make('summary', make('b', phaseTitle(phase)), make('span.note', facts.join(' · '))),
      make('div.legend', phase.roles.map((role, i) => make('span', swatch(roleColour(i)), make('b', roleName(i)),
          ` weft${role.wefts.length > 1 ? 's' : ''} ${ranges(role.wefts)}`, make('span.dim', role.work.length > 0 && `: ${role.work.join(', ')}`))),
        shared > 0 && make('span', swatch('#6b7a90', 'span.swatch.shared'), 'shared: writers → readers')),
      track('', axis(REGISTERS, 64)), rows);
  return Object.assign(node, {open: timeShare >= 2 || allCycles === 0});
}

function drawRegisters() {
  const {phases, left_some_out: leftSomeOut} = data.register_map;
  const allCycles = sum(phases.map((phase) => phase.cycles));
  $('phases').append(...phases.map((phase) => drawPhase(phase, allCycles)));
  if (leftSomeOut) $('phases').append(make('p.warning', `Only the first ${phases.length} phases are shown.`));
}

// Crossbar and counters

function heatTable(title, corner, headings, valueAt, colour) {
  const values = SUBPARTITIONS.map((row) => headings.map((_, column) => valueAt(row, column)));
  const most = largest(values.flat()) || 1;
  const cell = (value) => styled(make('td.number', value ? count(value) : '·'),
                                 {background: `color-mix(in srgb, ${colour} ${55 * value / most}%, var(--well))`});
  return make('div.scrolls', make('h3', title), make('table.matrix',
      make('tr', make('th'), headings.map((text) => make('th.number', text))),
      values.map((row, i) => make('tr', make('th', `${corner} ${i}`), row.map(cell)))));
}

function drawCrossbar() {
  const fiber = report.fiber;
  if (!fiber?.remote_reads) {
    $('crossbar-note').textContent = fiber ? 'No instruction read a register of another subpartition.' : `${report.config} has no crossbar: it comes with FIBER.`;
    return;
  }
  const {carried, conflicts} = data.crossbar;
  $('crossbar-note').textContent =
      `It delivered ${plural(fiber.remote_reads, 'register')}, ${(fiber.remote_reads / report.cycles).toFixed(2)} a cycle. ` +
      `${percent(100 * fiber.merged_reads / fiber.remote_reads)} shared a bank read with another receiver. ` +
      `Requests lost ${plural(fiber.port_conflicts, 'cycle')} at the arbiter. The timeline has both over time.`;
  $('crossbar-tables').append(
      heatTable('Registers delivered', 'From subpartition', SUBPARTITIONS.map((i) => `to ${i}`),
                (from, to) => carried[4 * from + to], STALL_COLOURS.remote_operand),
      heatTable('Cycles lost at each bank', 'Subpartition', ['bank 0', 'bank 1'],
                (subpartition, bank) => conflicts[2 * subpartition + bank], STALL_COLOURS.short_scoreboard));
}

function drawCounters() {
  const counters = data.counters.filter(({group}) => group === '' || (group === 'fiber' && report.fiber));
  $('counter-table').append(table(counters.map(({group, key, meaning}) =>
    [make('code', group ? `${group}.${key}` : key), (group ? report[group] : report)[key], make('span.dim', meaning)])));
  const values = {launch: report.launch, kernel_sha256: report.kernel_sha256, ...report.resolved_config};
  $('config-table').append(table(Object.entries(values).map(([key, value]) => [make('code', key), String(value)])));
}

$('theme').onclick = () => {
  const root = document.documentElement.style;
  const dark = root.colorScheme ? root.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  root.colorScheme = dark ? 'light' : 'dark';
};
drawSummary();
drawTimeline();
drawCode();
drawRegisters();
drawCrossbar();
drawCounters();

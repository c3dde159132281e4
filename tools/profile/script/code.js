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

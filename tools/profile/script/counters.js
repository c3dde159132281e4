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

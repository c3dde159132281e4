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

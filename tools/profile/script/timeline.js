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

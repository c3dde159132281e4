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

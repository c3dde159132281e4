// Small pieces. Text reaches the page only as text nodes, never as markup.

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

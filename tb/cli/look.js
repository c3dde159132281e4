// Put at the start of a page by watched_run_test.cpp. It uses the page, and leaves what it saw as JSON.
(() => {
  const problems = [];
  const all = (selector) => [...document.querySelectorAll(selector)];
  const total = (values) => values.reduce((a, b) => a + (b ?? 0), 0);
  // What fails to load, or is refused by the page's policy, has an element for its target.
  addEventListener('error', (event) => problems.push(event.message ?? `request by ${event.target.tagName}`), true);

  function useProfile(seen) {
    const {timeline, crossbar, instructions, report: {cycles}} = JSON.parse(all('#data')[0].textContent);
    const widthOf = (column) => Math.min(timeline.width, cycles - column * timeline.width);
    seen.sums = {
      tensor_pct: total(timeline.units.tensor.map((pct, column) => pct * widthOf(column))) / cycles,
      issued: total(timeline.stalls.selected),
      carried: total(crossbar.carried),
      port_conflicts: total(instructions.map((instruction) => instruction.port_conflicts)),
    };
    const [list] = all('#instruction-table .list');
    list.scrollTop = list.scrollHeight;
    list.dispatchEvent(new Event('scroll'));
    seen.last_row = all('#instruction-table .row').at(-1).textContent;
    const [search] = all('#search');
    search.value = '0x5EED';
    search.dispatchEvent(new Event('input'));
    seen.found = list.textContent;
    for (const selector of ['#line-table .rows .row', '#line-filter', '.heading button', '#detail a', '#slowest a', '#theme'])
      all(selector).slice(0, 3).forEach((node) => node.click());
    for (const node of ['#tracks', '.strip', '.bars span', '.legend span'].map((selector) => all(selector).at(-1))) {
      for (const type of ['pointerdown', 'pointermove', 'pointerup'])
        node.dispatchEvent(new PointerEvent(type, {clientX: 400, bubbles: true}));
    }
  }

  addEventListener('load', () => {
    const seen = {
      problems,
      title: document.title,
      elements: all('*').length,
      sections: Object.fromEntries(all('section').map((section) => [section.id, section.textContent])),
    };
    if (all('#data').length > 0) useProfile(seen);
    problems.push(...performance.getEntriesByType('resource').map((entry) => `request for ${entry.name}`));
    document.body.replaceChildren(Object.assign(document.createElement('xmp'), {textContent: JSON.stringify(seen)}));
  });
})();

// The run's data, and the page's colours. The files of this folder are joined into one script.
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

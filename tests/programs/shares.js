// Workloads for Node's tests: node shares.js NAME MILLISECONDS_OF_CPU.
'use strict';
const threads = require('worker_threads');

function six(x) {
  for (let i = 0; i < 60000; i++) x = (Math.imul(x, 31) + i) | 0; // the loop of six
  return x;
}

function three(x) {
  for (let i = 0; i < 30000; i++) x = (Math.imul(x, 31) + i) | 0;
  return x;
}

function one(x) {
  for (let i = 0; i < 10000; i++) x = (Math.imul(x, 31) + i) | 0;
  return x;
}

// V8 does not report what it inlines, and it inlines no call that has several targets.
const parts = [six, three, one];

function shares(x) {
  for (const part of parts) x = part(x);
  return x;
}

function run(work, milliseconds) {
  const before = process.cpuUsage();
  let x = 1;
  while (process.cpuUsage(before).user < milliseconds * 1000) {
    for (let i = 0; i < 20; i++) x = work(x);
    // Pauses of varying length keep the rounds from falling into step with the sampler.
    for (let i = Math.floor(Math.random() * 100000); i > 0; i--) x = (Math.imul(x, 29) + i) | 0;
  }
}

// Code is made and dropped all the time, so the collector moves what stays and reuses the rest.
// `caller_N` calls `callee_N` and nothing else does, which shows a wrong name in any stack.
function churn(rounds) {
  const kept = [];
  for (let round = 0; round < rounds; round++) {
    const made = [];
    for (let n = round * 40; n < round * 40 + 40; n++) {
      made.push(new Function(`
        function callee_${n}(x) { for (let i = 0; i < 3000; i++) x = (x * 3 + i) & 0xffff; return x; }
        return function caller_${n}(x) { return callee_${n}(x) + 1; };`)());
    }
    kept.push(made[7], made[29]);
    for (const caller of [...made, ...kept, ...kept]) for (let i = 0; i < 3; i++) caller(i);
    made.length = 0;
    global.gc();
  }
}

const [name, amount] = threads.workerData ?? process.argv.slice(2);
if (name === 'shares') run(shares, amount);
if (name === 'churn') churn(amount);
if (name === 'worker') new threads.Worker(__filename, { workerData: ['shares', amount] });
if (threads.isMainThread) console.log('done');

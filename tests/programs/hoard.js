// Keeps replacing objects that live long enough for the collector to copy them.
const kept = new Array(50000);

function hoard(round) {
    for (let i = 0; i < 5000; i++) kept[(round * 5000 + i) % kept.length] = { pair: [i, round] };
}

for (let round = 0; process.cpuUsage().user < 800000; round++) hoard(round);

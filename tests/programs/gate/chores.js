// Fixed work in Node's library. With the argument `one` or `all`, it repeats that many of its
// chores along the way, so that it uses a tenth more CPU time.
const util = require("util");
const zlib = require("zlib");

const orders = Array.from({ length: 200 }, (_, i) => ({ id: i, item: `item ${(i * 7919) % 997}` }));
const text = JSON.stringify(orders);

function serialise() {
    for (let i = 0; i < 4; i++) JSON.stringify(JSON.parse(text));
}

function describe() {
    util.inspect(orders);
}

function compress() {
    for (let i = 0; i < 3; i++) zlib.gunzipSync(zlib.gzipSync(text));
}

function search() {
    for (let i = 0; i < 4; i++) text.replace(/item (\d+)/g, (_, number) => number.padStart(5));
}

function allChores() {
    for (const chore of [serialise, describe, compress, search]) chore();
}

function cpuTime() {
    const { user, system } = process.cpuUsage();
    return user + system;
}

const more = { one: compress, all: allChores }[process.argv[2]];
for (let round = 0, added = 0, began; round < 300; round++) {
    allChores();
    while (11 * added < (began = cpuTime()) && more) {
        more();
        added += cpuTime() - began;
    }
}

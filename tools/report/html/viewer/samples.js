// The samples of one view, in order of time, and sums over a range of time and some threads.

import { runningSum } from "./pack.js";
import { kindNumber, KINDS } from "./theme.js";

/** @import { Unit } from "./format.js" */
/** @import { Column, Pack } from "./pack.js" */

/**
 * @typedef {object} View
 * @property {number} index of its columns
 * @property {string} key its name in the URL
 * @property {"cpu" | "off-cpu" | "await" | "alloc" | "heap" | "exceptions" | "locks"} kind
 * @property {string} event
 * @property {Unit} unit
 * @property {number} frequency
 * @property {number} lost
 * @property {boolean} logical its samples have logical stacks too
 * @property {number} requestWeightSteps what stands for 1 in the column `requestWeight`, which a
 *     view has if requests were sampled; or 0
 */

/**
 * @typedef {object} Filter
 * @property {[number, number] | null} range
 * @property {Uint8Array | null} threads a flag for each
 */

/**
 * Weights in equal bins of time, each split into layers.
 * @typedef {{from: number, to: number, count: number, layers: number, values: Float64Array}} Bins
 */

/**
 * @param {[number, number]} span
 * @param {number} count
 * @param {number} layers
 * @returns {Bins}
 */
export function makeBins([from, to], count, layers) {
    return { from, to, count, layers, values: new Float64Array(count * layers) };
}

/**
 * Adds a weight that is spread evenly over `duration`, which may be 0.
 * @param {Bins} bins
 * @param {number} layer
 * @param {number} time
 * @param {number} duration
 * @param {number} weight
 */
export function addToBins({ from, to, count, layers, values }, layer, time, duration, weight) {
    const scale = count / (to - from);
    const start = (time - from) * scale;
    if (!duration) {
        if (start >= 0 && start < count) values[Math.floor(start) * layers + layer] += weight;
        return;
    }
    const end = start + duration * scale;
    for (let bin = Math.max(Math.floor(start), 0); bin < Math.min(end, count); bin++) {
        const part = Math.min(end, bin + 1) - Math.max(start, bin);
        values[bin * layers + layer] += (weight * part) / (end - start);
    }
}

/**
 * The columns of a view, each decoded when it is first asked for.
 * @param {Pack} pack
 * @param {View} view
 */
export function sampleColumns(pack, view) {
    /** @type {Map<string, Column>} */
    const known = new Map();
    /** @param {string} name */
    const read = (name) => pack.column(`samples${view.index}.${name}`);
    return (/** @type {string} */ name) => {
        const column = known.get(name) ?? (name === "time" ? runningSum(read("step")) : read(name));
        known.set(name, column);
        return column;
    };
}

/**
 * The same columns, with only the rows that have a value in one of them.
 * @param {(name: string) => Column} columns
 * @param {string} key
 * @param {number} value
 */
export function columnsWhere(columns, key, value) {
    const values = columns(key);
    const rows = new Uint32Array(values.length);
    let count = 0;
    for (let i = 0; i < values.length; i++) if (values[i] === value) rows[count++] = i;
    return (/** @type {string} */ name) => {
        const all = columns(name);
        const some = all.slice(0, count);
        for (let i = 0; i < count; i++) some[i] = all[rows[i]];
        return some;
    };
}

/**
 * The same columns, with the weights that suit a question if requests were sampled: only the bursts
 * know endpoints and logical stacks, and stand for all, while a single request stands for itself.
 * tools/formats/requests.h has the rules.
 * @param {(name: string) => Column} columns
 * @param {View} view
 * @param {"bursts" | "single"} question
 */
export function columnsWeighedFor(columns, { kind, requestWeightSteps: steps }, question) {
    const areWeighed = kind === "await";
    if (!steps || areWeighed === (question === "bursts")) return columns;
    const factors = columns("requestWeight");
    const weights = Float64Array.from(columns("weight"), (weight, i) =>
        areWeighed ? weight / Math.max(factors[i] / steps, 1) : (weight * factors[i]) / steps,
    );
    return (/** @type {string} */ name) => (name === "weight" ? weights : columns(name));
}

/**
 * @param {Column} sorted
 * @param {number} value
 */
function countBelow(sorted, value) {
    let [low, high] = [0, sorted.length];
    while (low < high) {
        const middle = (low + high) >>> 1;
        if (sorted[middle] < value) low = middle + 1;
        else high = middle;
    }
    return low;
}

export class Samples {
    /**
     * @param {View} view
     * @param {(name: string) => Column} column
     * @param {number} threadCount
     * @param {{logical?: boolean, mine?: boolean}} stacks
     */
    constructor(view, column, threadCount, { logical, mine }) {
        this.view = view;
        this.column = column;
        this.time = column("time");
        this.sampledNode = column(logical ? "logicalNode" : "node");
        /** For "My code", a stack that has none ends in where its time went. */
        this.node = mine
            ? column(logical ? "logicalOwnerless" : "ownerless").map(
                  (node, i) => node || this.sampledNode[i],
              )
            : this.sampledNode;
        this.thread = column("thread");
        this.weight = column("weight");
        this.kind = column("kind");
        if (view.kind === "await") this.kind.fill(kindNumber("awaiting"));
        if (view.kind === "heap") this.kind.fill(kindNumber("type"));
        this.end = column(logical ? "logicalEnd" : "end");
        this.count = this.time.length;
        /** A wait lasts from its time for as long as it weighs. */
        this.areWaits = this.view.unit === "microseconds";

        /** As `weighThreads` gives it for all of the time. */
        this.threadWeights = {
            all: new Float64Array(threadCount),
            compiling: new Float64Array(threadCount),
        };
        const [{ all, compiling }, compiler] = [this.threadWeights, kindNumber("compiler")];
        this.threadStart = new Uint32Array(threadCount + 1);
        for (let i = 0; i < this.count; i++) {
            const thread = this.thread[i];
            this.threadStart[thread + 1]++;
            all[thread] += this.weight[i];
            if (this.kind[i] === compiler) compiling[thread] += this.weight[i];
        }
        for (let i = 0; i < threadCount; i++) this.threadStart[i + 1] += this.threadStart[i];
        const next = this.threadStart.slice();
        /** The samples' numbers, thread by thread. */
        this.byThread = new Uint32Array(this.count);
        for (let i = 0; i < this.count; i++) this.byThread[next[this.thread[i]]++] = i;
    }

    /** The same samples as they count for endpoints. */
    ofBursts() {
        const columns = columnsWeighedFor(this.column, this.view, "bursts");
        return columns === this.column
            ? this
            : new Samples(this.view, columns, this.threadWeights.all.length, {});
    }

    /**
     * The first and the end of the samples that may count in a range.
     * @param {Filter["range"]} range
     */
    rowsNear(range) {
        if (!range) return [0, this.count];
        const [first, end] = range.map((time) => countBelow(this.time, time));
        return [this.areWaits ? 0 : first, end];
    }

    /**
     * The part of a sample's weight that passes a filter. A wait counts for as far as it lies in
     * the range.
     * @param {number} i
     * @param {Filter} filter
     */
    weightIn(i, { range, threads }) {
        if (threads && !threads[this.thread[i]]) return 0;
        const time = this.time[i];
        const weight = this.weight[i];
        if (!range) return weight;
        if (!this.areWaits) return time >= range[0] && time < range[1] ? weight : 0;
        return Math.max(Math.min(time + weight, range[1]) - Math.max(time, range[0]), 0);
    }

    /**
     * @param {Filter} filter
     * @param {number} nodeCount
     */
    select(filter, nodeCount) {
        const self = new Float64Array(nodeCount);
        const byKind = new Float64Array(KINDS.length);
        const [first, end] = this.rowsNear(filter.range);
        let count = 0;
        for (let i = first; i < end; i++) {
            const weight = this.weightIn(i, filter);
            if (!weight) continue;
            count++;
            self[this.node[i]] += weight;
            byKind[this.kind[i]] += weight;
        }
        return { self, byKind, count };
    }

    /**
     * @param {Bins} bins
     * @param {number} layer
     * @param {number} i
     */
    addTo(bins, layer, i) {
        addToBins(bins, layer, this.time[i], this.areWaits ? this.weight[i] : 0, this.weight[i]);
    }

    /**
     * @param {Bins} bins with a layer for each kind of code
     * @param {number} thread
     * @param {number} [kind] the only one to add
     */
    addThreadTo(bins, thread, kind) {
        for (let at = this.threadStart[thread]; at < this.threadStart[thread + 1]; at++) {
            const i = this.byThread[at];
            if (kind === undefined || kind === this.kind[i]) this.addTo(bins, this.kind[i], i);
        }
    }

    /**
     * What each thread weighs in a range, and how much of that is in a JIT compiler.
     * @param {Filter["range"]} range
     */
    weighThreads(range) {
        if (!range) return this.threadWeights;
        const [all, compiling] = [0, 1].map(() => new Float64Array(this.threadWeights.all.length));
        const [filter, compiler] = [{ range, threads: null }, kindNumber("compiler")];
        const [first, end] = this.rowsNear(range);
        for (let i = first; i < end; i++) {
            const weight = this.weightIn(i, filter);
            all[this.thread[i]] += weight;
            if (this.kind[i] === compiler) compiling[this.thread[i]] += weight;
        }
        return { all, compiling };
    }

    /**
     * The weight of each value of a column that has any.
     * @param {"endpoint" | "origin"} name
     * @param {Filter} filter
     */
    weighBy(name, filter) {
        const values = this.column(name);
        const [first, end] = this.rowsNear(filter.range);
        let highest = 0;
        for (let i = first; i < end; i++) highest = Math.max(highest, values[i]);
        const weights = new Float64Array(highest + 1);
        for (let i = first; i < end; i++) weights[values[i]] += this.weightIn(i, filter);
        return new Map([...weights.entries()].filter(([, weight]) => weight));
    }

    /**
     * The most that one thread can weigh in some microseconds; 0 if there is no such limit.
     * @param {number} duration
     */
    capacity(duration) {
        const { unit, frequency } = this.view;
        if (unit === "nanoseconds") return duration * 1000;
        if (unit === "samples") return (duration * frequency) / 1e6;
        return this.areWaits ? duration : 0;
    }
}

/**
 * How many samples have each value of a column.
 * @param {Column} column
 * @param {number} limit
 */
export function countValues(column, limit) {
    const counts = new Float64Array(limit);
    for (let i = 0; i < column.length; i++) counts[column[i]]++;
    return counts;
}

// The samples of one view, in order of time, and sums over a range of time and some threads.

import { runningSum } from "./pack.js";
import { KINDS } from "./theme.js";

/** @import { Unit } from "./format.js" */
/** @import { Column, Pack } from "./pack.js" */

/**
 * @typedef {object} View
 * @property {number} index of its columns
 * @property {string} key its name in the URL
 * @property {"cpu" | "off-cpu" | "alloc" | "exceptions" | "locks"} kind
 * @property {string} event
 * @property {Unit} unit
 * @property {number} frequency
 * @property {number} lost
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

export class Samples {
    /**
     * @param {Pack} pack
     * @param {number} index of the view
     */
    constructor(pack, index) {
        /** @type {View} */
        this.view = pack.head.views[index];
        /** @param {string} name */
        const column = (name) => pack.column(`samples${this.view.index}.${name}`);
        this.time = runningSum(column("step"));
        this.node = column("node");
        this.thread = column("thread");
        this.weight = column("weight");
        this.kind = column("kind");
        this.end = column("end");
        this.count = this.time.length;
        /** A wait lasts from its time for as long as it weighs. */
        this.areWaits = this.view.unit === "microseconds";

        const threadCount = pack.head.threads.length;
        this.threadWeight = new Float64Array(threadCount);
        this.threadStart = new Uint32Array(threadCount + 1);
        for (let i = 0; i < this.count; i++) {
            this.threadWeight[this.thread[i]] += this.weight[i];
            this.threadStart[this.thread[i] + 1]++;
        }
        for (let i = 0; i < threadCount; i++) this.threadStart[i + 1] += this.threadStart[i];
        const next = this.threadStart.slice();
        /** The samples' numbers, thread by thread. */
        this.byThread = new Uint32Array(this.count);
        for (let i = 0; i < this.count; i++) this.byThread[next[this.thread[i]]++] = i;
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
        for (let i = 0; i < this.count; i++) {
            const weight = this.weightIn(i, filter);
            self[this.node[i]] += weight;
            byKind[this.kind[i]] += weight;
        }
        return { self, byKind };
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
     * @param {number[]} threads
     * @param {number} kind
     */
    weightOfKind(threads, kind) {
        let sum = 0;
        for (const thread of threads) {
            for (let at = this.threadStart[thread]; at < this.threadStart[thread + 1]; at++)
                if (this.kind[this.byThread[at]] === kind) sum += this.weight[this.byThread[at]];
        }
        return sum;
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

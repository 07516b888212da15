// The rows of the timeline: one for each process and thread, with lanes for the collector and the
// JIT. Their names and order go by the whole recording, and their figures by the chosen range.

import { make } from "./dom.js";
import { clipName, formatAmount, formatCount, formatShare, formatTime } from "./format.js";

/** @import { Profile } from "./profile.js" */
/** @import { Samples } from "./samples.js" */

/**
 * @typedef {object} Lane
 * @property {"process" | "thread" | "gc" | "jit"} type
 * @property {string} title
 * @property {number[]} threads
 * @property {number[]} markers those that it shows
 * @property {HTMLElement} element
 * @property {HTMLElement} label
 * @property {HTMLElement} figure
 * @property {HTMLCanvasElement} canvas
 * @property {boolean} isPainted
 */

/** @typedef {{process: number, weight: number, threads: number[], own: number[]}} ProcessGroup */

/** With two processes of this share, the threads of one would push the other out of sight. */
const BUSY_SHARE = 0.05;

/**
 * @param {Float64Array} weights
 * @param {number[]} threads
 */
function weightOfThreads(weights, threads) {
    return threads.reduce((sum, thread) => sum + weights[thread], 0);
}

/**
 * @param {Lane["type"]} type
 * @param {string} name
 * @param {string} title
 * @param {number[]} threads
 * @param {number[]} markers
 * @returns {Lane}
 */
function makeLane(type, name, title, threads, markers) {
    const figure = make("span", "muted");
    const tag = type === "gc" || type === "jit" ? "div" : "button";
    const text = make("span", "name", clipName(name));
    const label = make(tag, { className: "label", title }, text, figure);
    label.dataset.key = title;
    const canvas = make("canvas", { width: 0, height: 0 });
    const element = make("div", `lane ${type}`, label, canvas);
    return { type, title, threads, markers, element, label, figure, canvas, isPainted: false };
}

/**
 * @param {Profile} profile
 * @param {Samples["threadWeights"]} weights
 * @param {ProcessGroup} group
 */
function lanesOfProcess({ head, markers, strings }, weights, { process, threads, own }) {
    const { name, pid } = head.processes[process];
    const [pauses, compiles] = ["gc", "jit"].map((wanted) =>
        own.filter((i) => strings[markers.name[i]] === wanted),
    );
    const title = `${clipName(name)}, process ${pid}`;
    const lanes = [makeLane("process", `${name} ${pid}`, title, threads, pauses)];
    const noPauses = "None happened, or the recording was made without --events gc";
    if (pauses.length || compiles.length)
        lanes.push(makeLane("gc", "GC pauses", pauses.length ? "" : noPauses, threads, pauses));
    // A runtime that does not time its compilations still shows them in the samples.
    const sampled = compiles.length ? "" : "Samples in the compiler";
    if (compiles.length || weightOfThreads(weights.compiling, threads))
        lanes.push(makeLane("jit", "JIT", sampled, threads, compiles));
    for (const thread of threads.filter((each) => weights.all[each])) {
        const { name: its, tid } = head.threads[thread];
        lanes.push(
            makeLane(
                "thread",
                tid ? `${its} ${tid}` : its,
                `${clipName(its)}, thread ${tid}`,
                [thread],
                [],
            ),
        );
    }
    return lanes;
}

/**
 * `foldsThreads` is whether a process shows its threads only while it, or one of them, is chosen.
 * @param {Profile} profile
 * @param {Samples} samples
 */
export function makeLanes(profile, samples) {
    const weights = samples.threadWeights;
    /** @type {ProcessGroup[]} */
    const groups = profile.head.processes.map((_, process) => ({
        process,
        weight: 0,
        threads: [],
        own: [],
    }));
    profile.head.threads.forEach(({ process }, thread) => {
        groups[process].threads.push(thread);
        groups[process].weight += weights.all[thread];
    });
    profile.markers.process.forEach((process, i) => groups[process].own.push(i));
    groups.sort((a, b) => b.weight - a.weight);
    for (const { threads } of groups) threads.sort((a, b) => weights.all[b] - weights.all[a]);
    const whole = groups.reduce((sum, group) => sum + group.weight, 0);
    return {
        lanes: groups.flatMap((each) =>
            each.weight ? lanesOfProcess(profile, weights, each) : [],
        ),
        foldsThreads: groups[1]?.weight >= BUSY_SHARE * whole,
    };
}

/**
 * A pause or a compilation lasts for as long as it lies in the range.
 * @param {Profile} profile
 * @param {number[]} some
 * @param {[number, number] | null} range
 */
function markerFigure({ markers: { time, duration } }, some, range) {
    const [from, to] = range ?? [0, Infinity];
    let [count, length] = [0, 0];
    for (const i of some) {
        if (time[i] >= to || time[i] + Math.max(duration[i], 1) <= from) continue;
        count++;
        length += Math.min(time[i] + duration[i], to) - Math.max(time[i], from);
    }
    return formatCount(count) + (length ? ` in ${formatTime(length)}` : "");
}

/**
 * @param {Lane[]} lanes
 * @param {Profile} profile
 * @param {Samples} samples
 * @param {[number, number] | null} range
 */
export function showLaneFigures(lanes, profile, samples, range) {
    const { all, compiling } = samples.weighThreads(range);
    const whole = all.reduce((a, b) => a + b, 0);
    for (const { type, title, threads, markers, label, figure } of lanes) {
        if (type === "process" || type === "thread") {
            const weight = weightOfThreads(all, threads);
            const amount = formatAmount(weight, samples.view.unit);
            figure.textContent = formatShare(weight, whole);
            label.title = `${title}: ${amount}\nClick to see only this, Ctrl-click to add it`;
        } else if (markers.length) {
            figure.textContent = markerFigure(profile, markers, range);
        } else {
            const share = formatShare(weightOfThreads(compiling, threads), whole);
            figure.textContent = type === "gc" ? "none logged" : share;
        }
    }
}

// A row for each process and thread, with lanes for the collector and the JIT. Dragging chooses a
// range of time, and clicking a row's name chooses its threads.

import {
    button,
    byId,
    fill,
    freshContext,
    hideTooltip,
    make,
    remembered,
    showTooltip,
} from "./dom.js";
import { clipName, formatAmount, formatCount, formatShare, formatTime } from "./format.js";
import { addToBins, makeBins } from "./samples.js";
import { parseNumbers, parseRange } from "./state.js";
import { KINDS, kindNumber } from "./theme.js";

/** @import { Profile } from "./profile.js" */
/** @import { Bins, Samples } from "./samples.js" */
/** @import { State, Store } from "./state.js" */
/** @import { Palette } from "./theme.js" */

/**
 * @typedef {object} Lane
 * @property {"process" | "thread" | "gc" | "jit"} type
 * @property {number[]} threads
 * @property {number[]} markers those that it shows
 * @property {HTMLElement} element
 * @property {HTMLCanvasElement} canvas
 * @property {boolean} isPainted
 */

const BIN_WIDTH = 3;
const LEAST_DRAG = 3;
/** With two processes of this share, the threads of one would push the other out of sight. */
const BUSY_SHARE = 0.05;

/**
 * Paints layers on top of one another.
 * @param {CanvasRenderingContext2D} context
 * @param {Bins} bins
 * @param {string[]} colours
 * @param {{width: number, height: number, least: number}} size `least` is the least weight that
 *     may fill the height
 */
export function paintBins(context, { count, layers, values }, colours, { width, height, least }) {
    const sums = new Float64Array(count);
    values.forEach((value, i) => (sums[Math.floor(i / layers)] += value));
    const most = sums.reduce((a, b) => Math.max(a, b), least);
    for (let bin = 0; bin < count; bin++) {
        if (!sums[bin]) continue;
        const [left, right] = [bin, bin + 1].map((edge) => Math.round((edge * width) / count));
        const scale = Math.max(height / most, 1.5 / sums[bin]);
        for (let layer = 0, y = height; layer < layers; layer++) {
            const size = values[bin * layers + layer] * scale;
            context.fillStyle = colours[layer];
            if (size) context.fillRect(left, (y -= size), Math.max(right - left, 1), size);
        }
    }
}

export class Timeline {
    /**
     * @param {Store} store
     * @param {Profile} profile
     */
    constructor(store, profile) {
        this.store = store;
        this.profile = profile;
        this.scroller = byId("lanes");
        this.ruler = /** @type {HTMLCanvasElement} */ (byId("ruler"));
        /** @type {Lane[]} */
        this.lanes = [];
        /** Whether a process shows its threads only while it, or one of them, is chosen. */
        this.foldsThreads = false;
        /** @type {{samples: Samples, palette: Palette} | null} */
        this.shown = null;
        /** @type {[number, number]} */
        this.span = [0, 1];
        /** @type {{x: number, hasMoved: boolean} | null} */
        this.drag = null;
        this.buildOnce = remembered((/** @type {Samples} */ samples) => this.build(samples));
        this.repaintOnce = remembered((/** @type {unknown[]} */ ..._inputs) => this.repaint());

        const area = byId("timeline");
        area.onpointerdown = (event) => {
            if (event.button || !(event.target instanceof HTMLCanvasElement)) return;
            this.drag = { x: event.clientX, hasMoved: false };
            area.setPointerCapture(event.pointerId);
            hideTooltip();
        };
        area.onpointermove = (event) =>
            this.drag ? this.dragTo(event, "preview") : this.hover(event);
        area.onpointerup = (event) => {
            this.dragTo(event, "step");
            this.drag = null;
        };
        area.onpointercancel = () => (this.drag = null);
        area.onpointerleave = hideTooltip;
        this.scroller.onscroll = () => this.paintVisible();
        new ResizeObserver(() => {
            if (this.shown) this.show(this.shown.samples, this.shown.palette, store.state);
        }).observe(this.scroller);
    }

    /** @param {number} clientX */
    timeAt(clientX) {
        const { left, width } = this.ruler.getBoundingClientRect();
        const part = Math.min(Math.max((clientX - left) / width, 0), 1);
        return Math.round(this.span[0] + part * (this.span[1] - this.span[0]));
    }

    /**
     * A click without a drag clears the range.
     * @param {PointerEvent} event
     * @param {"preview" | "step"} how
     */
    dragTo(event, how) {
        if (!this.drag) return;
        this.drag.hasMoved ||= Math.abs(event.clientX - this.drag.x) >= LEAST_DRAG;
        const [from, to] = [this.drag.x, event.clientX]
            .map((x) => this.timeAt(x))
            .sort((a, b) => a - b);
        if (this.drag.hasMoved || how === "step")
            this.store.set({ range: this.drag.hasMoved && from < to ? `${from}-${to}` : "" }, how);
    }

    /** @param {PointerEvent} event */
    hover(event) {
        const lane = this.lanes.find((each) => each.canvas === event.target);
        if (!lane) return hideTooltip();
        const { markers, strings } = this.profile;
        const [from, to] = [-2, 2].map((x) => this.timeAt(event.clientX + x));
        const near = lane.markers
            .filter((i) => markers.time[i] <= to && markers.time[i] + markers.duration[i] >= from)
            .sort((a, b) => markers.duration[b] - markers.duration[a]);
        const most = 5;
        showTooltip(event, [
            make("div", "muted", `at ${formatTime(this.timeAt(event.clientX))}`),
            ...near.slice(0, most).map((i) => {
                const what = strings[markers.name[i]] === "gc" ? "GC pause" : "Compiled";
                const length = markers.duration[i] ? `, ${formatTime(markers.duration[i])}` : "";
                const text = clipName(strings[markers.text[i]]);
                return make("div", {}, make("b", {}, what + length), text && `: ${text}`);
            }),
            near.length > most && make("div", "muted", `and ${near.length - most} more`),
        ]);
    }

    /**
     * @param {number[]} threads
     * @param {MouseEvent} event with Ctrl or Shift it adds to the choice, or takes from it
     */
    choose(threads, event) {
        const chosen = new Set(parseNumbers(this.store.state.threads));
        const hasAll = threads.every((thread) => chosen.has(thread));
        const adds = event.ctrlKey || event.metaKey || event.shiftKey;
        const removes = hasAll && (adds || chosen.size === threads.length);
        if (!adds) chosen.clear();
        for (const thread of threads) chosen[removes ? "delete" : "add"](thread);
        this.store.set({ threads: [...chosen].join(".") });
    }

    /**
     * @param {Lane["type"]} type
     * @param {{name: string, figure: string, title: string}} label
     * @param {number[]} threads
     * @param {number[]} markers
     */
    addLane(type, { name, figure, title }, threads, markers) {
        const parts = [make("span", "name", clipName(name)), make("span", "muted", figure)];
        const onclick = (/** @type {MouseEvent} */ event) => this.choose(threads, event);
        const label =
            type === "gc" || type === "jit"
                ? make("div", { className: "label", title }, ...parts)
                : make("button", { className: "label", title, onclick }, ...parts);
        const canvas = make("canvas", { width: 0, height: 0 });
        const element = make("div", `lane ${type}`, label, canvas);
        this.lanes.push({ type, threads, markers, element, canvas, isPainted: false });
    }

    /**
     * @param {Samples} samples
     * @param {number} process
     * @param {number[]} threads
     * @param {number[]} ownMarkers
     */
    addProcess(samples, process, threads, ownMarkers) {
        const { head, markers, strings } = this.profile;
        const all = samples.threadWeight.reduce((a, b) => a + b, 0);
        /** @type {(name: string, id: string, some: number[]) => {name: string, figure: string, title: string}} */
        const labelOf = (name, id, some) => {
            const weight = some.reduce((sum, thread) => sum + samples.threadWeight[thread], 0);
            const amount = formatAmount(weight, samples.view.unit);
            const title = `${clipName(name)}, ${id}: ${amount}\nClick to see only this, Ctrl-click to add it`;
            return { name: `${name} ${id.split(" ")[1]}`, figure: formatShare(weight, all), title };
        };
        const { name, pid } = head.processes[process];
        const [pauses, compiles] = ["gc", "jit"].map((wanted) =>
            ownMarkers.filter((i) => strings[markers.name[i]] === wanted),
        );
        this.addLane("process", labelOf(name, `process ${pid}`, threads), threads, pauses);
        if (compiles.length && !pauses.length) {
            const title = "None happened, or the recording was made without --events gc";
            this.addLane("gc", { name: "GC pauses", figure: "none logged", title }, threads, []);
        }
        for (const [type, some] of /** @type {const} */ ([
            ["gc", pauses],
            ["jit", compiles],
        ])) {
            const sum = some.reduce((total, i) => total + markers.duration[i], 0);
            const figure = formatCount(some.length) + (sum ? ` in ${formatTime(sum)}` : "");
            const title = type === "gc" ? "GC pauses" : "JIT";
            if (some.length) this.addLane(type, { name: title, figure, title }, threads, some);
        }
        // A runtime that does not time its compilations still shows them in the samples.
        const compiling = compiles.length
            ? 0
            : samples.weightOfKind(threads, kindNumber("compiler"));
        if (compiling) {
            const title = "Samples in the compiler";
            const figure = formatShare(compiling, all);
            this.addLane("jit", { name: "JIT", figure, title }, threads, []);
        }
        for (const thread of threads.filter((each) => samples.threadWeight[each])) {
            const label = labelOf(head.threads[thread].name, `thread ${head.threads[thread].tid}`, [
                thread,
            ]);
            this.addLane("thread", label, [thread], []);
        }
    }

    /** @param {Samples} samples */
    build(samples) {
        const { head, markers } = this.profile;
        const groups = head.processes.map((_, process) => ({
            process,
            weight: 0,
            threads: /** @type {number[]} */ ([]),
            own: /** @type {number[]} */ ([]),
        }));
        head.threads.forEach(({ process }, thread) => {
            groups[process].threads.push(thread);
            groups[process].weight += samples.threadWeight[thread];
        });
        markers.process.forEach((process, i) => groups[process].own.push(i));
        this.lanes = [];
        groups.sort((a, b) => b.weight - a.weight);
        const all = groups.reduce((sum, group) => sum + group.weight, 0);
        this.foldsThreads = groups[1]?.weight >= BUSY_SHARE * all;
        for (const { process, weight, threads, own } of groups) {
            threads.sort((a, b) => samples.threadWeight[b] - samples.threadWeight[a]);
            if (weight) this.addProcess(samples, process, threads, own);
        }
        fill(
            this.scroller,
            this.lanes.map((lane) => lane.element),
        );
    }

    /**
     * @param {Lane} lane
     * @param {Samples} samples
     * @param {Palette} palette
     */
    paintLane(lane, samples, palette) {
        const { markers } = this.profile;
        const [width, height] = [lane.canvas.clientWidth, lane.canvas.clientHeight];
        const context = freshContext(lane.canvas, width, height);
        const length = this.span[1] - this.span[0];
        lane.isPainted = true;
        if (lane.type === "gc") {
            // Short pauses are faint and not wide, so that many of them do not look like one.
            const bins = makeBins(this.span, Math.max(width, 1), 1);
            for (const i of lane.markers)
                addToBins(bins, 0, markers.time[i], markers.duration[i], markers.duration[i] || 1);
            context.fillStyle = palette.pause;
            bins.values.forEach((paused, x) => {
                context.globalAlpha = 0.3 + Math.min((0.7 * paused * width) / length, 0.7);
                if (paused) context.fillRect(x, 2, 1, height - 4);
            });
            context.globalAlpha = 1;
            return;
        }
        // A bin has room for a few samples, or a busy thread would look like a comb.
        const room =
            (!samples.areWaits && lane.type !== "jit" && samples.capacity(length) / 4) || Infinity;
        const count = Math.max(Math.floor(Math.min(width / BIN_WIDTH, room)), 1);
        const bins = makeBins(this.span, count, KINDS.length);
        const compiler = kindNumber("compiler");
        if (lane.type === "jit" && lane.markers.length) {
            for (const i of lane.markers)
                addToBins(
                    bins,
                    compiler,
                    markers.time[i],
                    markers.duration[i],
                    markers.duration[i] || 1,
                );
        } else {
            const kind = lane.type === "jit" ? compiler : undefined;
            for (const thread of lane.threads) samples.addThreadTo(bins, thread, kind);
        }
        const least = lane.type === "jit" ? 0 : samples.capacity(length / count);
        paintBins(context, bins, palette.kinds, { width, height: height - 1, least });
    }

    paintVisible() {
        const { scrollTop, clientHeight } = this.scroller;
        for (const lane of this.lanes) {
            const top = lane.element.offsetTop - scrollTop;
            if (top > clientHeight) break;
            if (
                this.shown &&
                !lane.isPainted &&
                !lane.element.hidden &&
                top + lane.element.offsetHeight > 0
            )
                this.paintLane(lane, this.shown.samples, this.shown.palette);
        }
    }

    repaint() {
        if (!this.shown) return;
        const [width, height] = [this.ruler.clientWidth, this.ruler.clientHeight];
        const context = freshContext(this.ruler, width, height);
        const [from, to] = this.span;
        const least = Math.max(((to - from) * 90) / Math.max(width, 1), 1);
        const power = 10 ** Math.floor(Math.log10(least));
        const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
        const [unit, name] = to >= 1e6 ? [1e6, "s"] : [1e3, "ms"];
        context.font = this.shown.palette.font;
        context.fillStyle = this.shown.palette.muted;
        for (let time = Math.ceil(from / step) * step; time < to; time += step) {
            const x = Math.round(((time - from) / (to - from)) * width);
            context.fillRect(x, height - 7, 1, 7);
            if (x < width - 50) context.fillText(`${time / unit} ${name}`, x + 4, height - 6);
        }
        for (const lane of this.lanes) lane.isPainted = false;
    }

    /** @param {State} state */
    showChoice(state) {
        const range = parseRange(state.range);
        const [from, to] = this.span;
        const [left, right] = (range ?? this.span).map((time) =>
            Math.min(Math.max((time - from) / (to - from), 0), 1),
        );
        byId("range").hidden = !range;
        byId("range").style.setProperty("--from", `${100 * left}%`);
        byId("range").style.setProperty("--to", `${100 * right}%`);
        const chosen = new Set(parseNumbers(state.threads));
        let isOpen = true;
        for (const { type, element, threads } of this.lanes) {
            const isChosen = threads.some((each) => chosen.has(each));
            element.classList.toggle("left-out", chosen.size > 0 && !isChosen);
            if (type === "process") {
                isOpen = isChosen || !this.foldsThreads;
                element.classList.toggle("folded", !isOpen);
            }
            element.hidden = type === "thread" && !isOpen;
        }
        const isFiltered = state.range || state.span || state.threads;
        fill(byId("timeline-tools"), [
            !isFiltered && make("span", "muted", "Drag to choose a range"),
            range &&
                state.span !== state.range &&
                button("Magnify", "Fill the timeline with the range", () =>
                    this.store.set({ span: state.range }),
                ),
            isFiltered &&
                button("Show all", "All of the time and all threads", () =>
                    this.store.set({ range: "", span: "", threads: "" }),
                ),
        ]);
    }

    /**
     * @param {Samples} samples
     * @param {Palette} palette
     * @param {State} state
     */
    show(samples, palette, state) {
        this.shown = { samples, palette };
        this.span = parseRange(state.span) ?? [0, this.profile.head.duration];
        byId("timeline").hidden = !samples.count;
        this.buildOnce(samples);
        this.showChoice(state);
        const scrollbar = this.scroller.offsetWidth - this.scroller.clientWidth;
        byId("timeline").style.setProperty("--scrollbar", `${scrollbar}px`);
        this.repaintOnce(samples, palette, state.span, this.ruler.clientWidth);
        this.paintVisible();
    }
}

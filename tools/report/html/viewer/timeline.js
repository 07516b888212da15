// Paints the lanes over time, and tells what is under the pointer. Clicking a row's name chooses its
// threads.

import { byId, fill, freshContext, hideTooltip, make, remembered, showTooltip } from "./dom.js";
import { clipName, formatTime } from "./format.js";
import { makeLanes, showLaneFigures } from "./lanes.js";
import { RangeChooser } from "./range.js";
import { addToBins, makeBins } from "./samples.js";
import { parseNumbers, parseRange } from "./state.js";
import { KINDS, kindNumber } from "./theme.js";

/** @import { Lane } from "./lanes.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Bins, Samples } from "./samples.js" */
/** @import { State, Store } from "./state.js" */
/** @import { Palette } from "./theme.js" */

const BIN_WIDTH = 3;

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
        this.foldsThreads = false;
        /** @type {{samples: Samples, palette: Palette} | null} */
        this.shown = null;
        /** @type {[number, number]} */
        this.span = [0, 1];
        this.range = new RangeChooser(store, profile.head.duration);
        this.buildOnce = remembered((/** @type {Samples} */ samples) => this.build(samples));
        this.figuresOnce = remembered(
            (/** @type {Samples} */ samples, /** @type {string} */ range) =>
                showLaneFigures(this.lanes, profile, samples, parseRange(range)),
        );
        this.repaintOnce = remembered((/** @type {unknown[]} */ ..._inputs) => this.repaint());

        const area = byId("timeline");
        area.onpointermove = (event) => this.hover(event);
        area.onpointerleave = hideTooltip;
        this.scroller.onscroll = () => this.paintVisible();
        new ResizeObserver(() => this.paint()).observe(this.scroller);
    }

    /** @param {PointerEvent} event */
    hover(event) {
        const lane = this.lanes.find((each) => each.canvas === event.target);
        if (!lane) return hideTooltip();
        const { markers, strings } = this.profile;
        const [from, to] = [-2, 2].map((x) => this.range.timeAt(event.clientX + x));
        const near = lane.markers
            .filter((i) => markers.time[i] <= to && markers.time[i] + markers.duration[i] >= from)
            .sort((a, b) => markers.duration[b] - markers.duration[a]);
        const most = 5;
        showTooltip(event, [
            make("div", "muted", `at ${formatTime(this.range.timeAt(event.clientX))}`),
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

    /** @param {Samples} samples */
    build(samples) {
        Object.assign(this, makeLanes(this.profile, samples));
        for (const { label, threads } of this.lanes)
            if (label.matches("button")) label.onclick = (event) => this.choose(threads, event);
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
    showThreads(state) {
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
    }

    /**
     * @param {Samples} samples
     * @param {Palette} palette
     * @param {State} state
     */
    show(samples, palette, state) {
        this.shown = { samples, palette };
        this.span = this.range.span;
        byId("timeline").hidden = !samples.count;
        this.buildOnce(samples);
        this.figuresOnce(samples, state.range);
        this.range.show(state);
        this.showThreads(state);
        this.paint();
    }

    paint() {
        if (!this.shown) return;
        const { samples, palette } = this.shown;
        const scrollbar = this.scroller.offsetWidth - this.scroller.clientWidth;
        byId("timeline").style.setProperty("--scrollbar", `${scrollbar}px`);
        this.repaintOnce(samples, palette, String(this.span), this.ruler.clientWidth);
        this.paintVisible();
    }
}

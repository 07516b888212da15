// Chooses a range of time on the timeline: by dragging, or with a slider for each of its ends.

import { button, byId, fill, hideTooltip, make } from "./dom.js";
import { formatTime } from "./format.js";
import { parseRange } from "./state.js";

/** @import { State, Store } from "./state.js" */

const LEAST_DRAG = 3;

/** How far a key moves an end, as a part of the timeline. */
const RANGE_STEPS = new Map([
    ["ArrowLeft", -0.01],
    ["ArrowDown", -0.01],
    ["ArrowRight", 0.01],
    ["ArrowUp", 0.01],
    ["PageDown", -0.1],
    ["PageUp", 0.1],
    ["Home", -1],
    ["End", 1],
]);

export class RangeChooser {
    /**
     * @param {Store} store
     * @param {number} duration of the recording
     */
    constructor(store, duration) {
        this.store = store;
        this.duration = duration;
        /** @type {{x: number, hasMoved: boolean} | null} */
        this.drag = null;
        this.sliders = [byId("range-start"), byId("range-end")];
        this.sliders.forEach((slider, end) => {
            slider.onkeydown = (event) => this.press(event, end);
            slider.onblur = () => store.endGesture();
        });
        const area = byId("timeline");
        area.onpointerdown = (event) => {
            if (event.button || !(event.target instanceof HTMLCanvasElement)) return;
            this.drag = { x: event.clientX, hasMoved: false };
            area.setPointerCapture(event.pointerId);
            hideTooltip();
        };
        area.addEventListener("pointermove", (event) => {
            const range = this.dragTo(event);
            if (range) store.preview({ range });
        });
        // A click without a drag clears the range.
        area.onpointerup = (event) => {
            if (this.drag) store.set({ range: this.dragTo(event) });
            this.drag = null;
        };
        area.onpointercancel = () => {
            if (this.drag) store.set({});
            this.drag = null;
        };
    }

    /**
     * The time that the timeline shows.
     * @returns {[number, number]}
     */
    get span() {
        return parseRange(this.store.state.span) ?? [0, this.duration];
    }

    /** The range's ends, as far as they are on the timeline. */
    get ends() {
        const [from, to] = this.span;
        const range = parseRange(this.store.state.range) ?? this.span;
        return range.map((time) => Math.min(Math.max(time, from), to));
    }

    /** @param {number} clientX */
    timeAt(clientX) {
        const { left, width } = byId("ruler").getBoundingClientRect();
        const [from, to] = this.span;
        return Math.round(from + Math.min(Math.max((clientX - left) / width, 0), 1) * (to - from));
    }

    /**
     * Returns the range that has been dragged over, if any.
     * @param {PointerEvent} event
     */
    dragTo({ clientX }) {
        if (!this.drag) return "";
        this.drag.hasMoved ||= Math.abs(clientX - this.drag.x) >= LEAST_DRAG;
        const [from, to] = [this.drag.x, clientX].map((x) => this.timeAt(x)).sort((a, b) => a - b);
        return this.drag.hasMoved && from < to ? `${from}-${to}` : "";
    }

    /**
     * An end stops a small step short of the other.
     * @param {KeyboardEvent} event
     * @param {number} end 0 or 1
     */
    press(event, end) {
        const step = RANGE_STEPS.get(event.key);
        if (!step || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        event.stopPropagation();
        const { span, ends } = this;
        const length = span[1] - span[0];
        const least = Math.min(Math.ceil(length / 100), ends[1] - ends[0]);
        const [lowest, highest] = end ? [ends[0] + least, span[1]] : [span[0], ends[1] - least];
        const distance = Math.ceil(Math.abs(step) * (event.shiftKey ? 10 : 1) * length);
        ends[end] = Math.min(Math.max(ends[end] + Math.sign(step) * distance, lowest), highest);
        const isAll = ends[0] >= ends[1] || ends[1] - ends[0] === this.duration;
        this.store.set({ range: isAll ? "" : ends.join("-") }, "sliding");
    }

    /** @param {State} state */
    show({ range, span, threads }) {
        const [from, to] = this.span;
        byId("range").classList.toggle("chosen", !!range);
        this.ends.forEach((time, end) => {
            const part = `${(100 * (time - from)) / (to - from)}%`;
            byId("range").style.setProperty(end ? "--to" : "--from", part);
            Object.assign(this.sliders[end], {
                ariaValueMin: from,
                ariaValueMax: to,
                ariaValueNow: time,
                ariaValueText: formatTime(time),
            });
        });
        const isFiltered = range || span || threads;
        fill(byId("timeline-tools"), [
            !isFiltered && make("span", "muted", "Drag to choose a range, or press ["),
            range &&
                span !== range &&
                button("Magnify", "Fill the timeline with the range", () =>
                    this.store.set({ span: range }),
                ),
            isFiltered &&
                button("Show all", "All of the time and all threads", () =>
                    this.store.set({ range: "", span: "", threads: "" }),
                ),
        ]);
    }
}

// Draws boxes on a canvas and follows the pointer and the keyboard. The canvas is as large as the
// window onto the graph, and only the rows in it are painted.

import { byId, freshContext, hideTooltip, showTooltip } from "./dom.js";
import { clipName, shortName } from "./format.js";

/** @import { Box } from "./boxes.js" */
/** @import { Child } from "./dom.js" */
/** @import { Palette } from "./theme.js" */

/** @typedef {{colour: string, share: number}} Stripe */
/** @typedef {{box: Box, x: number, width: number}} Placed */

/**
 * @typedef {object} Look
 * @property {Palette} palette
 * @property {boolean} flipped whether the root is at the bottom
 * @property {Uint8Array | null} matches for each label
 * @property {(box: Box) => Stripe[]} stripes
 * @property {(box: Box) => Child[]} describe
 */

const ROW_HEIGHT = 18;
const NARROWEST_BOX = 0.5;
const NARROWEST_TEXT = 24;

export class Flame {
    /**
     * @param {(box: Box) => void} onZoom
     * @param {(box: Box) => void} onInspect
     */
    constructor(onZoom, onInspect) {
        this.scroller = byId("flame");
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
        /** @type {Placed[][]} */
        this.rows = [];
        /** @type {{zoomed: Box, look: Look} | null} */
        this.shown = null;
        /** Where the keyboard is. @type {Box | null} */
        this.cursor = null;
        /** @type {Box | null} */
        this.hovered = null;
        this.width = 0;
        this.height = 0;
        /** @type {Map<string, number>} */
        this.letterWidths = new Map();

        this.scroller.onscroll = () => this.paint();
        this.canvas.onpointermove = (event) => this.hover(this.boxAt(event), event);
        this.canvas.onpointerleave = (event) => this.hover(null, event);
        this.canvas.onclick = this.canvas.oncontextmenu = (event) => {
            const box = this.boxAt(event);
            if (!box) return;
            event.preventDefault();
            hideTooltip();
            this.cursor = null;
            const inspects = event.type === "contextmenu" || event.ctrlKey || event.metaKey;
            (inspects ? onInspect : onZoom)(box);
        };
        new ResizeObserver(() => {
            const { clientWidth, clientHeight } = this.scroller;
            if (this.shown && (clientWidth !== this.width || clientHeight !== this.height))
                this.show(this.shown.zoomed, this.shown.look);
        }).observe(this.scroller);
    }

    /**
     * @param {Box} zoomed
     * @param {Look} look
     */
    show(zoomed, look) {
        const before = this.shown;
        if (before?.zoomed.graph !== zoomed.graph) this.cursor = this.hovered = null;
        const hasTurned = before?.look.flipped !== look.flipped;
        const fromRoot = hasTurned ? 0 : this.scrolledFromRoot();
        this.shown = { zoomed, look };
        this.width = this.scroller.clientWidth;
        this.height = this.scroller.clientHeight;
        if (!this.width) return;
        this.place(zoomed);
        this.canvas.style.height = `${this.height}px`;
        byId("flame-rows").style.height = `${this.fullHeight()}px`;
        this.scrollFromRoot(fromRoot);
        if (hasTurned || before?.zoomed !== zoomed) this.reveal(zoomed.depth, 8);
        this.paint();
    }

    /** @param {Box} zoomed */
    place(zoomed) {
        const scale = this.width / zoomed.total;
        this.rows = zoomed.path.map((box) => [{ box, x: 0, width: this.width }]);
        for (let row = this.rows[zoomed.depth]; ;) {
            const next = [];
            for (const parent of row) {
                let x = parent.x;
                for (const box of parent.box.children) {
                    const width = box.total * scale;
                    if (width < NARROWEST_BOX) break;
                    next.push({ box, x, width });
                    x += width;
                }
            }
            if (!next.length) break;
            this.rows.push((row = next));
        }
    }

    fullHeight() {
        return Math.max(this.rows.length * ROW_HEIGHT, this.height);
    }

    scrolledFromRoot() {
        const top = this.scroller.scrollTop;
        return this.shown?.look.flipped ? this.fullHeight() - this.height - top : top;
    }

    /** @param {number} pixels */
    scrollFromRoot(pixels) {
        const flipped = this.shown?.look.flipped;
        this.scroller.scrollTop = flipped ? this.fullHeight() - this.height - pixels : pixels;
    }

    /**
     * Scrolls to a row, unless it and some more are in sight.
     * @param {number} depth
     * @param {number} more
     */
    reveal(depth, more) {
        const offset = depth * ROW_HEIGHT - this.scrolledFromRoot();
        if (offset < 0 || offset + (more + 1) * ROW_HEIGHT > this.height)
            this.scrollFromRoot((depth - 3) * ROW_HEIGHT);
    }

    /**
     * The top of a row on the canvas.
     * @param {number} depth
     */
    rowTop(depth) {
        const offset = depth * ROW_HEIGHT - this.scrolledFromRoot();
        return this.shown?.look.flipped ? this.height - offset - ROW_HEIGHT : offset;
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX: x, offsetY: y }) {
        const offset = (this.shown?.look.flipped ? this.height - y : y) + this.scrolledFromRoot();
        const row = this.rows[Math.floor(offset / ROW_HEIGHT)];
        return row?.find((placed) => placed.x <= x && x < placed.x + placed.width)?.box ?? null;
    }

    /**
     * @param {Box | null} box
     * @param {MouseEvent} event
     */
    hover(box, event) {
        if (box && this.shown) showTooltip(event, this.shown.look.describe(box));
        else hideTooltip();
        this.canvas.style.cursor = box ? "pointer" : "";
        if (box === this.hovered) return;
        this.hovered = box;
        this.paint();
    }

    /** @param {Box | null | undefined} box */
    putCursor(box) {
        const placed = box && this.rows[box.depth]?.find((each) => each.box === box);
        if (!placed || !this.shown) return;
        this.cursor = box;
        this.reveal(box.depth, 0);
        this.paint();
        const { left, top } = this.canvas.getBoundingClientRect();
        const corner = { clientX: left + placed.x, clientY: top + this.rowTop(box.depth) + 4 };
        showTooltip(corner, this.shown.look.describe(box));
    }

    /** @param {string} key an arrow's name */
    moveCursor(key) {
        const box = this.cursor;
        const index = box ? (this.rows[box.depth] ?? []).findIndex((each) => each.box === box) : -1;
        if (!box || index < 0) return this.putCursor(this.shown?.zoomed);
        if (key === "ArrowLeft" || key === "ArrowRight")
            return this.putCursor(
                this.rows[box.depth][index + (key === "ArrowLeft" ? -1 : 1)]?.box,
            );
        const isToRoot = (key === "ArrowUp") !== this.shown?.look.flipped;
        const child = this.rows[box.depth + 1]?.find((each) => each.box.parent === box)?.box;
        this.putCursor(isToRoot ? box.parent : child);
    }

    /**
     * Goes through the visible matches, from the widest down.
     * @param {number} step
     */
    nextMatch(step) {
        const matches = this.shown?.look.matches;
        const boxes = this.rows.flat().map((placed) => placed.box);
        const found = boxes.filter((box) => matches?.[box.label]).sort((a, b) => b.total - a.total);
        const index = this.cursor ? found.indexOf(this.cursor) : -1;
        this.putCursor(found.at(index < 0 ? Math.min(step, 0) : (index + step) % found.length));
    }

    /**
     * How many of the text's characters fit. Widths are added up, since measuring every label of a
     * picture takes longer than drawing it.
     * @param {CanvasRenderingContext2D} context
     * @param {string} text
     * @param {number} room
     */
    fitting(context, text, room) {
        let length = 0;
        for (const letter of text) {
            let width = this.letterWidths.get(letter);
            if (width === undefined)
                this.letterWidths.set(letter, (width = context.measureText(letter).width));
            if ((room -= width) < 0) break;
            length += letter.length;
        }
        return length;
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {string} name
     * @param {number} room
     */
    fit(context, name, room) {
        name = clipName(name);
        if (this.fitting(context, name, room) === name.length) return name;
        name = shortName(name);
        if (this.fitting(context, name, room) === name.length) return name;
        // The method says more than its type, if only one of them fits.
        const [withType, type] = /^([\w<>, ]+\.)[^(]*/.exec(name) ?? ["", ""];
        if (this.fitting(context, withType, room - 10) < withType.length)
            name = name.slice(type.length);
        const length = this.fitting(context, name, room - 10);
        return length === name.length ? name : length > 1 ? `${name.slice(0, length)}…` : "";
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {Look} look
     * @param {Placed} placed
     * @param {number} y
     */
    paintBox(context, look, { box, x, width }, y) {
        const { palette, matches } = look;
        const inner = width > 3 ? width - 1 : width;
        const isMatch = matches?.[box.label];
        let left = x;
        for (const stripe of isMatch ? [{ colour: palette.match, share: 1 }] : look.stripes(box)) {
            context.fillStyle = stripe.colour;
            context.fillRect(left, y, inner * stripe.share, ROW_HEIGHT - 1);
            left += inner * stripe.share;
        }
        if (width >= NARROWEST_TEXT) {
            context.globalAlpha = Math.min(context.globalAlpha + 0.3, 1);
            context.fillStyle = palette.text;
            context.fillText(this.fit(context, box.name, width - 8), x + 4, y + 13);
        }
        if (box === this.cursor || box === this.hovered) {
            context.globalAlpha = 1;
            context.strokeStyle = palette.text;
            context.lineWidth = box === this.cursor ? 2 : 1;
            context.strokeRect(x + 0.5, y + 0.5, inner - 1, ROW_HEIGHT - 2);
        }
    }

    paint() {
        if (!this.shown || !this.width) return;
        const { zoomed, look } = this.shown;
        const context = freshContext(this.canvas, this.width, this.height);
        context.font = look.palette.font;
        const first = Math.max(Math.floor(this.scrolledFromRoot() / ROW_HEIGHT), 0);
        const end = Math.min(first + this.height / ROW_HEIGHT + 1, this.rows.length);
        for (let depth = first; depth < end; depth++) {
            const y = this.rowTop(depth);
            if (depth > zoomed.depth) this.paintRemainders(context, look, depth - 1, y);
            for (const placed of this.rows[depth]) {
                const isFaint = look.matches
                    ? !look.matches[placed.box.label]
                    : depth < zoomed.depth;
                context.globalAlpha = isFaint ? 0.45 : 1;
                this.paintBox(context, look, placed, y);
            }
        }
    }

    /**
     * Children too narrow to draw become one strip, or their room would read as the parent's own
     * time. The part of it that matches the search is marked.
     * @param {CanvasRenderingContext2D} context
     * @param {Look} look
     * @param {number} depth of the parents
     * @param {number} y
     */
    paintRemainders(context, { palette, matches }, depth, y) {
        context.globalAlpha = 1;
        for (const { box, x, width } of this.rows[depth]) {
            let [left, narrow, matching] = [x, 0, 0];
            for (const child of box.children) {
                const size = (child.total / box.total) * width;
                if (size >= NARROWEST_BOX) left += size;
                else if (matches?.[child.label]) matching += size;
                else narrow += size;
            }
            context.fillStyle = palette.plain;
            if (narrow) context.fillRect(left + matching, y, narrow, ROW_HEIGHT - 1);
            context.fillStyle = palette.match;
            if (matching) context.fillRect(left, y, Math.max(matching, 1), ROW_HEIGHT - 1);
        }
    }
}

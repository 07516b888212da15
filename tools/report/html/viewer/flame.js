// Draws boxes on a canvas and follows the pointer and the keyboard. The canvas is as large as the
// window onto the graph, and only the rows in it are painted.

import { byId, freshContext, hideTooltip, showTooltip } from "./dom.js";
import { clipName, isClone, shortName } from "./format.js";

/** @import { Box } from "./boxes.js" */
/** @import { Child } from "./dom.js" */
/** @import { Palette } from "./theme.js" */

/** @typedef {{colour: number, share: number}} Stripe */

/**
 * A box on the canvas. Its children that are too narrow to place lie together after the others.
 * @typedef {{box: Box, x: number, width: number, narrowFrom: number, narrowWidth: number}} Placed
 */

/**
 * @typedef {object} Look
 * @property {Palette} palette
 * @property {boolean} flipped whether the root is at the bottom
 * @property {Uint8Array | null} matches for each label
 * @property {(box: Box) => Stripe[]} stripes asked once for each box
 * @property {string[]} colours of the stripes
 * @property {(box: Box) => Child[]} describe
 */

const ROW_HEIGHT = 18;
const NARROWEST_BOX = 0.5;
const NARROWEST_TEXT = 24;

/** Fills stretches of a row, on whole pixels, and joins neighbours of one colour. */
class Brush {
    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} y
     */
    constructor(context, y) {
        this.context = context;
        this.y = y;
        this.ratio = devicePixelRatio;
        this.colour = "";
        this.alpha = 0;
        this.left = 0;
        this.right = 0;
    }

    /**
     * @param {string} colour
     * @param {number} alpha
     * @param {number} x
     * @param {number} width
     */
    add(colour, alpha, x, width) {
        const left = Math.round(x * this.ratio);
        const right = Math.round((x + width) * this.ratio);
        if (right <= left) return;
        if (colour !== this.colour || alpha !== this.alpha || left !== this.right) {
            this.flush();
            if (colour !== this.colour) this.context.fillStyle = this.colour = colour;
            if (alpha !== this.alpha) this.context.globalAlpha = this.alpha = alpha;
            this.left = left;
        }
        this.right = right;
    }

    flush() {
        const { left, right, ratio } = this;
        if (right > left)
            this.context.fillRect(left / ratio, this.y, (right - left) / ratio, ROW_HEIGHT - 1);
    }
}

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
        /** How far the window is from the root. */
        this.scrolled = 0;
        /** @type {Map<string, number>} */
        this.letterWidths = new Map();

        this.scroller.onscroll = () => {
            const before = this.scrolled;
            this.readScroll();
            if (this.scrolled !== before) this.paint();
        };
        this.canvas.onpointermove = (event) => this.hover(this.boxAt(event), event);
        this.canvas.onpointerleave = (event) => this.hover(null, event);
        this.canvas.onclick = this.canvas.oncontextmenu = (event) => {
            const box = this.boxAt(event);
            if (!box) return;
            event.preventDefault();
            hideTooltip();
            this.cursor = this.hovered = null;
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
        if (before?.zoomed.graph !== zoomed.graph) this.cursor = null;
        if (before?.zoomed !== zoomed) this.hovered = null;
        const hasTurned = before?.look.flipped !== look.flipped;
        const fromRoot = hasTurned ? 0 : this.scrolled;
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
        /** @type {(box: Box, x: number, width: number) => Placed} */
        const put = (box, x, width) => ({ box, x, width, narrowFrom: 0, narrowWidth: 0 });
        this.rows = zoomed.path.map((box) => [put(box, 0, this.width)]);
        for (let row = this.rows[zoomed.depth]; ;) {
            const next = [];
            for (const parent of row) {
                for (const box of parent.box.children) {
                    const width = box.total * scale;
                    if (width < NARROWEST_BOX) {
                        parent.narrowWidth += width;
                    } else {
                        next.push(put(box, parent.x + parent.narrowFrom, width));
                        parent.narrowFrom += width;
                    }
                }
            }
            if (!next.length) break;
            this.rows.push((row = next));
        }
    }

    fullHeight() {
        return Math.max((this.rows.length + 1) * ROW_HEIGHT, this.height);
    }

    readScroll() {
        const top = this.scroller.scrollTop;
        this.scrolled = this.shown?.look.flipped ? this.fullHeight() - this.height - top : top;
    }

    /** @param {number} pixels */
    scrollFromRoot(pixels) {
        const flipped = this.shown?.look.flipped;
        this.scroller.scrollTop = flipped ? this.fullHeight() - this.height - pixels : pixels;
        this.readScroll();
    }

    /**
     * Scrolls to a row, unless it and some more are in sight.
     * @param {number} depth
     * @param {number} more
     */
    reveal(depth, more) {
        const offset = depth * ROW_HEIGHT - this.scrolled;
        if (offset < 0 || offset + (more + 1) * ROW_HEIGHT > this.height)
            this.scrollFromRoot((depth - 3) * ROW_HEIGHT);
    }

    /**
     * The top of a row on the canvas.
     * @param {number} depth
     */
    rowTop(depth) {
        const offset = depth * ROW_HEIGHT - this.scrolled;
        return this.shown?.look.flipped ? this.height - offset - ROW_HEIGHT : offset;
    }

    /** @param {MouseEvent} event */
    boxAt({ offsetX: x, offsetY: y }) {
        const offset = (this.shown?.look.flipped ? this.height - y : y) + this.scrolled;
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
        this.outline(byId("hovered"), (this.hovered = box));
    }

    /** @param {Box | null | undefined} box */
    putCursor(box) {
        const placed = this.find(box);
        if (!box || !placed || !this.shown) return;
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
        const [withType, type] = /^(\w+(?:<[\w<>, ]*>)?\.)[^(]*/.exec(name) ?? ["", ""];
        if (!isClone(name) && this.fitting(context, withType, room - 10) < withType.length)
            name = name.slice(type.length);
        const length = this.fitting(context, name, room - 10);
        return length === name.length ? name : length > 1 ? `${name.slice(0, length)}…` : "";
    }

    /**
     * Children too narrow to draw become one strip, or their room would read as the parent's own
     * time. The part of it that matches the search is marked.
     * @param {Brush} brush
     * @param {Look} look
     * @param {Placed} parent
     */
    paintRemainder(brush, { palette, matches }, { box, x, width, narrowFrom, narrowWidth }) {
        let matching = 0;
        for (const child of matches ? box.children : []) {
            const size = (child.total / box.total) * width;
            if (size < NARROWEST_BOX && matches?.[child.label]) matching += size;
        }
        if (matching) brush.add(palette.match, 1, x + narrowFrom, Math.max(matching, 1));
        brush.add(palette.plain, 1, x + narrowFrom + matching, narrowWidth - matching);
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {{zoomed: Box, look: Look}} shown
     * @param {number} depth
     * @param {number} y
     */
    paintRow(context, { zoomed, look }, depth, y) {
        const { palette, matches } = look;
        const brush = new Brush(context, y);
        const isFaint = matches ? true : depth < zoomed.depth;
        const alpha = isFaint ? 0.45 : 1;
        for (const parent of depth > zoomed.depth ? this.rows[depth - 1] : [])
            if (parent.narrowWidth) this.paintRemainder(brush, look, parent);
        const row = this.rows[depth] ?? [];
        for (const { box, x, width } of row) {
            const inner = width > 3 ? width - 1 : width;
            if (matches?.[box.label]) {
                brush.add(palette.match, 1, x, Math.max(inner, 1));
                continue;
            }
            let left = x;
            for (const { colour, share } of (box.stripes ??= look.stripes(box))) {
                brush.add(look.colours[colour], alpha, left, inner * share);
                left += inner * share;
            }
        }
        brush.flush();
        context.fillStyle = palette.text;
        for (const { box, x, width } of row) {
            if (width < NARROWEST_TEXT) continue;
            context.globalAlpha = isFaint && !matches?.[box.label] ? 0.75 : 1;
            context.fillText(this.fit(context, box.name, width - 8), Math.round(x) + 4, y + 13);
        }
    }

    paint() {
        if (!this.shown || !this.width) return;
        const context = freshContext(this.canvas, this.width, this.height);
        context.font = this.shown.look.palette.font;
        const first = Math.max(Math.floor(this.scrolled / ROW_HEIGHT), 0);
        const end = Math.min(first + this.height / ROW_HEIGHT + 1, this.rows.length + 1);
        for (let depth = first; depth < end; depth++)
            this.paintRow(context, this.shown, depth, this.rowTop(depth));
        this.outline(byId("hovered"), this.hovered);
        this.outline(byId("cursor"), this.cursor);
    }

    /**
     * Outlines lie above the canvas, so that moving them paints nothing.
     * @param {HTMLElement} element
     * @param {Box | null} box
     */
    outline(element, box) {
        const placed = this.find(box);
        element.hidden = !placed;
        if (!placed) return;
        const offset = placed.box.depth * ROW_HEIGHT;
        const top = this.shown?.look.flipped ? this.fullHeight() - offset - ROW_HEIGHT : offset;
        element.style.translate = `${placed.x}px ${top}px`;
        element.style.width = `${placed.width}px`;
    }

    /** @param {Box | null | undefined} box */
    find(box) {
        return box ? this.rows[box.depth]?.find((placed) => placed.box === box) : undefined;
    }
}

// The sortable table of methods. Rows are made as they scroll into sight.

import { byId, fill, make } from "./dom.js";
import { clipName, shortName } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Store } from "./state.js" */

/**
 * @typedef {object} TableColumn
 * @property {string} key
 * @property {string} title
 * @property {(label: number) => number | string} value numbers sort downwards at first
 * @property {(label: number) => HTMLTableCellElement} cell
 * @property {string} [className]
 */

/**
 * @typedef {object} TableContent
 * @property {TableColumn[]} columns
 * @property {number[]} labels
 * @property {string} firstSort the key of a column
 */

const ROWS_AT_ONCE = 100;

/**
 * The namespace comes last, so that a narrow column cuts it and not the method.
 * @param {string} name
 * @param {Child} [colour]
 * @param {boolean} [isGroup]
 */
export function nameCell(name, colour, isGroup) {
    const title = clipName(name);
    const short = isGroup ? title : shortName(name);
    const namespace = title.slice(0, Math.max(title.indexOf(/^[^(<]*/.exec(short)?.[0] ?? ""), 0));
    return make(
        "td",
        { className: "name", title },
        colour,
        short,
        make("span", "namespace", namespace.replace(/[.:]+$/, "")),
    );
}

export class MethodTable {
    /**
     * @param {Store} store
     * @param {(label: number, gesture: string) => void} onChoose
     */
    constructor(store, onChoose) {
        this.store = store;
        this.onChoose = onChoose;
        this.scroller = byId("methods");
        this.body = make("tbody");
        /** @type {TableColumn[]} */
        this.columns = [];
        /** @type {number[]} */
        this.labels = [];
        /** The label that the arrow keys go on from, and the one that is marked; or 0. */
        this.cursor = 0;
        this.chosen = 0;
        this.scroller.onscroll = () => {
            const { scrollTop, clientHeight, scrollHeight } = this.scroller;
            if (scrollTop + 2 * clientHeight > scrollHeight) this.addRows();
        };
    }

    /**
     * @param {TableContent} content
     * @param {string} sort a column's key, after a minus for the other direction
     * @param {Uint8Array | null} matches
     */
    show({ columns, labels, firstSort }, sort, matches) {
        const find = (/** @type {string} */ key) => columns.find((each) => each.key === key);
        const sorted = find(sort.replace("-", "")) ?? find(firstSort) ?? columns[0];
        const direction = sort.startsWith("-") ? -1 : 1;
        const rows = labels
            .filter((label) => !matches || matches[label])
            .map((label) => ({ label, value: sorted.value(label) }));
        const rises = (typeof rows[0]?.value === "string") === direction > 0;
        rows.sort((a, b) => (+(a.value > b.value) - +(a.value < b.value)) * (rises ? 1 : -1));
        if (columns !== this.columns) this.cursor = 0;
        this.columns = columns;
        this.labels = rows.map((row) => row.label);

        const headings = columns.map((column) => {
            const next = column === sorted && direction > 0 ? `-${column.key}` : column.key;
            const onclick = () => this.store.set({ sort: next });
            const cell = make("th", column.className, make("button", { onclick }, column.title));
            if (column === sorted) cell.ariaSort = rises ? "ascending" : "descending";
            return cell;
        });
        this.body = make("tbody");
        fill(this.scroller, [
            make("table", {}, make("thead", {}, make("tr", {}, ...headings)), this.body),
            !rows.length && make("p", "hint", "No method matches."),
        ]);
        this.addRows();
    }

    addRows() {
        const first = this.body.rows.length;
        for (const label of this.labels.slice(first, first + ROWS_AT_ONCE)) {
            const cells = this.columns.map((column) => column.cell(label));
            const row = make("tr", { onclick: () => this.choose(label) }, ...cells);
            row.classList.toggle("chosen", label === this.chosen);
            this.body.append(row);
        }
    }

    /** @param {number} label */
    choose(label, gesture = "") {
        this.cursor = label;
        this.onChoose(label, gesture);
    }

    /**
     * With lines or tiers a method has several rows, and only the one that was chosen is marked.
     * @param {((label: number) => boolean) | null} isOpen whether a row's method is in the panel
     */
    mark(isOpen) {
        if (isOpen && !(isOpen(this.cursor) && this.labels.includes(this.cursor)))
            this.cursor = this.labels.find(isOpen) ?? 0;
        this.chosen = isOpen ? this.cursor : 0;
        [...this.body.rows].forEach((row, i) =>
            row.classList.toggle("chosen", this.labels[i] === this.chosen),
        );
    }

    /** @param {number} step */
    move(step) {
        const index = this.labels.indexOf(this.cursor) + step;
        if (index < 0 || index >= this.labels.length) return;
        while (index >= this.body.rows.length) this.addRows();
        this.choose(this.labels[index], "moving");
        this.body.rows[index].scrollIntoView({ block: "nearest" });
    }
}

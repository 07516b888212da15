// The pieces that the panel about a method is made of, on both kinds of page.

import { barCell, button, fill, make } from "./dom.js";
import { clipName, formatAmount, formatCount, formatShare } from "./format.js";

/** @import { CallTree, Labels, Weights } from "./calls.js" */
/** @import { Child } from "./dom.js" */
/** @import { Details } from "./method.js" */

export const ROWS_AT_FIRST = 6;

/**
 * A table that shows its first rows, and the others on request or if one of them is chosen.
 * @template Item
 * @param {string} title
 * @param {string[]} headings
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} rowOf
 * @param {Item} [chosen]
 */
export function section(title, headings, items, rowOf, chosen) {
    const isWhole =
        items.length <= ROWS_AT_FIRST + 1 || (chosen && items.indexOf(chosen) >= ROWS_AT_FIRST);
    const shown = isWhole ? items.length : ROWS_AT_FIRST;
    /** @param {Item} item */
    const markedRowOf = (item) => {
        const row = rowOf(item);
        row.classList.toggle("chosen", item === chosen);
        return row;
    };
    const body = make("tbody", {}, ...items.slice(0, shown).map(markedRowOf));
    const more = make("button", "link", `${formatCount(items.length - shown)} more`);
    more.onclick = () => {
        fill(body, items.map(markedRowOf));
        body.rows[shown].querySelector("button")?.focus();
        more.remove();
    };
    const cells = headings.map((text) => make("th", text.toLowerCase().replaceAll(" ", "-"), text));
    const head = make("thead", {}, make("tr", {}, make("th", "title", title), ...cells));
    const table = make("table", {}, head, body);
    return items.length > 0 && make("section", { ariaLabel: title }, table, !isWhole && more);
}

/**
 * The first cell of a row that can be clicked. Its button lets the keyboard do the same.
 * @param {string} title
 * @param {Child[]} content
 */
export function choiceCell(title, ...content) {
    return make("td", "name", make("button", { className: "plain", title }, ...content));
}

/**
 * @param {Details} details
 * @param {number} weight
 * @param {number} whole what the bar is a part of
 */
export function weightCell({ weights, samples }, weight, whole) {
    const cell = barCell(weight ? formatShare(weight, weights.total[0]) : "", weight / whole);
    cell.title = formatAmount(weight, samples.view.unit);
    return cell;
}

/**
 * @param {string} name
 * @param {() => void} close
 * @param {Child[]} facts
 */
export function panelHeading(name, close, ...facts) {
    const title = make("h2", {}, clipName(name));
    return make(
        "header",
        {},
        make("div", {}, title, make("p", "muted", ...facts)),
        button("Close", "Key: Esc", close),
    );
}

/**
 * The callers and the callees of some nodes, each summed by label.
 * @param {CallTree} tree
 * @param {Labels} labels
 * @param {Weights} weights
 * @param {number[]} nodes
 */
export function findNeighbours(tree, labels, weights, nodes) {
    /** @type {number[]} */
    const children = [];
    for (const node of nodes)
        tree.eachChild(labels, weights, node, (child) => children.push(child));
    children.sort((a, b) => a - b);
    /** @param {number} node */
    const labelOf = (node) => labels.ofNode[tree.shown(labels, node)];
    return {
        Callers: tree.group(labels, weights, nodes, (node) => labelOf(tree.parent[node])),
        Callees: tree.group(labels, weights, children, labelOf),
    };
}

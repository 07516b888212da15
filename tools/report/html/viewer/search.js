// The search box, and the names that match it.

import { byId, remembered } from "./dom.js";
import { formatShare, shortName } from "./format.js";

/** @import { CallTree, Labels, Weights } from "./calls.js" */
/** @import { Store } from "./state.js" */

/**
 * A search is text in any case, or a regular expression between slashes. Text may end in the dots
 * with which a narrow box cuts a name.
 * @param {string} search
 */
function searchExpression(search) {
    const source = /^\/(.+)\/$/.exec(search)?.[1];
    const text = search.trim().replace(/(?<=.)(?:…|\.{3})$/, "") || search;
    try {
        return source
            ? new RegExp(source)
            : new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i");
    } catch {
        return null;
    }
}

export class Search {
    /**
     * @param {Store} store
     * @param {CallTree} tree
     */
    constructor(store, tree) {
        this.input = /** @type {HTMLInputElement} */ (byId("search"));
        this.input.oninput = () => store.set({ search: this.input.value }, "typing");
        this.input.onblur = () => store.endGesture();
        this.shortNamesOnce = remembered((/** @type {Labels} */ { text }) => text.map(shortName));
        this.findOnce = remembered(this.find.bind(this));
        this.weighOnce = remembered(tree.weighMatches.bind(tree));
    }

    /**
     * A name matches whole, and also as boxes and tables shorten it.
     * @param {Labels} labels
     * @param {string} search
     */
    find(labels, search) {
        const expression = search && searchExpression(search);
        if (!expression) return null;
        const short = this.shortNamesOnce(labels);
        return Uint8Array.from(
            labels.text,
            (text, label) =>
                +(label > 0 && (expression.test(text) || expression.test(short[label]))),
        );
    }

    /**
     * Returns a flag for each label, or null without a search.
     * @param {Labels} labels
     * @param {Weights} weights
     * @param {string} search
     */
    show(labels, weights, search) {
        const matches = this.findOnce(labels, search);
        if (this.input.value !== search) this.input.value = search;
        const outcome = matches
            ? `${formatShare(this.weighOnce(labels, weights, matches), weights.total[0])} matched`
            : "Not a regular expression";
        byId("matched").textContent = search ? outcome : "";
        return matches;
    }
}

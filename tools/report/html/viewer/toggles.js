// The switches of the toolbar, and the picker of a grouping.

import { byId, fill, make } from "./dom.js";
import { GROUPINGS } from "./names.js";
import { detailsOf } from "./state.js";

/** @import { Store } from "./state.js" */

/**
 * @typedef {object} Toggle
 * @property {string} text
 * @property {string} title
 * @property {string} key
 * @property {"inverted" | "flipped" | "lines" | "tiers" | "addresses" | "managed" | "mine"} flag
 * @property {boolean} [splitsMethods] and so has no use among groups
 */

/** @type {Toggle[]} */
export const GRAPH_TOGGLES = [
    { text: "Inverted", title: "Start from where the time is spent", key: "i", flag: "inverted" },
    { text: "Flip", title: "Put the root at the bottom", key: "u", flag: "flipped" },
];

/** @type {Toggle[]} */
export const PROFILE_TOGGLES = [
    {
        text: "Lines",
        title: "Split methods by source line",
        key: "l",
        flag: "lines",
        splitsMethods: true,
    },
    { text: "Tiers", title: "Split methods by tier", key: "t", flag: "tiers", splitsMethods: true },
    {
        text: "Addresses",
        title: "Show each function of a module that has no symbols",
        key: "a",
        flag: "addresses",
        splitsMethods: true,
    },
    {
        text: "Managed only",
        title: "Count other code towards the method that called it",
        key: "o",
        flag: "managed",
    },
    {
        text: "My code",
        title: "Count libraries, the framework and the runtime towards your method that called them",
        key: "c",
        flag: "mine",
    },
];

export class GroupPicker {
    /** @param {Store} store */
    constructor(store) {
        this.store = store;
        this.picker = /** @type {HTMLSelectElement} */ (byId("group"));
        this.picker.onchange = () => this.choose(this.picker.value);
        fill(
            this.picker,
            GROUPINGS.map((value) => make("option", { value }, `By ${value}`)),
        );
    }

    /** @param {string} group */
    choose(group) {
        this.store.set({ group, zoom: "", ...detailsOf("") });
    }

    chooseNext() {
        this.choose(GROUPINGS[(this.picker.selectedIndex + 1) % GROUPINGS.length]);
    }

    /** @param {boolean} showsFrames whether the tab does */
    show(showsFrames) {
        this.picker.hidden = !showsFrames;
        this.picker.value = this.store.state.group;
    }
}

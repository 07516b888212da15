// What the page of a profile and the page of a difference share: the flame graph and the table,
// with their toolbar, search, breadcrumbs and tabs.

import { Box } from "./boxes.js";
import { button, byId, fill, remembered } from "./dom.js";
import { Flame } from "./flame.js";
import { keepingFocus } from "./focus.js";
import { clipName, formatShare, shortName } from "./format.js";
import { pressKey } from "./keys.js";
import { findWord } from "./link.js";
import { Search } from "./search.js";
import { detailsOf } from "./state.js";
import { MethodTable } from "./table.js";
import { applyTheme } from "./theme.js";
import { GRAPH_TOGGLES } from "./toggles.js";

/** @import { CallTree, Labels, Weights } from "./calls.js" */
/** @import { Child } from "./dom.js" */
/** @import { Stripe } from "./flame.js" */
/** @import { Vocabulary } from "./link.js" */
/** @import { State, Store } from "./state.js" */
/** @import { TableContent } from "./table.js" */
/** @import { Palette } from "./theme.js" */
/** @import { Toggle } from "./toggles.js" */

/**
 * What a page shows in the current state.
 * @typedef {object} Scene
 * @property {Labels} labels
 * @property {Weights} weights
 * @property {(box: Box) => Stripe[]} stripes
 * @property {string[]} colours of the stripes
 * @property {(box: Box) => Child[]} describe
 * @property {() => TableContent} table
 * @property {(label: number) => string} methodOf
 * @property {Child[]} emptiness why there is nothing to show, if that is so
 */

export class Explorer {
    /**
     * @param {Store} store
     * @param {CallTree} tree
     * @param {Toggle[]} toggles the page's own
     * @param {(state: State, palette: Palette) => Scene} stage draws the rest of the page
     */
    constructor(store, tree, toggles, stage) {
        this.store = store;
        this.tree = tree;
        this.toggles = [...GRAPH_TOGGLES, ...toggles];
        this.stage = stage;
        /** @type {Scene | null} */
        this.scene = null;
        /** @type {Box | null} */
        this.zoomed = null;
        /** The page's own keys. @type {Record<string, () => void>} */
        this.keys = {};
        this.search = new Search(store, tree);
        this.prefersDark = matchMedia("(prefers-color-scheme: dark)");
        this.flame = new Flame(
            (box) => this.zoom(box),
            (box) => this.inspect(box),
        );
        this.table = new MethodTable(store, (label, gesture) =>
            store.set(this.detailsOfLabel(label), gesture),
        );
        this.palette = remembered(applyTheme);
        this.showTable = remembered(this.table.show.bind(this.table));
        this.root = remembered(
            /** @type {(labels: Labels, weights: Weights, inverted: boolean) => Box} */
            (labels, weights, inverted) => new Box({ tree, labels, weights, inverted }, null, 0),
        );

        /** @type {Map<string, HTMLElement>} */
        this.tabButtons = new Map();
        this.addTab("flame", "Flame graph");
        this.addTab("methods", "Methods");
        this.toggleButtons = this.toggles.map((toggle) =>
            button(toggle.text, `${toggle.title} (${toggle.key})`, () => this.toggle(toggle)),
        );
        fill(byId("toggles"), this.toggleButtons);
        byId("theme").onclick = () => store.set({ theme: this.isDark() ? "light" : "dark" });
        byId("help-button").onclick = () => this.showHelp();
        byId("inspect").onclick = () => this.inspect(this.flame.cursor ?? this.zoomed);
        addEventListener("keydown", (event) => pressKey(this, event));
        this.prefersDark.onchange = store.onChange = () => keepingFocus(() => this.render());
    }

    /**
     * Any but the first two shows the element with its name, which the page fills.
     * @param {string} tab
     * @param {string} text
     */
    addTab(tab, text, key = tab[0]) {
        this.keys[key] = () => this.store.set({ tab });
        const element = button(text, `Key: ${key}`, this.keys[key]);
        this.tabButtons.set(tab, element);
        byId("tabs").append(element);
    }

    get tab() {
        return this.tabButtons.has(this.store.state.tab) ? this.store.state.tab : "flame";
    }

    /**
     * What a link may say on either kind of page.
     * @param {string[]} columns the keys of the table's
     * @returns {Vocabulary}
     */
    vocabulary(columns) {
        return {
            tab: (text) => findWord([...this.tabButtons.keys()], text),
            theme: (text) => findWord(["light", "dark"], text),
            sort: (text) =>
                findWord(
                    columns.flatMap((key) => [key, `-${key}`]),
                    text,
                ),
            search: (text) => text,
            zoom: (text) => text, // the breadcrumbs tell if it leads nowhere
        };
    }

    isDark() {
        const { theme } = this.store.state;
        return theme ? theme === "dark" : this.prefersDark.matches;
    }

    showHelp() {
        /** @type {HTMLDialogElement} */ (byId("help")).showModal();
    }

    /** @param {Toggle} toggle */
    toggle({ flag, splitsMethods }) {
        if (splitsMethods && this.store.state.group !== "method") return;
        const zoom = flag === "flipped" ? this.store.state.zoom : "";
        this.store.set({ [flag]: !this.store.state[flag], zoom });
    }

    /** @param {Box | null | undefined} box */
    isMethod(box) {
        return !!box?.parent && !box.graph.labels.markers.has(box.label);
    }

    /**
     * An open panel of details follows the zoom.
     * @param {Box | null | undefined} box
     */
    zoom(box) {
        if (!box) return;
        const follows = this.store.state.method && this.isMethod(box);
        this.store.set({ zoom: box.address, ...(follows && this.detailsOfLabel(box.label)) });
    }

    /** @param {Box | null} box */
    inspect(box) {
        if (box && this.isMethod(box)) this.store.set(this.detailsOfLabel(box.label));
    }

    /** @param {number} label */
    detailsOfLabel(label) {
        return detailsOf(this.scene?.methodOf(label) ?? "");
    }

    /** @param {Box} zoomed */
    showBreadcrumbs(zoomed) {
        const path = zoomed.path;
        const kept = 5;
        const crumbs = path.map((box, i) =>
            i === 0 || i >= path.length - kept
                ? button(
                      box.graph.labels.areGroups ? clipName(box.name) : shortName(box.name),
                      clipName(box.name),
                      () => this.zoom(box),
                  )
                : i === path.length - kept - 1 &&
                  button(`${i} more`, "Zoom out to the last of them", () => this.zoom(box)),
        );
        fill(byId("breadcrumbs"), crumbs);
        const share = zoomed.parent
            ? `${formatShare(zoomed.total, path[0].total)} of all`
            : "Click a frame to zoom, right-click for its details";
        const isLost = zoomed.address !== this.store.state.zoom;
        byId("zoom-share").textContent = isLost ? "The zoomed frame is not in this graph" : share;
        byId("zoom-share").className = isLost ? "worrying" : "muted";
        byId("inspect").hidden = !this.isMethod(zoomed);
    }

    render() {
        const { state } = this.store;
        const palette = this.palette(this.isDark());
        const scene = (this.scene = this.stage(state, palette));
        const [inGraph, inTable] = [this.tab === "flame", this.tab === "methods"];
        const isEmpty = !scene.weights.total[0] && this.tab !== "requests";
        byId("stage").dataset.tab = this.tab;
        byId("theme").textContent = palette.dark ? "Light" : "Dark";
        for (const [tab, element] of this.tabButtons) {
            element.ariaPressed = String(tab === this.tab);
            byId(tab === "flame" ? "graph" : tab).hidden = isEmpty || tab !== this.tab;
        }
        this.toggles.forEach((toggle, i) => {
            this.toggleButtons[i].ariaPressed = String(state[toggle.flag]);
            this.toggleButtons[i].disabled = !!toggle.splitsMethods && state.group !== "method";
            this.toggleButtons[i].hidden = !inGraph && (!inTable || GRAPH_TOGGLES.includes(toggle));
        });
        byId("empty").hidden = !isEmpty;
        const matches = this.search.show(scene.labels, scene.weights, state.search);
        if (isEmpty) {
            fill(byId("empty"), scene.emptiness);
        } else if (inGraph) {
            const root = this.root(scene.labels, scene.weights, state.inverted);
            const { stripes, colours, describe } = scene;
            this.zoomed = root.follow(state.zoom);
            this.showBreadcrumbs(this.zoomed);
            this.flame.show(this.zoomed, {
                palette,
                flipped: state.flipped,
                matches,
                stripes,
                colours,
                describe,
            });
        } else if (inTable) {
            this.showTable(scene.table(), state.sort, matches);
            this.table.mark(
                state.method ? (label) => scene.methodOf(label) === state.method : null,
            );
        }
    }
}

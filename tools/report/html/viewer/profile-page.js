// The page of `jitagent report`: turns the state into a selection of samples, and shows that.

import { barCell, byId, fill, make, remembered, swatch } from "./dom.js";
import { Explorer } from "./explorer.js";
import { clipName, formatAmount, formatShare, formatWeight, shortName } from "./format.js";
import { showHeader } from "./header.js";
import { showLegend } from "./legend.js";
import { showMethod } from "./method.js";
import { Profile } from "./profile.js";
import { RequestChooser } from "./requests.js";
import { columnsWhere, sampleColumns, Samples } from "./samples.js";
import { explainEmptiness, showScarcity } from "./scarcity.js";
import { detailsOf, parseNumbers, parseRange, Store } from "./state.js";
import { nameCell } from "./table.js";
import { kindColour, kindNumber, KINDS } from "./theme.js";
import { Timeline } from "./timeline.js";
import { profileVocabulary } from "./vocabulary.js";

/** @import { Box } from "./boxes.js" */
/** @import { Labels, Weights } from "./calls.js" */
/** @import { Scene, Toggle } from "./explorer.js" */
/** @import { Stripe } from "./flame.js" */
/** @import { Pack } from "./pack.js" */
/** @import { Naming } from "./profile.js" */
/** @import { Filter } from "./samples.js" */
/** @import { State } from "./state.js" */
/** @import { TableColumn } from "./table.js" */
/** @import { Palette } from "./theme.js" */

/**
 * The samples that pass a filter, and their sums.
 * @typedef {object} Chosen
 * @property {Samples} samples
 * @property {Filter} filter
 * @property {number} count
 * @property {Weights} weights
 * @property {Float64Array} byKind
 */

/** @type {Toggle[]} */
const PROFILE_TOGGLES = [
    { text: "Lines", title: "Split methods by source line", key: "l", flag: "lines" },
    { text: "Tiers", title: "Split methods by tier", key: "t", flag: "tiers" },
    {
        text: "Addresses",
        title: "Show each function of a module that has no symbols",
        key: "a",
        flag: "addresses",
    },
    {
        text: "Managed only",
        title: "Count other code towards the method that called it",
        key: "o",
        flag: "managed",
    },
];

export class ProfilePage {
    /** @param {Pack} pack */
    constructor(pack) {
        const profile = (this.profile = new Profile(pack));
        const { views, firstView, lines, tiers, logical } = profile.head;
        const store = (this.store = new Store({
            view: views.find((view) => view.index === firstView)?.key,
            lines,
            tiers,
            logical,
        }));
        this.timeline = new Timeline(store, profile);
        this.explorer = new Explorer(store, profile.tree, PROFILE_TOGGLES, this.stage.bind(this));
        this.explorer.keys.v = () =>
            store.set({
                view: views[(this.viewIndex() + 1) % views.length].key,
                zoom: "",
                kind: "",
            });
        this.explorer.keys["["] = () => this.timeline.range.sliders[0].focus();
        this.explorer.keys["]"] = () => this.timeline.range.sliders[1].focus();
        this.requests = new RequestChooser(store, profile, this.explorer);
        this.samplesOf = remembered((/** @type {number} */ index) => {
            const columns = sampleColumns(pack, views[index]);
            return new Samples(views[index], columns, profile.head.threads.length, false);
        });
        this.narrowOnce = remembered(this.narrow.bind(this));
        this.filterOnce = remembered(this.filter.bind(this));
        this.methodNamingOnce = remembered(
            /** @type {(details: boolean, addresses: boolean, managed: boolean) => Naming} */
            (details, addresses, managed) => ({
                lines: false,
                tiers: false,
                details,
                addresses,
                managed,
            }),
        );
        this.scarcityOnce = remembered(showScarcity);
        this.chooseOnce = remembered(this.choose.bind(this));
        this.tableOnce = remembered(this.table.bind(this));
        this.headerOnce = remembered(showHeader);
        this.legendOnce = remembered(showLegend);
        this.panelOnce = remembered(this.showPanel.bind(this));
    }

    viewIndex() {
        const { views } = this.profile.head;
        return Math.max(
            views.findIndex((view) => view.key === this.store.state.view),
            0,
        );
    }

    /**
     * @param {Samples} all
     * @param {number} endpoint
     * @param {number} request
     * @param {boolean} logical
     */
    narrow(all, endpoint, request, logical) {
        const { threads, requests } = this.profile.head;
        const value = requests ? request || endpoint : 0;
        if (!value && !logical) return all;
        const key = request ? "request" : "endpoint";
        const columns = value ? columnsWhere(all.column, key, value) : all.column;
        return new Samples(all.view, columns, threads.length, logical);
    }

    /**
     * @param {string} range
     * @param {string} threadList
     * @returns {Filter}
     */
    filter(range, threadList) {
        const threads = threadList ? new Uint8Array(this.profile.head.threads.length) : null;
        if (threads) for (const thread of parseNumbers(threadList)) threads[thread] = 1;
        return { range: parseRange(range), threads };
    }

    /**
     * @param {Samples} samples
     * @param {Filter} filter
     * @returns {Chosen}
     */
    choose(samples, filter) {
        const { tree } = this.profile;
        const { self, ...sums } = samples.select(filter, tree.count);
        return { samples, filter, weights: tree.weigh(self), ...sums };
    }

    /**
     * A method's box may hold several of its tiers.
     * @param {Box} box
     */
    kindsOf(box) {
        const { kindOfFrame, tree } = this.profile;
        /** @type {Stripe[]} */
        const stripes = [];
        for (let i = 0; i < box.nodes.length; i++) {
            const colour = kindOfFrame[tree.frame[box.nodes[i]]];
            let stripe = stripes.find((each) => each.colour === colour);
            if (!stripe) stripes.push((stripe = { colour, share: 0 }));
            stripe.share += box.weightAt(box.graph.weights, i) / box.total;
        }
        return stripes.length > 1 ? stripes.sort((a, b) => a.colour - b.colour) : stripes;
    }

    /**
     * @param {Box} box
     * @param {Chosen} chosen
     */
    describe(box, { samples, weights }) {
        const { frames, codes, strings, tree } = this.profile;
        /** @type {(name: string, weight: number) => HTMLElement} */
        const line = (name, weight) =>
            make(
                "div",
                {},
                `${name} `,
                make("b", {}, formatShare(weight, weights.total[0])),
                ` (${formatAmount(weight, samples.view.unit)})`,
            );
        const kinds = (box.stripes ?? this.kindsOf(box)).filter(({ colour }) => KINDS[colour].name);
        const module = strings[codes.module[frames.code[tree.frame[box.nodes[0]]]]];
        const isLeaf = box.graph.inverted && box.depth === 1;
        return [
            make("div", "name", clipName(box.name)),
            line(isLeaf ? "Self" : "Total", box.total),
            !box.graph.inverted && box.self >= 0.5 && line("Self", box.self),
            ...kinds.map(({ colour: kind, share }) =>
                make(
                    "div",
                    {},
                    swatch(kindColour(kind)),
                    KINDS[kind].name,
                    kinds.length > 1 && ` ${formatShare(share, 1)}`,
                ),
            ),
            module && make("div", "muted", clipName(module)),
        ];
    }

    /**
     * @param {Labels} labels
     * @param {Chosen} chosen
     */
    table(labels, { samples, weights }) {
        const { tree, frames, codes, strings, kindOfFrame } = this.profile;
        const sums = tree.weighLabels(labels, weights);
        const byKind = new Float32Array(labels.text.length * KINDS.length);
        for (let node = 1; node < tree.count; node++) {
            const frame = tree.frame[node];
            byKind[labels.ofNode[node] * KINDS.length + kindOfFrame[frame]] += weights.total[node];
        }
        /** @param {number} label */
        const colourOf = (label) => {
            const own = byKind.subarray(label * KINDS.length, (label + 1) * KINDS.length);
            return kindColour(own.indexOf(Math.max(...own)));
        };
        /** @param {number} label */
        const moduleOf = (label) =>
            clipName(strings[codes.module[frames.code[labels.someFrame[label]]]]);
        /** @type {(key: "self" | "total", title: string) => TableColumn} */
        const weightColumn = (key, title) => ({
            key,
            title,
            className: "amount",
            value: (label) => sums[key][label],
            cell: (label) => {
                const weight = sums[key][label];
                const cell = barCell("", weight / weights.total[0]);
                fill(cell, [
                    make("span", "muted", formatWeight(weight, samples.view.unit)),
                    make("span", {}, formatShare(weight, weights.total[0])),
                ]);
                return cell;
            },
        });
        /** @type {TableColumn[]} */
        const columns = [
            weightColumn("self", "Self"),
            weightColumn("total", "Total"),
            {
                key: "name",
                title: "Method",
                value: (label) => shortName(labels.text[label]).toLowerCase(),
                cell: (label) => nameCell(labels.text[label], swatch(colourOf(label))),
            },
            {
                key: "module",
                title: "Module",
                className: "module optional",
                value: moduleOf,
                cell: (label) => make("td", "name muted module optional", moduleOf(label)),
            },
        ];
        const listed = [...labels.text.keys()].filter(
            (label) => label && sums.total[label] && !labels.markers.has(label),
        );
        listed.sort((a, b) => sums.total[b] - sums.total[a]);
        return { columns, labels: listed, firstSort: "self" };
    }

    /**
     * @param {Chosen} chosen
     * @param {Naming} naming
     * @param {Palette} palette
     * @param {string} method
     * @param {unknown[]} _alsoShown
     */
    showPanel({ samples, filter, weights }, naming, palette, method, ..._alsoShown) {
        byId("panel").hidden = !method;
        if (!method) return;
        const { profile, store } = this;
        const labels = profile.labels(naming);
        const open = (/** @type {string} */ name) => store.set(detailsOf(name));
        showMethod({ profile, samples, filter, weights, labels, naming, palette, open }, store);
    }

    vocabulary() {
        return {
            ...this.explorer.vocabulary(["self", "total", "name", "module"]),
            ...this.requests.vocabulary(),
            ...profileVocabulary(this.profile),
        };
    }

    /**
     * @param {State} state
     * @param {Palette} palette
     * @returns {Scene}
     */
    stage(state, palette) {
        const { profile } = this;
        const all = this.samplesOf(this.viewIndex());
        const { endpoint, request } = this.requests.owner(state);
        const samples = this.narrowOnce(all, endpoint, request, state.logical && all.view.logical);
        const chosen = this.chooseOnce(samples, this.filterOnce(state.range, state.threads));
        const { lines, tiers, addresses, managed } = state;
        const naming = this.methodNamingOnce(lines, addresses, managed);
        const labels = profile.labels({ ...naming, lines, tiers });
        const stressed = kindNumber(state.kind);
        this.headerOnce(profile, samples, this.store);
        this.scarcityOnce(all);
        this.requests.show(all, chosen.filter, state);
        this.legendOnce(profile, this.store, chosen, state.kind, labels);
        this.panelOnce(chosen, naming, palette, state.method, state.version, state.line);
        this.timeline.show(samples, palette, state);
        return {
            labels,
            weights: chosen.weights,
            stripes: (box) => this.kindsOf(box),
            colours: palette.kinds.map((colour, kind) =>
                stressed < 0 || kind === stressed ? colour : palette.plain,
            ),
            describe: (box) => this.describe(box, chosen),
            table: () => this.tableOnce(labels, chosen),
            methodOf: (label) => profile.methodOf(labels.someFrame[label], naming),
            emptiness: explainEmptiness(all, this.store),
        };
    }
}

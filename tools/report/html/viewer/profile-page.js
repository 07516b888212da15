// The page of `jitagent report`: turns the state into a selection of samples, and shows that.

import { barCell, button, byId, fill, make, remembered, swatch } from "./dom.js";
import { Explorer } from "./explorer.js";
import {
    clipName,
    formatAmount,
    formatShare,
    formatTime,
    formatWeight,
    shortName,
} from "./format.js";
import { showHeader } from "./header.js";
import { showMethod } from "./method.js";
import { Profile } from "./profile.js";
import { RequestChooser } from "./requests.js";
import { columnsWhere, sampleColumns, Samples } from "./samples.js";
import { parseNumbers, parseRange, Store } from "./state.js";
import { nameCell } from "./table.js";
import { kindColour, kindNumber, KINDS } from "./theme.js";
import { Timeline } from "./timeline.js";

/** @import { Box } from "./boxes.js" */
/** @import { Labels, Weights } from "./calls.js" */
/** @import { Scene, Toggle } from "./explorer.js" */
/** @import { Stripe } from "./flame.js" */
/** @import { Pack } from "./pack.js" */
/** @import { Filter } from "./samples.js" */
/** @import { State } from "./state.js" */
/** @import { TableColumn } from "./table.js" */
/** @import { Palette } from "./theme.js" */

/** @typedef {{samples: Samples, filter: Filter, weights: Weights, byKind: Float64Array}} Chosen */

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
        this.requests = new RequestChooser(store, profile, this.explorer);
        this.samplesOf = remembered((/** @type {number} */ index) => {
            const columns = sampleColumns(pack, views[index]);
            return new Samples(views[index], columns, profile.head.threads.length, false);
        });
        this.narrowOnce = remembered(this.narrow.bind(this));
        this.chooseOnce = remembered(this.choose.bind(this));
        this.tableOnce = remembered(this.table.bind(this));
        this.headerOnce = remembered(showHeader);
        this.legendOnce = remembered(this.showLegend.bind(this));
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
     * @param {Samples} samples
     * @param {string} range
     * @param {string} threadList
     * @returns {Chosen}
     */
    choose(samples, range, threadList) {
        const { tree, head } = this.profile;
        const threads = threadList ? new Uint8Array(head.threads.length) : null;
        if (threads) for (const thread of parseNumbers(threadList)) threads[thread] = 1;
        const filter = { range: parseRange(range), threads };
        const { self, byKind } = samples.select(filter, tree.count);
        return { samples, filter, byKind, weights: tree.weigh(self) };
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
     * @param {string} stressed the key of a kind
     * @param {Labels} labels
     */
    showLegend({ byKind, weights, filter, samples }, stressed, labels) {
        const { tree, kindOfFrame } = this.profile;
        const isShown = new Uint8Array(KINDS.length);
        for (let node = 1; node < tree.count; node++)
            if (weights.total[node] && labels.ofNode[node])
                isShown[kindOfFrame[tree.frame[node]]] = 1;
        const entries = KINDS.map(({ key, name }, kind) => {
            if (!name || !(isShown[kind] || byKind[kind] || key === stressed)) return null;
            const onclick = () => this.store.set({ kind: key === stressed ? "" : key }, "amend");
            const title = "What the threads were busy with. Click to see only this colour";
            const entry = button(name, title, onclick, key === stressed);
            entry.prepend(swatch(kindColour(kind)));
            if (byKind[kind])
                entry.append(
                    make(
                        "span",
                        "muted",
                        ` ${((100 * byKind[kind]) / weights.total[0]).toFixed(1)}%`,
                    ),
                );
            return entry;
        });
        fill(byId("legend"), entries);
        const threadCount = filter.threads?.reduce((a, b) => a + b, 0);
        byId("selection").textContent = [
            formatAmount(weights.total[0], samples.view.unit),
            filter.range && `from ${filter.range.map(formatTime).join(" to ")}`,
            threadCount && `in ${threadCount} of the threads`,
        ]
            .filter(Boolean)
            .join(" ");
    }

    /**
     * @param {Chosen} chosen
     * @param {Labels} labels
     * @param {Palette} palette
     * @param {string} method
     * @param {string} _version
     */
    showPanel({ samples, filter, weights }, labels, palette, method, _version) {
        const open = (/** @type {string} */ name) => this.store.set({ method: name, version: "" });
        byId("panel").hidden = !method;
        if (method)
            showMethod(
                { profile: this.profile, samples, filter, weights, labels, palette, open },
                this.store,
            );
    }

    /** @param {Samples} samples */
    explainEmptiness({ count, view }) {
        if (count) {
            const clear = () =>
                this.store.set({ range: "", span: "", threads: "", endpoint: "", request: "" });
            return [make("h2", {}, "No samples in this selection"), button("Show all", "", clear)];
        }
        const reason =
            view.kind === "cpu"
                ? "If the program was brief or mostly idle, record for longer, raise -F, or add --off-cpu to see where it waits."
                : "Nothing of this kind was recorded.";
        return [make("h2", {}, "Nothing was sampled"), make("p", {}, reason)];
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
        const chosen = this.chooseOnce(samples, state.range, state.threads);
        const { lines, tiers, addresses, managed } = state;
        const naming = { lines, tiers, details: lines, addresses, managed };
        const labels = profile.labels(naming);
        const methods = profile.labels({ ...naming, lines: false, tiers: false });
        const stressed = kindNumber(state.kind);
        this.headerOnce(profile, samples, this.store);
        this.requests.show(all, state);
        this.legendOnce(chosen, state.kind, labels);
        this.panelOnce(chosen, methods, palette, state.method, state.version);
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
            emptiness: this.explainEmptiness(all),
        };
    }
}

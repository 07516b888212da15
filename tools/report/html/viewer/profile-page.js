// The page of `jitagent report`: turns the state into a selection of samples, and shows that.

import { byId, make, remembered, swatch } from "./dom.js";
import { Explorer } from "./explorer.js";
import { clipName, formatAmount, formatShare } from "./format.js";
import { showHeader } from "./header.js";
import { showLegend } from "./legend.js";
import { showMethod } from "./method.js";
import { Names, namingOf } from "./names.js";
import { profileTable } from "./profile-table.js";
import { Profile } from "./profile.js";
import { RequestChooser } from "./requests.js";
import { columnsWeighedFor, columnsWhere, sampleColumns, Samples } from "./samples.js";
import { explainEmptiness, showScarcity } from "./scarcity.js";
import { detailsOf, parseNumbers, parseRange, Store } from "./state.js";
import { showSummary } from "./summary.js";
import { kindColour, kindNumber, KINDS } from "./theme.js";
import { Timeline } from "./timeline.js";
import { GroupPicker, PROFILE_TOGGLES } from "./toggles.js";
import { profileVocabulary } from "./vocabulary.js";

/** @import { Box } from "./boxes.js" */
/** @import { Labels, Weights } from "./calls.js" */
/** @import { Scene } from "./explorer.js" */
/** @import { Stripe } from "./flame.js" */
/** @import { Pack } from "./pack.js" */
/** @import { Naming } from "./names.js" */
/** @import { Filter } from "./samples.js" */
/** @import { State } from "./state.js" */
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

export class ProfilePage {
    /** @param {Pack} pack */
    constructor(pack) {
        const profile = (this.profile = new Profile(pack));
        const { views, firstView, lines, tiers, logical, mine, group } = profile.head;
        const store = (this.store = new Store({
            view: views.find((view) => view.index === firstView)?.key,
            lines,
            tiers,
            logical,
            mine,
            group,
        }));
        this.names = new Names(profile);
        this.groups = new GroupPicker(store);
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
        this.explorer.keys.g = () => this.groups.chooseNext();
        this.requests = new RequestChooser(store, profile, this.explorer);
        const found = profile.head.findings.length;
        this.explorer.addTab("summary", found ? `Summary (${found})` : "Summary", "w");
        this.samplesOf = remembered((/** @type {number} */ index) => {
            const columns = sampleColumns(pack, views[index]);
            return new Samples(views[index], columns, profile.head.threads.length, {});
        });
        this.narrowOnce = remembered(this.narrow.bind(this));
        this.filterOnce = remembered(this.filter.bind(this));
        this.summaryOnce = remembered(showSummary);
        this.scarcityOnce = remembered(showScarcity);
        this.chooseOnce = remembered(this.choose.bind(this));
        this.tableOnce = remembered(profileTable);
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
     * @param {boolean} mine
     */
    narrow(all, endpoint, request, logical, mine) {
        const { threads, requests } = this.profile.head;
        const value = requests ? request || endpoint : 0;
        if (!value && !logical && !mine) return all;
        const key = request ? "request" : "endpoint";
        const weighed =
            value || logical
                ? columnsWeighedFor(all.column, all.view, request ? "single" : "bursts")
                : all.column;
        const columns = value ? columnsWhere(weighed, key, value) : weighed;
        return new Samples(all.view, columns, threads.length, { logical, mine });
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
        const { profile } = this;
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
        const module =
            !box.graph.labels.areGroups && profile.moduleOf(profile.tree.frame[box.nodes[0]]);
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
     * @param {Chosen} chosen
     * @param {Labels & {naming: Naming}} labels
     * @param {Palette} palette
     * @param {string} method
     * @param {unknown[]} _alsoShown
     */
    showPanel({ samples, filter, weights }, labels, palette, method, ..._alsoShown) {
        byId("panel").hidden = !method;
        if (!method) return;
        const { profile, names, store } = this;
        const { naming } = labels;
        const open = (/** @type {string} */ name) => store.set(detailsOf(name));
        showMethod(
            { profile, names, samples, filter, weights, labels, naming, palette, open },
            store,
        );
    }

    vocabulary() {
        return {
            ...this.explorer.vocabulary(["self", "total", "name", "module"]),
            ...this.requests.vocabulary(),
            ...profileVocabulary(this.profile, this.names),
        };
    }

    /**
     * @param {State} state
     * @param {Palette} palette
     * @returns {Scene}
     */
    stage(state, palette) {
        const { profile, names } = this;
        const all = this.samplesOf(this.viewIndex());
        const { endpoint, request } = this.requests.owner(state);
        const samples = this.narrowOnce(
            all,
            endpoint,
            request,
            state.logical && all.view.logical,
            state.mine,
        );
        const chosen = this.chooseOnce(samples, this.filterOnce(state.range, state.threads));
        const naming = namingOf(state);
        const labels = names.labels(naming);
        const methods = names.labels({ ...naming, lines: false, tiers: false });
        const stressed = kindNumber(state.kind);
        this.headerOnce(profile, samples, this.store);
        this.scarcityOnce(all.view.kind, all.count);
        this.requests.show(all, chosen.filter, state);
        this.legendOnce(profile, this.store, chosen, state.kind, labels);
        this.panelOnce(chosen, methods, palette, state.method, state.version, state.line);
        this.groups.show(["flame", "methods"].includes(state.tab));
        if (state.tab === "summary") this.summaryOnce(names, this.store, chosen);
        this.timeline.show(samples, palette, state);
        return {
            labels,
            weights: chosen.weights,
            stripes: (box) => this.kindsOf(box),
            colours: palette.kinds.map((colour, kind) =>
                stressed < 0 || kind === stressed ? colour : palette.plain,
            ),
            describe: (box) => this.describe(box, chosen),
            table: () => this.tableOnce(profile, labels, chosen),
            methodOf: (label) => names.methodOf(labels.someFrame[label], naming),
            emptiness: explainEmptiness(all, this.store),
        };
    }
}

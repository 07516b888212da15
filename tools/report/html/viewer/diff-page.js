// The page of `jitagent diff`: one flame graph over the stacks of two runs, red where the later
// one spends more, blue where it spends less, and grey where sampling noise could explain it.

import { Box } from "./boxes.js";
import { CallTree } from "./calls.js";
import { button, byId, fill, make, remembered, swatch } from "./dom.js";
import { Explorer } from "./explorer.js";
import { clipName, formatAmount, formatShare, shortName } from "./format.js";
import { fact, showTitle } from "./header.js";
import { judge } from "./judgement.js";
import { findMethod, findWord } from "./link.js";
import { readTable } from "./profile.js";
import { showScarcity } from "./scarcity.js";
import { choiceCell, findNeighbours, panelHeading, section } from "./section.js";
import { Store } from "./state.js";
import { nameCell } from "./table.js";

/** @import { Labels, Weights } from "./calls.js" */
/** @import { Scene } from "./explorer.js" */
/** @import { Unit } from "./format.js" */
/** @import { Change } from "./judgement.js" */
/** @import { Vocabulary } from "./link.js" */
/** @import { Pack } from "./pack.js" */
/** @import { View } from "./samples.js" */
/** @import { State } from "./state.js" */
/** @import { TableColumn } from "./table.js" */
/** @import { Palette } from "./theme.js" */

/**
 * @typedef {object} DiffHead
 * @property {View["kind"]} kind
 * @property {Unit} unit
 * @property {string[]} notes
 * @property {boolean} absolute
 * @property {boolean} total
 * @property {number} limit in standard deviations
 * @property {number} drift how far noise could move the whole, as a fraction
 * @property {number} sharedRatio if most waits of one run are new: how the others compare; or 0
 * @property {{name: string, command: string, samples: number, scale: number, coarseness: number}[]}
 *     runs `scale` turns a weight into the unit
 */

const RUN_NAMES = ["Before", "After"];
const VERDICTS = { changed: "", noise: "noise", displaced: "share only" };

export class DiffPage {
    /** @param {Pack} pack */
    constructor(pack) {
        /** @type {DiffHead} */
        const head = (this.head = pack.head);
        const tree = (this.tree = new CallTree(pack));
        const names = pack.column("frame.name");
        const ofNode = tree.frame.map((frame) => names[frame]);
        const markers = new Set([pack.strings.indexOf("[truncated]")]);
        /** @type {Labels} */
        this.labels = { ofNode, someFrame: new Uint32Array(), text: pack.strings, markers };
        this.runs = head.runs.map(({ scale }, i) => {
            const { weight, squares } = readTable(pack, `run${i}`, ["weight", "squares"]);
            return {
                weights: tree.weigh(Float64Array.from(weight, (value) => value * scale)),
                squares: tree.weigh(Float64Array.from(squares, (value) => value * scale ** 2)),
            };
        });
        this.scatter = { self: new Map(), total: new Map() };
        for (const key of /** @type {const} */ (["self", "total"]))
            pack.column(`frame.${key}`).forEach((extra, frame) => {
                if (extra) this.scatter[key].set(names[frame], 1 + extra / 1000);
            });
        this.wholes = this.runs.map((run) => ({
            weight: run.weights.total[0],
            squares: run.squares.total[0],
        }));
        const [before, after] = this.runs.map((run) => run.weights);
        const balance = head.absolute ? 1 : after.total[0] / before.total[0];
        /** What the boxes' widths may follow. Only in `both` has every stack a box. */
        this.widths = {
            both: tree.weigh(
                after.self.map((weight, node) => (weight + balance * before.self[node]) / 2),
            ),
            before,
            after,
        };
        this.store = new Store({ widths: "both" });
        this.explorer = new Explorer(this.store, tree, [], this.stage.bind(this));
        this.wholeGraph = remembered(
            (/** @type {boolean} */ inverted) =>
                new Box(
                    { tree, labels: this.labels, weights: this.widths.both, inverted },
                    null,
                    0,
                ),
        );
        this.tableOnce = remembered(this.table.bind(this));
        this.panelOnce = remembered(this.showPanel.bind(this));
        this.showHead();
    }

    /**
     * @param {(weights: Weights) => number} measure
     * @param {number} label of the method that is measured, or a part of it
     * @param {"self" | "total"} [key]
     */
    compare(measure, label, key = "total") {
        return judge(
            this,
            this.runs.map((run) => ({
                weight: measure(run.weights),
                squares: measure(run.squares),
            })),
            this.scatter[key].get(label) ?? 1,
        );
    }

    /** @param {Box} box */
    changeOf(box) {
        // Unless the widths are of both runs, the box lacks the stacks of one. Its twin has all.
        const labels = box.path.slice(1).map((each) => each.label);
        const twin =
            box.graph.weights === this.widths.both
                ? box
                : this.wholeGraph(box.graph.inverted).descend(labels, (each) => each.label);
        return this.compare((weights) => twin.sum(weights), box.label);
    }

    /**
     * Stronger colours are larger changes, as a part of the box's own size.
     * @param {Change} change
     * @returns {number} 0 for grey, then three reds and three blues
     */
    colourOf({ points, verdict, tallies }) {
        if (verdict !== "changed") return 0;
        const [before, after] = tallies.map(
            ({ weight }, i) => weight / this.wholes[this.head.absolute ? 0 : i].weight,
        );
        const part = Math.abs(after - before) / Math.max(before, after);
        return (points > 0 ? 1 : 4) + (part > 0.5 ? 2 : part > 0.2 ? 1 : 0);
    }

    /** @param {Change} change */
    changeText({ points, verdict }) {
        const unit = this.head.absolute ? "%" : " pt";
        const text = `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(2)}${unit}`;
        const className = verdict !== "changed" ? "muted" : points > 0 ? "more" : "less";
        return make(
            "span",
            className,
            VERDICTS[verdict] && make("small", {}, `${VERDICTS[verdict]} `),
            text,
        );
    }

    /**
     * @param {Change} change
     * @param {number} i of a run
     * @param {string} [more] classes
     */
    shareCell({ tallies }, i, more = "") {
        const title = formatAmount(tallies[i].weight, this.head.unit);
        return make(
            "td",
            { className: `number ${more}`, title },
            formatShare(tallies[i].weight, this.wholes[i].weight),
        );
    }

    /** @param {Box} box */
    describe(box) {
        const change = this.changeOf(box);
        const lines = change.tallies.map(({ weight }, i) =>
            make(
                "div",
                {},
                `${RUN_NAMES[i]} `,
                make("b", {}, formatShare(weight, this.wholes[i].weight)),
                ` (${formatAmount(weight, this.head.unit)})`,
            ),
        );
        return [
            make("div", "name", clipName(box.name)),
            ...lines,
            make("div", {}, "Change ", this.changeText(change)),
        ];
    }

    table() {
        const { labels, tree } = this;
        const sums = new Map(
            this.runs.flatMap(Object.values).map((each) => [each, tree.weighLabels(labels, each)]),
        );
        /** @type {(key: "self" | "total", title: string) => TableColumn[]} */
        const columnsOf = (key, title) => {
            const changes = labels.text.map((_, label) =>
                this.compare((weights) => sums.get(weights)?.[key][label] ?? 0, label, key),
            );
            const shares = RUN_NAMES.map((name, i) => ({
                key: `${key}${name}`,
                title: name,
                className: "total optional",
                value: (/** @type {number} */ label) => changes[label].tallies[i].weight,
                cell: (/** @type {number} */ label) =>
                    this.shareCell(changes[label], i, "optional"),
            }));
            return [
                {
                    key,
                    title,
                    className: "change",
                    value: (label) => Math.abs(changes[label].points),
                    cell: (label) => make("td", "number", this.changeText(changes[label])),
                },
                ...shares,
            ];
        };
        /** @type {TableColumn} */
        const names = {
            key: "name",
            title: "Method",
            value: (label) => shortName(labels.text[label]).toLowerCase(),
            cell: (label) => nameCell(labels.text[label]),
        };
        return {
            columns: [
                ...columnsOf("self", "Change of self"),
                ...columnsOf("total", "Change of total"),
                names,
            ],
            labels: [...labels.text.keys()].filter((label) => label && !labels.markers.has(label)),
            firstSort: this.head.total ? "total" : "self",
        };
    }

    /** @param {string} method */
    showPanel(method) {
        const { tree, labels, store } = this;
        byId("panel").hidden = !method;
        if (!method) return;
        const nodes = tree.nodesOf(labels, this.widths.both, labels.text.indexOf(method));
        /** @type {Map<Weights, ReturnType<typeof findNeighbours>>} */
        const sums = new Map(
            this.runs
                .flatMap(Object.values)
                .map((each) => [each, findNeighbours(tree, labels, each, nodes)]),
        );
        const all = findNeighbours(tree, labels, this.widths.both, nodes);
        const sections = /** @type {const} */ (["Callers", "Callees"]).map((title) => {
            const byLabel = new Map(
                [...sums].map(([weights, found]) => [
                    weights,
                    new Map(found[title].map((group) => [group.key, group.total])),
                ]),
            );
            const rows = all[title]
                .filter(({ key }) => key)
                .map(({ key }) => ({
                    name: labels.text[key],
                    change: this.compare((weights) => byLabel.get(weights)?.get(key) ?? 0, key),
                }))
                .sort((a, b) => Math.abs(b.change.points) - Math.abs(a.change.points));
            return section(title, [...RUN_NAMES, "Change"], rows, ({ name, change }) =>
                make(
                    "tr",
                    { onclick: () => store.set({ method: name }) },
                    choiceCell(clipName(name), shortName(name)),
                    this.shareCell(change, 0),
                    this.shareCell(change, 1),
                    make("td", "number", this.changeText(change)),
                ),
            );
        });
        const [self, total] = /** @type {const} */ (["self", "total"]).map((key) =>
            this.changeText(
                this.compare(
                    (weights) => tree.group(labels, weights, nodes, () => 0)[0]?.[key] ?? 0,
                    labels.text.indexOf(method),
                    key,
                ),
            ),
        );
        fill(byId("panel"), [
            panelHeading(
                method,
                () => store.set({ method: "" }),
                "Self ",
                self,
                " · Total ",
                total,
            ),
            ...sections,
        ]);
    }

    /** @returns {Vocabulary} */
    vocabulary() {
        const columns = ["self", "total"].flatMap((key) =>
            ["", ...RUN_NAMES].map((run) => key + run),
        );
        return {
            ...this.explorer.vocabulary([...columns, "name"]),
            widths: (text) => findWord(Object.keys(this.widths), text),
            method: (text) => findMethod(this.labels.text, text),
        };
    }

    showHead() {
        const { runs, kind, unit, absolute, notes } = this.head;
        showTitle(
            `${runs[0].name} → ${runs[1].name}`,
            runs.map((run) => run.command).join("\n"),
            notes,
            "note",
        );
        showScarcity(kind, Math.min(...runs.map((run) => run.samples)));
        const growth = this.wholes[1].weight - this.wholes[0].weight;
        fill(byId("facts"), [
            ...runs.map((run, i) =>
                fact(
                    formatAmount(this.wholes[i].weight, unit),
                    RUN_NAMES[i].toLowerCase(),
                    clipName(run.command),
                ),
            ),
            fact(
                `${growth < 0 ? "−" : "+"}${formatShare(Math.abs(growth), this.wholes[0].weight)}`,
                "in all",
            ),
        ]);
        /** @type {(text: string, ...colours: string[]) => HTMLElement} */
        const entry = (text, ...colours) =>
            make("span", {}, ...colours.map((name) => swatch(`var(--${name})`)), text);
        fill(byId("legend"), [
            entry("More than before", "more-1", "more-2", "more-3"),
            entry("Less than before", "less-1", "less-2", "less-3"),
            entry(absolute ? "Noise" : "Noise, or only its share moved", "plain"),
        ]);
        byId("selection").textContent = absolute
            ? "Changes are in percent of the earlier run's total"
            : "Changes are in points of each run's total";
    }

    /**
     * @param {State} state
     * @param {Palette} palette
     * @returns {Scene}
     */
    stage(state, palette) {
        const choices = Object.entries(this.widths);
        const [chosen, weights] = choices.find(([key]) => key === state.widths) ?? choices[0];
        fill(
            byId("views"),
            choices.map(([key]) =>
                button(
                    `Widths of ${key}`,
                    "",
                    () => this.store.set({ widths: key }),
                    key === chosen,
                ),
            ),
        );
        byId("views").hidden = state.tab !== "flame";
        this.panelOnce(state.method);
        return {
            labels: this.labels,
            weights,
            stripes: (box) => [{ colour: this.colourOf(this.changeOf(box)), share: 1 }],
            colours: [palette.plain, ...palette.more, ...palette.less],
            describe: (box) => this.describe(box),
            table: () => this.tableOnce(),
            methodOf: (label) => this.labels.text[label],
            emptiness: [],
        };
    }
}

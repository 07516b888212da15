// The panel about one method: its compiled versions over time, its callers and callees, its hot
// lines and its disassembly, all for the current range and threads.

import { barCell, button, byId, fill, freshContext, make, swatch } from "./dom.js";
import {
    clipName,
    formatAmount,
    formatCount,
    formatShare,
    formatTime,
    shortName,
} from "./format.js";
import { makeListing } from "./listing.js";
import { ROLE } from "./profile.js";
import { makeBins } from "./samples.js";
import { kindColour } from "./theme.js";
import { paintBins } from "./timeline.js";

/** @import { CallTree, Labels, Weights } from "./calls.js" */
/** @import { Child } from "./dom.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Filter, Samples } from "./samples.js" */
/** @import { Store } from "./state.js" */
/** @import { Palette } from "./theme.js" */

/**
 * @typedef {object} Details
 * @property {Profile} profile
 * @property {Samples} samples
 * @property {Filter} filter
 * @property {Labels} labels one for each method
 * @property {Weights} weights
 * @property {Palette} palette
 * @property {(method: string) => void} open
 */

const ROWS_AT_FIRST = 6;
const HISTORY = { width: 120, height: 18, least: 0 };

/**
 * A table that shows its first rows, and the others on request.
 * @template Item
 * @param {string} title
 * @param {string[]} headings
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} rowOf
 */
export function section(title, headings, items, rowOf) {
    const shown = items.length > ROWS_AT_FIRST + 1 ? ROWS_AT_FIRST : items.length;
    const body = make("tbody", {}, ...items.slice(0, shown).map(rowOf));
    const more = make("button", "link", `${formatCount(items.length - shown)} more`);
    more.onclick = () => {
        fill(body, items.map(rowOf));
        more.remove();
    };
    const cells = headings.map((text) => make("th", text.toLowerCase().replaceAll(" ", "-"), text));
    const head = make("thead", {}, make("tr", {}, make("th", "title", title), ...cells));
    const element = make(
        "section",
        {},
        make("table", {}, head, body),
        shown < items.length && more,
    );
    element.ariaLabel = title;
    return items.length > 0 && element;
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

/**
 * @param {Details} details
 * @param {number} weight
 * @param {number} whole what the bar is a part of
 */
function weightCell({ weights, samples }, weight, whole) {
    const cell = barCell(weight ? formatShare(weight, weights.total[0]) : "", weight / whole);
    cell.title = formatAmount(weight, samples.view.unit);
    return cell;
}

/**
 * @param {Details} details
 * @param {number[]} nodes
 * @param {number} total
 */
function neighbourSections(details, nodes, total) {
    const { profile, labels, weights } = details;
    return Object.entries(findNeighbours(profile.tree, labels, weights, nodes)).map(
        ([title, groups]) =>
            section(title, ["Total"], groups, (group) => {
                const name = labels.text[group.key];
                const onclick = labels.markers.has(group.key) ? null : () => details.open(name);
                const colour = swatch(kindColour(profile.kindOfFrame[labels.someFrame[group.key]]));
                const text = make(
                    "button",
                    { className: "plain", title: clipName(name) },
                    colour,
                    shortName(name),
                );
                return make(
                    "tr",
                    { onclick },
                    make("td", "name", text),
                    weightCell(details, group.total, total),
                );
            }),
    );
}

/**
 * When each code ran, over the whole recording. A sample goes to the innermost of the versions
 * that are on its stack.
 * @param {Details} details
 * @param {number} label
 */
function versionHistories({ profile: { tree, frames, head }, labels, samples, filter }, label) {
    const codeOfNode = new Uint32Array(tree.count);
    for (let node = 1; node < tree.count; node++) {
        const frame = tree.frame[node];
        codeOfNode[node] =
            labels.ofNode[node] === label ? frames.code[frame] : codeOfNode[tree.parent[node]];
    }
    /** @type {Map<number, import("./samples.js").Bins>} */
    const histories = new Map();
    for (let i = 0; i < samples.count; i++) {
        const code = codeOfNode[samples.node[i]];
        if (!code || (filter.threads && !filter.threads[samples.thread[i]])) continue;
        let bins = histories.get(code);
        if (!bins) histories.set(code, (bins = makeBins([0, head.duration], HISTORY.width / 2, 1)));
        samples.addTo(bins, 0, i);
    }
    return histories;
}

/**
 * @param {Details} details
 * @param {number} code
 * @param {import("./samples.js").Bins | undefined} bins
 * @param {number} most the heaviest bin of all versions
 */
function historyCanvas({ profile: { codes, head }, palette, filter }, code, bins, most) {
    const canvas = make("canvas", {
        title: "When it ran, from the start of the recording to its end",
    });
    const context = freshContext(canvas, HISTORY.width, HISTORY.height);
    const scale = HISTORY.width / head.duration;
    if (bins)
        paintBins(context, bins, [palette.kinds[codes.kind[code]]], { ...HISTORY, least: most });
    context.fillStyle = palette.text;
    if (codes.loaded[code])
        context.fillRect(Math.floor(codes.loaded[code] * scale), 0, 1, HISTORY.height);
    context.globalAlpha = 0.15;
    const [from, to] = filter.range ?? [0, 0];
    context.fillRect(from * scale, 0, (to - from) * scale, HISTORY.height);
    return canvas;
}

/**
 * Returns the section, and the version whose disassembly is to be shown.
 * @param {Details} details
 * @param {Store} store
 * @param {number} label
 * @param {number[]} nodes
 * @param {number} total
 */
function versionSection(details, store, label, nodes, total) {
    const { profile, labels, weights } = details;
    const { tree, frames, codes, strings } = profile;
    const groups = tree.group(labels, weights, nodes, (node) => frames.code[tree.frame[node]]);
    const hottest = groups.reduce((a, b) => (b.self > a.self ? b : a));
    const chosen = (groups.find((group) => String(group.key) === store.state.version) ?? hottest)
        .key;
    const histories = versionHistories(details, label);
    const most = [...histories.values()].reduce((a, bins) => Math.max(a, ...bins.values), 0);
    if (groups.length <= ROWS_AT_FIRST + 1)
        groups.sort((a, b) => codes.loaded[a.key] - codes.loaded[b.key]);
    const element = section(
        "Compiled versions",
        ["Loaded", "Over time", "Self", "Total"],
        groups,
        (group) => {
            const code = group.key;
            const isInlined = frames.role[tree.frame[group.node]] !== ROLE.own;
            const host = isInlined ? `, inlined in ${shortName(strings[codes.name[code]])}` : "";
            const text = `${profile.tierOf(code)}${host}, ${formatCount(codes.size[code])} bytes`;
            const onclick = () => store.set({ version: String(code) }, "amend");
            return make(
                "tr",
                { onclick, className: code === chosen ? "chosen" : "" },
                make(
                    "td",
                    "name",
                    make(
                        "button",
                        { className: "plain", title: text },
                        swatch(kindColour(codes.kind[code])),
                        text,
                    ),
                ),
                make("td", "number", codes.loaded[code] ? formatTime(codes.loaded[code]) : ""),
                make("td", "history", historyCanvas(details, code, histories.get(code), most)),
                weightCell(details, group.self, total),
                weightCell(details, group.total, total),
            );
        },
    );
    return { element, chosen };
}

/**
 * @param {Details} details
 * @param {number[]} nodes
 * @param {number} total
 */
function lineSection(details, nodes, total) {
    const { tree, frames, strings } = details.profile;
    const groups = tree.group(
        details.labels,
        details.weights,
        nodes,
        (node) => frames.place[tree.frame[node]],
    );
    if (groups.every((group) => !group.key))
        return make("p", "hint", "No source lines: the profile has no debug information for it.");
    return section("Hot lines", ["Self", "Total"], groups, (group) => {
        const place = clipName(strings[group.key]) || "no line";
        const source = strings[frames.source[tree.frame[group.node]]];
        return make(
            "tr",
            {},
            make(
                "td",
                { className: "name", title: source },
                `${place}  `,
                make("code", {}, source),
            ),
            weightCell(details, group.self, total),
            weightCell(details, group.total, total),
        );
    });
}

/**
 * @param {Details} details
 * @param {Store} store
 */
export function showMethod(details, store) {
    const { profile, labels, weights, samples } = details;
    const { method } = store.state;
    const close = () => store.set({ method: "", version: "" });
    const label = labels.text.findIndex((text, each) => text === method && labels.someFrame[each]);
    const isMethod = label > 0 && !labels.markers.has(label);
    const nodes = isMethod ? profile.tree.nodesOf(labels, weights, label) : [];
    if (!nodes.length)
        return fill(byId("panel"), [
            panelHeading(method, close, "It has no samples in this selection."),
        ]);

    const [{ self, total }] = profile.tree.group(labels, weights, nodes, () => 0);
    const code = profile.frames.code[profile.tree.frame[nodes[0]]];
    const module = profile.codes.module[code];
    const facts = Object.entries({ Self: self, Total: total }).map(
        ([name, weight]) =>
            `${name} ${formatShare(weight, weights.total[0])} (${formatAmount(weight, samples.view.unit)})`,
    );
    const heading = panelHeading(
        method,
        close,
        [...facts, clipName(profile.strings[module])].filter(Boolean).join(" · "),
    );
    // Only a label that was made for a whole module lies beyond the names.
    if (label >= profile.strings.length) {
        const hint = make(
            "p",
            "hint",
            "These are all the functions without a symbol. ‘Addresses’ shows each.",
        );
        return fill(byId("panel"), [heading, hint, ...neighbourSections(details, nodes, total)]);
    }
    if (profile.isType(code))
        return fill(byId("panel"), [heading, ...neighbourSections(details, nodes, total)]);
    const versions = versionSection(details, store, label, nodes, total);
    const listing = make("section", { ariaLabel: "Disassembly" }, make("h3", {}, "Disassembly"));
    fill(byId("panel"), [
        heading,
        versions.element,
        ...neighbourSections(details, nodes, total),
        lineSection(details, nodes, total),
        listing,
    ]);
    makeListing(details, versions.chosen).then((element) => listing.append(element));
}

// The compiled versions of a method, and when each of them ran.

import { freshContext, make, swatch } from "./dom.js";
import { formatCount, formatTime, shortName } from "./format.js";
import { ROLE } from "./profile.js";
import { makeBins } from "./samples.js";
import { choiceCell, ROWS_AT_FIRST, section, weightCell } from "./section.js";
import { kindColour } from "./theme.js";
import { paintBins } from "./timeline.js";

/** @import { Details } from "./method.js" */
/** @import { Store } from "./state.js" */

const HISTORY = { width: 120, height: 18, least: 0 };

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
export function versionSection(details, store, label, nodes, total) {
    const { profile, labels, weights } = details;
    const { tree, frames, codes, strings } = profile;
    const groups = tree.group(labels, weights, nodes, (node) => frames.code[tree.frame[node]]);
    const hottest = groups.reduce((a, b) => (b.self > a.self ? b : a));
    const chosen = groups.find((group) => String(group.key) === store.state.version) ?? hottest;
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
            const onclick = () => store.set({ version: String(code), line: "" });
            return make(
                "tr",
                { onclick },
                choiceCell(text, swatch(kindColour(codes.kind[code])), text),
                make("td", "number", codes.loaded[code] ? formatTime(codes.loaded[code]) : ""),
                make("td", "history", historyCanvas(details, code, histories.get(code), most)),
                weightCell(details, group.self, total),
                weightCell(details, group.total, total),
            );
        },
        chosen,
    );
    return { element, code: chosen.key };
}

// The panel about one method: its compiled versions over time, its callers and callees, its hot
// lines and its disassembly, all for the current range and threads.

import { byId, fill, make, swatch } from "./dom.js";
import { clipName, formatAmount, formatShare, shortName } from "./format.js";
import { lineSection } from "./lines.js";
import { makeListing, revealAim } from "./listing.js";
import { ROLE } from "./profile.js";
import { choiceCell, findNeighbours, panelHeading, section, weightCell } from "./section.js";
import { detailsOf } from "./state.js";
import { kindColour } from "./theme.js";
import { versionSection } from "./versions.js";

/** @import { Labels, Weights } from "./calls.js" */
/** @import { Names, Naming } from "./names.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Filter, Samples } from "./samples.js" */
/** @import { Store } from "./state.js" */
/** @import { Palette } from "./theme.js" */

/**
 * @typedef {object} Details
 * @property {Profile} profile
 * @property {Names} names
 * @property {Samples} samples
 * @property {Filter} filter
 * @property {Labels} labels one for each method or group
 * @property {Naming} naming of those
 * @property {Weights} weights
 * @property {Palette} palette
 * @property {(method: string) => void} open
 */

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
                const text = labels.areGroups ? [clipName(name)] : [colour, shortName(name)];
                return make(
                    "tr",
                    { onclick },
                    choiceCell(clipName(name), ...text),
                    weightCell(details, group.total, total),
                );
            }),
    );
}

/**
 * The methods of a type, a namespace or a module, each with what is charged to it.
 * @param {Details} details
 * @param {Store} store
 * @param {number} label of the group
 * @param {number} total
 */
function memberSection(details, store, label, total) {
    const { profile, names, naming, weights } = details;
    const { tree } = profile;
    const methods = names.labels({ ...naming, group: "method" });
    const nodes = [];
    for (let node = 1; node < tree.count; node++) {
        if (!methods.ofNode[node] || !weights.total[node]) continue;
        const isMember = names.nameOf(tree.frame[node], naming.group) === label;
        if (isMember && !methods.markers.has(methods.ofNode[node])) nodes.push(node);
    }
    const members = tree.group(methods, weights, nodes, (node) => methods.ofNode[node]);
    members.sort((a, b) => b.self - a.self);
    return section("Methods", ["Self", "Total"], members, (member) => {
        const name = methods.text[member.key];
        return make(
            "tr",
            { onclick: () => store.set({ ...detailsOf(name), group: "method", zoom: "" }) },
            choiceCell(clipName(name), shortName(name)),
            weightCell(details, member.self, total),
            weightCell(details, member.total, total),
        );
    });
}

/**
 * What the panel has instead of versions and lines, for a frame that is no single function.
 * @param {Details} details
 * @param {Store} store
 * @param {number} label
 * @param {number} total
 */
function insteadOfCode(details, store, label, total) {
    const { profile, names, naming, labels } = details;
    const frame = labels.someFrame[label];
    if (profile.frames.role[frame] === ROLE.origin)
        return [
            make(
                "p",
                "hint",
                "These stacks have none of your code. Turn ‘My code’ off to see them.",
            ),
        ];
    if (labels.areGroups) return [memberSection(details, store, label, total)];
    if (names.isFolded(frame, naming))
        return [
            make(
                "p",
                "hint",
                "These are all the functions without a symbol. ‘Addresses’ shows each.",
            ),
        ];
    return profile.isType(profile.frames.code[frame]) ? [] : null;
}

/**
 * @param {Details} details
 * @param {Store} store
 */
export function showMethod(details, store) {
    const { profile, labels, weights, samples } = details;
    const { method } = store.state;
    const close = () => details.open("");
    const label = labels.text.findIndex((text, each) => text === method && labels.someFrame[each]);
    const isMethod = label > 0 && !labels.markers.has(label);
    const nodes = isMethod ? profile.tree.nodesOf(labels, weights, label) : [];
    if (!nodes.length) {
        const reason = isMethod
            ? "It has no samples in this view and selection."
            : "The switches in the toolbar hide it, or count it under another name.";
        return fill(byId("panel"), [panelHeading(method, close, reason)]);
    }

    const [{ self, total }] = profile.tree.group(labels, weights, nodes, () => 0);
    const frame = profile.tree.frame[nodes[0]];
    const module = labels.areGroups ? "" : profile.moduleOf(frame);
    const facts = Object.entries({ Self: self, Total: total }).map(
        ([name, weight]) =>
            `${name} ${formatShare(weight, weights.total[0])} (${formatAmount(weight, samples.view.unit)})`,
    );
    const heading = panelHeading(
        method,
        close,
        [...facts, clipName(module)].filter(Boolean).join(" · "),
    );
    const instead = insteadOfCode(details, store, label, total);
    if (instead)
        return fill(byId("panel"), [
            heading,
            ...instead,
            ...neighbourSections(details, nodes, total),
        ]);
    const versions = versionSection(details, store, label, nodes, total);
    const lines = lineSection(details, store, { nodes, total, code: versions.code });
    const listing = make("section", { ariaLabel: "Disassembly" }, make("h3", {}, "Disassembly"));
    fill(byId("panel"), [
        heading,
        versions.element,
        ...neighbourSections(details, nodes, total),
        lines.element,
        listing,
    ]);
    makeListing(details, versions.code, lines.offsets).then((element) => {
        listing.append(element);
        revealAim();
    });
}

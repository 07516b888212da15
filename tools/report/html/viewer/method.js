// The panel about one method: its compiled versions over time, its callers and callees, its hot
// lines and its disassembly, all for the current range and threads.

import { byId, fill, make, swatch } from "./dom.js";
import { clipName, formatAmount, formatShare, shortName } from "./format.js";
import { lineSection } from "./lines.js";
import { makeListing, revealAim } from "./listing.js";
import { choiceCell, findNeighbours, panelHeading, section, weightCell } from "./section.js";
import { kindColour } from "./theme.js";
import { versionSection } from "./versions.js";

/** @import { Labels, Weights } from "./calls.js" */
/** @import { Naming, Profile } from "./profile.js" */
/** @import { Filter, Samples } from "./samples.js" */
/** @import { Store } from "./state.js" */
/** @import { Palette } from "./theme.js" */

/**
 * @typedef {object} Details
 * @property {Profile} profile
 * @property {Samples} samples
 * @property {Filter} filter
 * @property {Labels} labels one for each method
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
                return make(
                    "tr",
                    { onclick },
                    choiceCell(clipName(name), colour, shortName(name)),
                    weightCell(details, group.total, total),
                );
            }),
    );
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

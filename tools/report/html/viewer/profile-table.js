// The columns of a profile's table of methods.

import { barCell, fill, make, swatch } from "./dom.js";
import { clipName, formatShare, formatWeight, shortName } from "./format.js";
import { nameCell } from "./table.js";
import { kindColour, KINDS } from "./theme.js";

/** @import { Labels } from "./calls.js" */
/** @import { Naming } from "./names.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Chosen } from "./profile-page.js" */
/** @import { TableColumn } from "./table.js" */

/**
 * A weight, and its share of the selection.
 * @param {Chosen} chosen
 * @param {number} weight
 */
export function amountCell({ samples, weights }, weight) {
    const cell = barCell("", weight / weights.total[0]);
    fill(cell, [
        make("span", "muted", formatWeight(weight, samples.view.unit)),
        make("span", {}, formatShare(weight, weights.total[0])),
    ]);
    return cell;
}

/**
 * @param {Profile} profile
 * @param {Labels & {naming: Naming}} labels
 * @param {Chosen} chosen
 */
export function profileTable(profile, labels, chosen) {
    const { weights } = chosen;
    const { tree, kindOfFrame } = profile;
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
    const moduleOf = (label) => clipName(profile.moduleOf(labels.someFrame[label]));
    /** @type {(key: "self" | "total", title: string) => TableColumn} */
    const weightColumn = (key, title) => ({
        key,
        title,
        className: "amount",
        value: (label) => sums[key][label],
        cell: (label) => amountCell(chosen, sums[key][label]),
    });
    /** @type {TableColumn[]} */
    const columns = [
        weightColumn("self", "Self"),
        weightColumn("total", "Total"),
        {
            key: "name",
            title: labels.naming.group.replace(/^./, (letter) => letter.toUpperCase()),
            value: (label) =>
                (labels.areGroups
                    ? labels.text[label]
                    : shortName(labels.text[label])
                ).toLowerCase(),
            cell: (label) =>
                nameCell(labels.text[label], swatch(colourOf(label)), labels.areGroups),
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
    // A group may have methods from several modules.
    const shown = columns.filter(({ key }) => key !== "module" || !labels.areGroups);
    return { columns: shown, labels: listed, firstSort: profile.head.sort };
}

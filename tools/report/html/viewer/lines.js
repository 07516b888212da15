// The hot source lines of a method. Each leads to its instructions in the disassembly.

import { make } from "./dom.js";
import { clipName } from "./format.js";
import { revealAim } from "./listing.js";
import { choiceCell, section, weightCell } from "./section.js";

/** @import { Details } from "./method.js" */
/** @import { Store } from "./state.js" */

/**
 * The version that is shown if it ran the line, or else the one that ran it most.
 * @param {Details} details
 * @param {number[]} nodes of the line
 * @param {number} shown
 */
function versionWith({ profile: { tree, frames }, labels, weights }, nodes, shown) {
    const versions = tree.group(labels, weights, nodes, (node) => frames.code[tree.frame[node]]);
    return versions.some(({ key }) => key === shown) ? shown : versions[0].key;
}

/**
 * Returns the section, and the offsets at which the version that is shown ran the chosen line,
 * heaviest first.
 * @param {Details} details
 * @param {Store} store
 * @param {{nodes: number[], total: number, code: number}} method
 */
export function lineSection(details, store, { nodes, total, code }) {
    const { labels, weights } = details;
    const { tree, frames, strings } = details.profile;
    const placeOf = (/** @type {number} */ node) => frames.place[tree.frame[node]];
    const nodesAt = (/** @type {number} */ place) => nodes.filter((n) => placeOf(n) === place);
    const lines = tree.group(labels, weights, nodes, placeOf);
    if (lines.every((line) => !line.key)) {
        const hint = "No source lines: the profile has no debug information for it.";
        return { element: make("p", "hint", hint), offsets: [] };
    }
    /** @param {(typeof lines)[number]} line */
    const rowOf = (line) => {
        const source = strings[frames.source[tree.frame[line.node]]];
        const text = [`${clipName(strings[line.key]) || "no line"}  `, make("code", {}, source)];
        const onclick = () => {
            const version = String(versionWith(details, nodesAt(line.key), code));
            store.set({ version, line: strings[line.key] });
            revealAim();
        };
        return make(
            "tr",
            line.key ? { onclick } : {},
            line.key ? choiceCell(source, ...text) : make("td", "name", ...text),
            weightCell(details, line.self, total),
            weightCell(details, line.total, total),
        );
    };
    const chosen = lines.find(({ key }) => key && strings[key] === store.state.line);
    const ran = chosen
        ? nodesAt(chosen.key).filter((n) => frames.code[tree.frame[n]] === code)
        : [];
    const sites = tree.group(labels, weights, ran, (node) => frames.offset[tree.frame[node]]);
    return {
        element: section("Hot lines", ["Self", "Total"], lines, rowOf, chosen),
        offsets: sites.map(({ key }) => key),
    };
}

// The tab that answers at a glance, like the terminal's summary: where the time went, the program's
// own hottest methods, and the findings.

import { byId, fill, make } from "./dom.js";
import { clipName, shortName } from "./format.js";
import { namingOf } from "./names.js";
import { amountCell } from "./profile-table.js";
import { ROLE } from "./profile.js";
import { choiceCell, section } from "./section.js";
import { detailsOf } from "./state.js";

/** @import { Names } from "./names.js" */
/** @import { Chosen } from "./profile-page.js" */
/** @import { Store } from "./state.js" */

/**
 * @param {Names} names
 * @param {Chosen} chosen
 */
function originSection({ profile }, chosen) {
    const origins = [...chosen.samples.weighBy("origin", chosen.filter)];
    const rows = origins
        .sort((a, b) => b[1] - a[1])
        .map(([origin, weight]) =>
            make(
                "tr",
                {},
                make("td", "name", profile.head.origins[origin]),
                amountCell(chosen, weight),
            ),
        );
    const headings = make(
        "tr",
        {},
        make("th", "title", "Where the time went"),
        make("th", "amount", "Self"),
    );
    const table = make("table", {}, make("thead", {}, headings), make("tbody", {}, ...rows));
    return make("section", { ariaLabel: "Where the time went" }, table);
}

/**
 * Each of the program's own methods, with what it calls outside and its heaviest line.
 * @param {Names} names
 * @param {Store} store
 * @param {Chosen} chosen
 */
function ownMethods(names, store, { weights }) {
    const { tree, frames, strings } = names.profile;
    const plain = { lines: false, tiers: false, managed: false, mine: true, group: "method" };
    const labels = names.labels(namingOf({ ...store.state, ...plain }));
    const sums = tree.weighLabels(labels, weights);
    const own = [...labels.text.keys()].filter(
        (label) => sums.self[label] && frames.role[labels.someFrame[label]] < ROLE.marker,
    );
    /** @type {Map<number, Map<number, number>>} */
    const lines = new Map(own.map((label) => [label, new Map()]));
    for (let leaf = 1; leaf < tree.count; leaf++) {
        if (!weights.self[leaf]) continue;
        const node = tree.shown(labels, leaf);
        const [ofMethod, place] = [lines.get(labels.ofNode[node]), frames.place[tree.frame[node]]];
        if (place) ofMethod?.set(place, (ofMethod.get(place) ?? 0) + weights.self[leaf]);
    }
    return own
        .sort((a, b) => sums.self[b] - sums.self[a])
        .map((label) => {
            const [[place] = [0]] = [...(lines.get(label) ?? [])].sort((a, b) => b[1] - a[1]);
            const [self, total] = [sums.self[label], sums.total[label]];
            return { name: labels.text[label], place: strings[place], self, total };
        });
}

/**
 * @param {Names} names
 * @param {Store} store
 * @param {Chosen} chosen
 */
function ownSection(names, store, chosen) {
    const change = { tab: "methods", mine: true, managed: false, group: "method", zoom: "" };
    const methods = ownMethods(names, store, chosen);
    const table = section("Your hottest methods", ["Self", "Total"], methods, (method) =>
        make(
            "tr",
            { onclick: () => store.set({ ...change, ...detailsOf(method.name) }) },
            choiceCell(
                clipName(method.name),
                shortName(method.name),
                make("span", "namespace", clipName(method.place)),
            ),
            amountCell(chosen, method.self),
            amountCell(chosen, method.total),
        ),
    );
    const hint = table
        ? "Self includes what a method calls outside your code."
        : "None of these samples has your code on its stack. If the wrong code counts as yours, make the page with --mine=PATTERNS.";
    return make("div", {}, table, make("p", "hint", hint));
}

/** @param {Names} names */
function findingList({ profile: { head } }) {
    const findings = head.findings.map(({ title, evidence, command }) =>
        make(
            "div",
            "notice",
            make("h3", {}, title),
            ...evidence.map((line) => make("div", {}, clipName(line))),
            make("code", {}, clipName(command)),
        ),
    );
    const heading = make("p", "muted", "Found in the whole recording");
    return findings.length > 0 && make("div", { id: "findings" }, heading, ...findings);
}

/**
 * @param {Names} names
 * @param {Store} store
 * @param {Chosen} chosen
 */
export function showSummary(names, store, chosen) {
    fill(byId("summary"), [
        chosen.samples.view.kind === "cpu" && originSection(names, chosen),
        ownSection(names, store, chosen),
        findingList(names),
    ]);
}

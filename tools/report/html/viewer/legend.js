// The foot of a profile's page: the kinds of code in the selection, and how large that is.

import { button, byId, fill, make, swatch } from "./dom.js";
import { formatAmount, formatTime } from "./format.js";
import { areTooFew } from "./scarcity.js";
import { kindColour, KINDS } from "./theme.js";

/** @import { Labels } from "./calls.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Chosen } from "./profile-page.js" */
/** @import { Store } from "./state.js" */

/** @param {Chosen} chosen */
function showSelection({ weights, filter, samples, count }) {
    const threadCount = filter.threads?.reduce((a, b) => a + b, 0);
    byId("selection").textContent = [
        formatAmount(weights.total[0], samples.view.unit),
        filter.range && `from ${filter.range.map(formatTime).join(" to ")}`,
        threadCount && `in ${threadCount} of the threads`,
    ]
        .filter(Boolean)
        .join(" ");
    byId("few-chosen").hidden = !areTooFew(samples.view.kind, count) || !byId("few").hidden;
}

/**
 * @param {Profile} profile
 * @param {Store} store
 * @param {Chosen} chosen
 * @param {string} stressed the key of a kind
 * @param {Labels} labels
 */
export function showLegend({ tree, kindOfFrame }, store, chosen, stressed, labels) {
    const { byKind, weights } = chosen;
    const isShown = new Uint8Array(KINDS.length);
    for (let node = 1; node < tree.count; node++)
        if (weights.total[node] && labels.ofNode[node]) isShown[kindOfFrame[tree.frame[node]]] = 1;
    const entries = KINDS.map(({ key, name }, kind) => {
        if (!name || !(isShown[kind] || byKind[kind] || key === stressed)) return null;
        const onclick = () => store.set({ kind: key === stressed ? "" : key });
        const title = "What the threads were busy with. Click to see only this colour";
        const entry = button(name, title, onclick, key === stressed);
        const percent = (100 * byKind[kind]) / weights.total[0];
        entry.dataset.key = key;
        entry.prepend(swatch(kindColour(kind)));
        if (percent) entry.append(make("span", "muted", ` ${percent.toFixed(1)}%`));
        return entry;
    });
    fill(byId("legend"), entries);
    showSelection(chosen);
}

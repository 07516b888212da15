// What the page says when there are no samples, or too few for their shares to mean much.

import { button, byId, fill, make } from "./dom.js";
import { formatAmount } from "./format.js";

/** @import { Samples, View } from "./samples.js" */
/** @import { Store } from "./state.js" */

/** With fewer, chance alone can move a share by more than ten points. */
const ENOUGH_SAMPLES = 100;

/**
 * What helps, for the views that are sampled however little happens. In the others a handful of
 * waits or exceptions is all that there was.
 * @type {Partial<Record<View["kind"], string>>}
 */
const REMEDIES = {
    cpu: "If the program was brief or mostly idle, record for longer or under load, raise -F, or see where it waits in the view that --off-cpu records.",
    alloc: "Record for longer or under load.",
    heap: "Record for longer or under load.",
};

/**
 * @param {View["kind"]} kind
 * @param {number} count
 */
export function areTooFew(kind, count) {
    return count > 0 && count < ENOUGH_SAMPLES && kind in REMEDIES;
}

/**
 * @param {View["kind"]} kind
 * @param {number} count of all samples of that view
 */
export function showScarcity(kind, count) {
    byId("few").hidden = !areTooFew(kind, count);
    const heading = `Only ${formatAmount(count, "samples")}: too few to trust the shares. `;
    fill(byId("few"), [make("p", {}, make("b", {}, heading), REMEDIES[kind])]);
}

/**
 * @param {Samples} all of a view
 * @param {Store} store
 */
export function explainEmptiness({ count, view }, store) {
    const clear = () => store.set({ range: "", span: "", threads: "", endpoint: "", request: "" });
    if (count)
        return [make("h2", {}, "No samples in this selection"), button("Show all", "", clear)];
    const reason = view.kind === "cpu" ? REMEDIES.cpu : "Nothing of this kind was recorded.";
    return [make("h2", {}, "Nothing was sampled"), make("p", {}, reason)];
}

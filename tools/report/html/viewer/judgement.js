// Whether a difference between two runs is more than noise.

/** @import { DiffHead } from "./diff-page.js" */

/** @typedef {{weight: number, squares: number}} Tally */
/** @typedef {{points: number, verdict: "changed" | "noise" | "displaced", tallies: Tally[]}} Change */

/**
 * The same test as `judge` in tools/report/diff/changes.c, which explains it.
 * @param {{wholes: Tally[], head: DiffHead}} comparison
 * @param {Tally[]} tallies before and after
 * @param {number} scatter the variance among runs, in multiples of that of sampling
 * @returns {Change}
 */
export function judge({ wholes, head }, tallies, scatter) {
    const { absolute, drift, runs, sharedRatio } = head;
    const limit = head.limit * Math.sqrt(scatter);
    const [before, after] = tallies;
    /** @type {(some: Tally[], run: number) => number} */
    const grain = ([first, second], run) => {
        const weight = first.weight + second.weight;
        const squares = first.squares / runs[0].coarseness + second.squares / runs[1].coarseness;
        return weight > 0 && squares > 0 ? (runs[run].coarseness * squares) / weight : 0;
    };
    const rests = tallies.map(({ weight, squares }, i) => ({
        weight: wholes[i].weight - weight,
        squares: wholes[i].squares - squares,
    }));
    const sum = before.weight + after.weight;
    const share = sum / (wholes[0].weight + wholes[1].weight);
    let [ofShares, ofAmounts] = [0, 0];
    wholes.forEach((whole, i) => {
        const own = grain(tallies, i);
        const mixed = (1 - share) * own + share * grain(rests, i);
        ofAmounts += ((sum / 2) * own) / wholes[0].weight ** 2;
        ofShares += (Math.max(share * (1 - share), 0) * mixed) / whole.weight;
    });
    const earlier = before.weight / wholes[0].weight;
    const shift = after.weight / wholes[1].weight - earlier;
    const growth = (after.weight - before.weight) / wholes[0].weight;
    const wholeGrowth = wholes[1].weight / wholes[0].weight - 1;
    const isDisplaced = Math.abs(growth) < (Math.abs(wholeGrowth) * earlier) / 2;
    const keepsShare = Math.abs(shift) <= Math.max(limit * Math.sqrt(ofShares), 1e-9);
    if (!absolute) {
        const [smaller, larger] = wholeGrowth > 0 ? [before, after] : [after, before];
        const outgrew =
            sharedRatio > 0 &&
            shift * wholeGrowth > 0 &&
            larger.weight - sharedRatio * smaller.weight >
                limit * Math.sqrt(sharedRatio * (before.squares + after.squares));
        const verdict = keepsShare && !outgrew ? "noise" : isDisplaced ? "displaced" : "changed";
        return { points: 100 * shift, verdict, tallies };
    }
    const mayBeSpeed = keepsShare || isDisplaced || shift * growth < 0;
    const margin = Math.hypot(limit * Math.sqrt(ofAmounts), mayBeSpeed ? drift * earlier : 0);
    const verdict = Math.abs(growth) <= Math.max(margin, 1e-9) ? "noise" : "changed";
    return { points: 100 * growth, verdict, tallies };
}

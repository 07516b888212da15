// What the frames of a profile are called, and which of them are shown, under the toolbar's
// switches. Whose a function is and which groups it is in comes from tools/report/html/functions.c.

import { ROLE } from "./profile.js";
import { kindNumber } from "./theme.js";

/** @import { Labels } from "./calls.js" */
/** @import { Profile } from "./profile.js" */
/** @import { State } from "./state.js" */

export const GROUPINGS = /** @type {const} */ (["method", "type", "namespace", "module"]);

/**
 * @typedef {object} Naming
 * @property {boolean} lines
 * @property {boolean} tiers
 * @property {boolean} details the inlined frames that go with lines
 * @property {boolean} addresses without it, a run of unnamed frames in a module is one frame
 * @property {boolean} managed other code counts towards its managed caller
 * @property {boolean} mine other code counts towards the program's own caller
 * @property {(typeof GROUPINGS)[number]} group
 */

const UNMANAGED_KINDS = ["stub", "compiler", "runtime", "gc", "native", "kernel"];

/** @param {string} name of a function without a symbol */
function withoutOffset(name) {
    return name.replace(/\+0x[0-9a-f]+\]/, "]");
}

/**
 * A group has no lines, tiers or addresses.
 * @param {State} state
 * @returns {Naming}
 */
export function namingOf(state) {
    const { managed, mine } = state;
    const group = GROUPINGS.find((each) => each === state.group) ?? "method";
    const [lines, tiers, addresses] = [state.lines, state.tiers, state.addresses].map(
        (isOn) => isOn && group === "method",
    );
    return { lines, tiers, details: lines, addresses, managed, mine, group };
}

export class Names {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        /** @type {Map<string, Labels & {naming: Naming}>} */
        this.known = new Map();
    }

    /** @param {Naming} naming */
    labels(naming) {
        const key = JSON.stringify(naming);
        const labels = this.known.get(key) ?? { ...this.makeLabels(naming), naming };
        this.known.set(key, labels);
        return labels;
    }

    /**
     * @param {number} frame
     * @param {Naming} naming
     */
    isFolded(frame, { addresses, group }) {
        const { frames, codes } = this.profile;
        const code = frames.code[frame];
        return (
            !addresses && group === "method" && codes.unnamed[code] > 0 && codes.module[code] > 0
        );
    }

    /**
     * The number of the name of a frame's function, or of its group.
     * @param {number} frame
     * @param {Naming["group"]} group
     */
    nameOf(frame, group) {
        const { frames, functions } = this.profile;
        return (
            (group !== "method" && functions[group][frames.function[frame]]) || frames.name[frame]
        );
    }

    /**
     * The name of a frame's method or group, without tier or line.
     * @param {number} frame
     * @param {Naming} naming
     */
    methodOf(frame, naming) {
        const name = this.profile.strings[this.nameOf(frame, naming.group)];
        return this.isFolded(frame, naming) ? withoutOffset(name) : name;
    }

    /** Every name that `methodOf` may give, whatever the switches. */
    all() {
        const { frames, codes, strings } = this.profile;
        const isUsed = new Uint8Array(strings.length);
        const folded = new Set();
        frames.name.forEach((name, frame) => {
            if (frames.role[frame] === ROLE.marker) return;
            if (!isUsed[name] && codes.unnamed[frames.code[frame]])
                folded.add(withoutOffset(strings[name]));
            for (const group of GROUPINGS) isUsed[this.nameOf(frame, group)] = 1;
        });
        return [...new Set([...strings.filter((_, name) => isUsed[name]), ...folded])];
    }

    /**
     * Returns the test of whether a frame is left out.
     * @param {Naming} naming
     * @returns {(frame: number) => boolean}
     */
    hider({ details, managed, mine }) {
        const { frames, codes, functions } = this.profile;
        const kinds = managed ? UNMANAGED_KINDS.map(kindNumber) : [];
        return (frame) =>
            !frame ||
            (frames.role[frame] === ROLE.inlinedDetail && !details) ||
            (mine && frames.function[frame] > 0 && !functions.mine[frames.function[frame]]) ||
            kinds.includes(codes.kind[frames.code[frame]]);
    }

    /**
     * Neighbours of one group are one frame, and so is a run of folded frames.
     * @param {Labels["ofNode"]} ofFrame
     * @param {Uint8Array} joins for each frame
     */
    labelNodes(ofFrame, joins) {
        const { tree } = this.profile;
        const ofNode = new Uint32Array(tree.count);
        const nearest = new Uint32Array(tree.count);
        for (let node = 1; node < tree.count; node++) {
            const frame = tree.frame[node];
            const above = nearest[tree.parent[node]];
            nearest[node] = ofFrame[frame] || above;
            ofNode[node] = joins[frame] && ofFrame[frame] === above ? 0 : ofFrame[frame];
        }
        return ofNode;
    }

    /**
     * @param {Naming} naming
     * @returns {Labels}
     */
    makeLabels(naming) {
        const { frames, codes, strings } = this.profile;
        const text = strings.slice();
        const [isHidden, stub] = [this.hider(naming), kindNumber("stub")];
        const areGroups = naming.group !== "method";
        /** @type {Set<number>} */
        const markers = new Set();
        /** @type {Map<string, number>} */
        const added = new Map();
        /** @param {string} whole */
        const labelOf = (whole) => {
            if (!added.has(whole)) added.set(whole, text.push(whole) - 1);
            return added.get(whole) ?? 0;
        };
        const someFrame = new Uint32Array(strings.length + frames.name.length);
        const joins = new Uint8Array(frames.name.length);
        const ofFrame = frames.name.map((name, frame) => {
            if (isHidden(frame)) return 0;
            const code = frames.code[frame];
            const isFolded = this.isFolded(frame, naming);
            const tier = naming.tiers && codes.kind[code] !== stub ? codes.tier[code] : 0;
            const place = naming.lines ? frames.place[frame] : 0;
            let label = this.nameOf(frame, naming.group);
            if (frames.role[frame] === ROLE.marker) {
                // A process is often named like its module, which is a label of its own.
                markers.add((label = areGroups ? labelOf(strings[name]) : name));
            } else if (isFolded) {
                label = labelOf(this.methodOf(frame, naming));
            } else if (tier || place) {
                const suffix =
                    (tier ? ` [${strings[tier]}]` : "") + (place ? ` (${strings[place]})` : "");
                label = labelOf(strings[name] + suffix);
            }
            joins[frame] = +(isFolded || areGroups);
            someFrame[label] = frame;
            return label;
        });
        return { ofNode: this.labelNodes(ofFrame, joins), text, markers, someFrame, areGroups };
    }
}

// The tables of a profile, as tools/report/html/ writes them, and the names of its frames.

import { CallTree } from "./calls.js";
import { runningSum } from "./pack.js";
import { KINDS, kindNumber } from "./theme.js";

/** @import { Labels } from "./calls.js" */
/** @import { Column, Pack } from "./pack.js" */
/** @import { Requests } from "./requests.js" */
/** @import { View } from "./samples.js" */

/**
 * @typedef {object} Head
 * @property {string} command
 * @property {number} duration in microseconds, like every time
 * @property {string[]} notes
 * @property {number} firstView
 * @property {boolean} lines
 * @property {boolean} tiers
 * @property {boolean} logical
 * @property {Requests} [requests]
 * @property {View[]} views
 * @property {{pid: number, name: string}[]} processes
 * @property {{process: number, tid: number, name: string}[]} threads
 * @property {string[]} stackEnds why a walk stopped, for each `enum stack_end`
 */

/**
 * @typedef {object} Naming
 * @property {boolean} lines
 * @property {boolean} tiers
 * @property {boolean} details the inlined frames that go with lines
 * @property {boolean} addresses without it, a run of unnamed frames in a module is one frame
 * @property {boolean} managed other code counts towards its managed caller
 */

const UNMANAGED_KINDS = ["stub", "compiler", "runtime", "gc", "native", "kernel"];

/** As `enum frame_role`. */
export const ROLE = { own: 0, inlined: 1, inlinedDetail: 2, marker: 3 };

/**
 * @template {string} Name
 * @param {Pack} pack
 * @param {string} table
 * @param {Name[]} names
 */
export function readTable(pack, table, names) {
    const columns = names.map((name) => [name, pack.column(`${table}.${name}`)]);
    return /** @type {Record<Name, Column>} */ (Object.fromEntries(columns));
}

/**
 * The first view of a kind goes by that; other events go by their own names, and come last.
 * @param {View[]} views
 */
function nameViews(views) {
    const taken = new Set();
    for (const [index, view] of views.entries()) {
        view.index = index;
        const isPlain = view.kind !== "cpu" || /^$|clock|cycles|timer/.test(view.event);
        view.key = isPlain && !taken.has(view.kind) ? view.kind : view.event;
        while (taken.has(view.key)) view.key += "+";
        taken.add(view.key);
    }
    const order = ["cpu", "off-cpu", "await", "alloc", "heap", "exceptions", "locks"];
    /** @param {View} view */
    const rank = (view) => (order.includes(view.key) ? order.indexOf(view.key) : order.length);
    views.sort((a, b) => rank(a) - rank(b));
}

/** @param {string} name of a function without a symbol */
function withoutOffset(name) {
    return name.replace(/\+0x[0-9a-f]+\]/, "]");
}

export class Profile {
    /** @param {Pack} pack */
    constructor(pack) {
        /** @type {Head} */
        this.head = pack.head;
        this.pack = pack;
        this.strings = pack.strings;
        nameViews(this.head.views);
        this.tree = new CallTree(pack);
        this.frames = readTable(pack, "frame", [
            "name",
            "code",
            "offset",
            "role",
            "place",
            "source",
        ]);
        this.codes = readTable(pack, "code", [
            "name",
            "module",
            "tier",
            "kind",
            "unnamed",
            "managed",
            "size",
            "loaded",
        ]);
        this.markers = {
            time: runningSum(pack.column("marker.step")),
            ...readTable(pack, "marker", ["duration", "process", "name", "text"]),
        };
        const [inlined, awaiting, type, plain] = ["inlined", "awaiting", "type", "plain"].map(
            kindNumber,
        );
        this.kindOfFrame = new Uint8Array(this.frames.role.length).map((_, frame) => {
            const role = this.frames.role[frame];
            const code = this.frames.code[frame];
            if (role === ROLE.own && this.isAwaiting(code)) return awaiting;
            if (role === ROLE.own) return this.isType(code) ? type : this.codes.kind[code];
            return role === ROLE.marker ? plain : inlined;
        });
        /** @type {Map<string, Labels>} */
        this.knownLabels = new Map();
    }

    /**
     * The leaf of an allocation or an exception is its type, which is no code.
     * @param {number} code
     */
    isType(code) {
        const { kind, unnamed, module, size } = this.codes;
        return !kind[code] && !unnamed[code] && !module[code] && !size[code];
    }

    /**
     * In a logical stack, a method that awaits is at no instruction.
     * @param {number} code
     */
    isAwaiting(code) {
        const { kind, unnamed, managed, size } = this.codes;
        return !kind[code] && !unnamed[code] && managed[code] > 0 && !size[code];
    }

    /** @param {number} code */
    tierOf(code) {
        return this.strings[this.codes.tier[code]] || KINDS[this.codes.kind[code]].name;
    }

    /** @param {Naming} naming */
    labels(naming) {
        const key = JSON.stringify(naming);
        const labels = this.knownLabels.get(key) ?? this.makeLabels(naming);
        this.knownLabels.set(key, labels);
        return labels;
    }

    /**
     * @param {number} frame
     * @param {Naming} naming
     */
    isFolded(frame, { addresses }) {
        const code = this.frames.code[frame];
        return !addresses && this.codes.unnamed[code] > 0 && this.codes.module[code] > 0;
    }

    /**
     * The name of a frame's method, without tier or line.
     * @param {number} frame
     * @param {Naming} naming
     */
    methodOf(frame, naming) {
        const name = this.strings[this.frames.name[frame]];
        return this.isFolded(frame, naming) ? withoutOffset(name) : name;
    }

    /** Every name that `methodOf` may give, whatever the switches. */
    methodNames() {
        const { frames, codes, strings } = this;
        const names = new Set();
        const isSeen = new Uint8Array(strings.length);
        frames.name.forEach((name, frame) => {
            if (frames.role[frame] === ROLE.marker || isSeen[name]) return;
            isSeen[name] = 1;
            names.add(strings[name]);
            if (codes.unnamed[frames.code[frame]]) names.add(withoutOffset(strings[name]));
        });
        return [...names];
    }

    /**
     * @param {Naming} naming
     * @returns {Labels}
     */
    makeLabels(naming) {
        const { frames, codes, strings, tree } = this;
        const text = strings.slice();
        const hidden = naming.managed ? UNMANAGED_KINDS.map(kindNumber) : [];
        const stub = kindNumber("stub");
        /** @type {Set<number>} */
        const markers = new Set();
        /** @type {Map<string, number>} */
        const added = new Map();
        const someFrame = new Uint32Array(strings.length + frames.name.length);
        const isFolded = new Uint8Array(frames.name.length);
        const ofFrame = frames.name.map((name, frame) => {
            const code = frames.code[frame];
            if (frames.role[frame] === ROLE.marker) markers.add(name);
            if (frames.role[frame] === ROLE.inlinedDetail && !naming.details) return 0;
            if (!frame || hidden.includes(codes.kind[code])) return 0;
            const tier = naming.tiers && codes.kind[code] !== stub ? codes.tier[code] : 0;
            const place = naming.lines ? frames.place[frame] : 0;
            let label = name;
            isFolded[frame] = +this.isFolded(frame, naming);
            if (isFolded[frame] || tier || place) {
                const suffix =
                    (tier ? ` [${strings[tier]}]` : "") + (place ? ` (${strings[place]})` : "");
                const whole = this.methodOf(frame, naming) + (isFolded[frame] ? "" : suffix);
                label = added.get(whole) ?? text.push(whole) - 1;
                added.set(whole, label);
            }
            someFrame[label] = frame;
            return label;
        });
        const ofNode = new Uint32Array(tree.count);
        for (let node = 1; node < tree.count; node++) {
            const frame = tree.frame[node];
            const repeats =
                isFolded[frame] && ofFrame[frame] === ofFrame[tree.frame[tree.parent[node]]];
            ofNode[node] = repeats ? 0 : ofFrame[frame];
        }
        return { ofNode, text, markers, someFrame };
    }
}

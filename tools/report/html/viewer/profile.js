// The tables of a profile, as tools/report/html/ writes them.

import { CallTree } from "./calls.js";
import { runningSum } from "./pack.js";
import { KINDS, kindNumber } from "./theme.js";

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
 * @property {boolean} mine
 * @property {string} group
 * @property {string} sort
 * @property {string[]} origins where time may go, for each `enum code_origin`
 * @property {{title: string, evidence: string[], command: string}[]} findings
 * @property {Requests} [requests]
 * @property {View[]} views
 * @property {{pid: number, name: string}[]} processes
 * @property {{process: number, tid: number, name: string}[]} threads
 * @property {string[]} stackEnds why a walk stopped, for each `enum stack_end`
 * @property {number} unstatedEnd that of a stack which may be whole
 */

/** As `enum frame_role`. */
export const ROLE = { own: 0, inlined: 1, inlinedDetail: 2, marker: 3, origin: 4 };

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
            "function",
        ]);
        this.functions = readTable(pack, "function", ["mine", "type", "namespace", "module"]);
        this.codes = readTable(pack, "code", [
            "name",
            "module",
            "tier",
            "kind",
            "unnamed",
            "managed",
            "size",
            "loaded",
            "function",
        ]);
        // Only an inlined frame names its function; the others have their code's.
        for (let frame = 0; frame < this.frames.code.length; frame++)
            this.frames.function[frame] ||= this.codes.function[this.frames.code[frame]];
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
            return role === ROLE.marker || role === ROLE.origin ? plain : inlined;
        });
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

    /**
     * An inlined method need not come from the module of the code that it is in.
     * @param {number} frame
     */
    moduleOf(frame) {
        const { frames, functions, codes, strings } = this;
        return frames.role[frame] === ROLE.inlined
            ? strings[functions.module[frames.function[frame]]]
            : strings[codes.module[frames.code[frame]]];
    }
}

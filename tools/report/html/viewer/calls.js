// The tree of all stacks, and sums over it. Nodes are numbered in preorder, so a subtree is a run
// of numbers and every sum is one pass over typed arrays.

/** @import { Column, Pack } from "./pack.js" */

/**
 * The weight of each node, by itself and with all below it.
 * @typedef {{self: Float64Array, total: Float64Array}} Weights
 */

/**
 * What the nodes are called. Siblings with one label are shown as one; label 0 hides a node.
 * @typedef {object} Labels
 * @property {Column} ofNode
 * @property {string[]} text
 * @property {Uint32Array} someFrame for each label, one of its frames
 * @property {Set<number>} markers labels that are no methods: processes and "[truncated]"
 * @property {boolean} [areGroups] types, namespaces or modules, whose names are not shortened
 */

export class CallTree {
    /** @param {Pack} pack */
    constructor(pack) {
        const rise = pack.column("node.rise");
        this.frame = pack.column("node.frame");
        const count = (this.count = rise.length);
        const parent = (this.parent = new Uint32Array(count));
        const end = (this.end = new Uint32Array(count).fill(count));
        for (let node = 1; node < count; node++) {
            let above = node - 1;
            for (let steps = rise[node]; steps > 0; steps--) {
                end[above] = node;
                above = parent[above];
            }
            parent[node] = above;
        }
    }

    /**
     * @param {Float64Array} self
     * @returns {Weights}
     */
    weigh(self) {
        const total = self.slice();
        const parent = this.parent;
        for (let node = this.count - 1; node > 0; node--) total[parent[node]] += total[node];
        return { self, total };
    }

    /**
     * The node itself, or the nearest above it that is not hidden; 0 if there is none.
     * @param {Labels} labels
     * @param {number} node
     */
    shown(labels, node) {
        while (node && !labels.ofNode[node]) node = this.parent[node];
        return node;
    }

    /**
     * The weights of each label. Recursion counts once towards the total.
     * @param {Labels} labels
     * @param {Weights} weights
     * @returns {Weights}
     */
    weighLabels(labels, weights) {
        const self = new Float64Array(labels.text.length);
        const total = new Float64Array(labels.text.length);
        const countedUntil = new Uint32Array(labels.text.length);
        const { end } = this;
        for (let node = 1; node < this.count; node++) {
            if (!weights.total[node]) continue;
            const label = labels.ofNode[node];
            if (weights.self[node])
                self[labels.ofNode[this.shown(labels, node)]] += weights.self[node];
            if (node < countedUntil[label]) continue;
            total[label] += weights.total[node];
            countedUntil[label] = end[node];
        }
        return { self, total };
    }

    /**
     * The weight of the stacks that have a matching frame.
     * @param {Labels} labels
     * @param {Weights} weights
     * @param {Uint8Array} matches for each label
     */
    weighMatches(labels, weights, matches) {
        let sum = 0;
        for (let node = 1; node < this.count;) {
            const isMatch = matches[labels.ofNode[node]];
            if (isMatch) sum += weights.total[node];
            node = isMatch || !weights.total[node] ? this.end[node] : node + 1;
        }
        return sum;
    }

    /**
     * Calls `visit` with each child that has weight, looking through hidden frames.
     * @param {Labels} labels
     * @param {Weights} weights
     * @param {number} node
     * @param {(child: number, label: number) => void} visit
     */
    eachChild(labels, weights, node, visit) {
        for (let child = node + 1; child < this.end[node];) {
            const label = labels.ofNode[child];
            if (label && weights.total[child]) visit(child, label);
            child = label ? this.end[child] : child + 1;
        }
    }

    /**
     * The nodes with a label that have weight, in rising order.
     * @param {Labels} labels
     * @param {Weights} weights
     * @param {number} label
     */
    nodesOf(labels, weights, label) {
        const nodes = [];
        for (let node = 1; node < this.count; node++)
            if (labels.ofNode[node] === label && weights.total[node]) nodes.push(node);
        return nodes;
    }

    /**
     * Sums nodes by a key, with recursion counted once; heaviest first.
     * @template Key
     * @param {Labels} labels
     * @param {Weights} weights
     * @param {number[]} nodes in rising order
     * @param {(node: number) => Key} keyOf
     */
    group(labels, weights, nodes, keyOf) {
        /** @type {Map<Key, {key: Key, node: number, self: number, total: number, until: number}>} */
        const groups = new Map();
        for (const node of nodes) {
            const key = keyOf(node);
            let group = groups.get(key);
            if (!group) groups.set(key, (group = { key, node, self: 0, total: 0, until: 0 }));
            let below = 0;
            this.eachChild(labels, weights, node, (child) => (below += weights.total[child]));
            group.self += Math.max(weights.total[node] - below, 0);
            if (node < group.until) continue;
            group.total += weights.total[node];
            group.until = this.end[node];
        }
        return [...groups.values()].sort((a, b) => b.total - a.total);
    }
}

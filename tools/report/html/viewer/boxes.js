// The boxes of a flame graph. A box finds its children only when they are asked for, so the cost
// of a picture follows what is visible and not the size of the profile.

/** @import { CallTree, Labels, Weights } from "./calls.js" */
/** @import { Stripe } from "./flame.js" */

/**
 * @typedef {object} Graph
 * @property {CallTree} tree
 * @property {Labels} labels
 * @property {Weights} weights
 * @property {boolean} inverted
 * @property {Uint32Array} [scratch] a 0 for each label, between uses
 */

/**
 * FNV-1a. Numbers of labels would lead elsewhere in the page of another recording, and whole names
 * would make the address of a deep zoom too long to pass on.
 * @param {string} name
 */
function keyOfName(name) {
    let hash = 0x811c9dc5;
    for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x1000193);
    return (hash >>> 0).toString(36);
}

export class Box {
    /**
     * @param {Graph} graph
     * @param {Box | null} parent
     * @param {number} label
     */
    constructor(graph, parent, label) {
        this.graph = graph;
        this.parent = parent;
        this.label = label;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.total = parent ? 0 : graph.weights.total[0];
        /** The tree's nodes that it stands for. @type {number[]} */
        this.nodes = parent ? [] : [0];
        /** If inverted, the leaf that each of them was reached from. @type {number[]} */
        this.leaves = [];
        /** @type {Box[] | null} */
        this.found = null;
        /** Kept for whoever draws it. @type {Stripe[] | null} */
        this.stripes = null;
    }

    get name() {
        return this.parent ? this.graph.labels.text[this.label] : "all";
    }

    /** Heaviest first. */
    get children() {
        return (this.found ??= this.findChildren());
    }

    /** The weight of the stacks that end here. */
    get self() {
        return Math.max(this.total - this.children.reduce((sum, box) => sum + box.total, 0), 0);
    }

    /** The boxes from the root to this one. */
    get path() {
        /** @type {Box[]} */
        const boxes = [this];
        for (let box = this.parent; box; box = box.parent) boxes.push(box);
        return boxes.reverse();
    }

    /** How the address names the way from the root to this box. */
    get address() {
        return this.path
            .slice(1)
            .map((box) => keyOfName(box.name))
            .join(".");
    }

    findChildren() {
        const { tree, labels, weights, inverted } = this.graph;
        /** @type {Box[]} */
        const boxes = [];
        const byLabel = (this.graph.scratch ??= new Uint32Array(labels.text.length));
        /** @type {(node: number, weight: number) => Box} */
        const add = (node, weight) => {
            const label = labels.ofNode[node];
            byLabel[label] ||= boxes.push(new Box(this.graph, this, label));
            const box = boxes[byLabel[label] - 1];
            box.total += weight;
            box.nodes.push(node);
            return box;
        };
        /** @type {(node: number, leaf: number) => void} */
        const climb = (node, leaf) => {
            node = tree.shown(labels, node);
            if (node) add(node, weights.self[leaf]).leaves.push(leaf);
        };
        if (!inverted) {
            for (const node of this.nodes)
                tree.eachChild(labels, weights, node, (child) => add(child, weights.total[child]));
        } else if (this.parent) {
            this.nodes.forEach((node, i) => climb(tree.parent[node], this.leaves[i]));
        } else {
            for (let leaf = 1; leaf < tree.count; leaf++) if (weights.self[leaf]) climb(leaf, leaf);
        }
        for (const box of boxes) byLabel[box.label] = 0;
        return boxes.sort((a, b) => b.total - a.total || a.label - b.label);
    }

    /**
     * What the same stacks weigh by another measure.
     * @param {Weights} weights
     * @param {number} i the index of one of `nodes`
     */
    weightAt(weights, i) {
        return this.leaves.length ? weights.self[this.leaves[i]] : weights.total[this.nodes[i]];
    }

    /** @param {Weights} weights */
    sum(weights) {
        return this.nodes.reduce((sum, _, i) => sum + this.weightAt(weights, i), 0);
    }

    /**
     * Follows an address downwards, as far as it leads.
     * @param {string} address
     */
    follow(address) {
        const keys = address ? address.split(".") : [];
        return this.descend(keys, (box) => keyOfName(box.name));
    }

    /**
     * @template Key
     * @param {Key[]} keys
     * @param {(box: Box) => Key} keyOf
     */
    descend(keys, keyOf) {
        /** @type {Box} */
        let box = this;
        for (const key of keys) {
            const child = box.children.find((each) => keyOf(each) === key);
            if (!child) break;
            box = child;
        }
        return box;
    }
}

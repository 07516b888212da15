// All that the reader has chosen. It lives in the URL's fragment, so that a link or a reload
// shows the same thing, and Back undoes a step.

const FIRST_STATE = {
    view: "",
    tab: "flame",
    range: "", // "from-to", in microseconds
    span: "", // the part of the recording that the timeline shows, likewise
    threads: "", // numbers, with dots between them
    endpoint: "",
    request: "", // its id
    zoom: "", // the boxes' keys from the root down, with dots between them
    search: "",
    kind: "",
    group: "method",
    method: "",
    version: "",
    line: "",
    sort: "",
    widths: "",
    theme: "",
    inverted: false,
    flipped: false,
    logical: false,
    lines: false,
    tiers: false,
    addresses: false,
    managed: false,
    mine: false,
};

/** @typedef {typeof FIRST_STATE} State */

/** @param {string} list */
export function parseNumbers(list) {
    return list ? list.split(".").map(Number) : [];
}

/**
 * @param {string} text
 * @returns {[number, number] | null}
 */
export function parseRange(text) {
    const [from, to] = (/^(\d{1,15})-(\d{1,15})$/.exec(text) ?? []).slice(1).map(Number);
    return from < to ? [from, to] : null;
}

/**
 * The change that opens a method's details, or closes them.
 * @param {string} method
 */
export function detailsOf(method) {
    return { method, version: "", line: "" };
}

export class Store {
    /** @param {Partial<State>} defaults this page's */
    constructor(defaults) {
        this.defaults = { ...FIRST_STATE, ...defaults };
        this.state = this.defaults;
        this.onChange = () => {};
        /** The gesture that made the last step, for as long as it may go on. */
        this.gesture = "";
        /** The fragment before that step. */
        this.fragmentBefore = "";
    }

    /**
     * Takes a whole state that the address already has.
     * @param {Partial<State>} given
     */
    load(given) {
        this.gesture = "";
        this.preview({ ...this.defaults, ...given });
    }

    /**
     * Stays out of the address, which browsers do not let change many times a second.
     * @param {Partial<State>} change
     */
    preview(change) {
        this.state = { ...this.state, ...change };
        this.onChange();
    }

    /**
     * Each change is a step that Back undoes.
     * @param {Partial<State>} change
     * @param {string} [gesture] changes in a row with the same one, such as the letters of a
     *     word, are one step together
     */
    set(change, gesture = "") {
        this.preview(change);
        const [fragment, current] = [this.fragment(), location.hash.slice(1)];
        if (fragment === current) return;
        // A gesture that came back to its start would leave a step that undoes nothing.
        const goesOn = gesture && gesture === this.gesture && fragment !== this.fragmentBefore;
        if (!goesOn) this.fragmentBefore = current;
        this.gesture = gesture;
        try {
            history[goesOn ? "replaceState" : "pushState"](null, "", `#${fragment}`);
        } catch {
            // A sandboxed frame has no history; the page works without.
        }
    }

    endGesture() {
        this.gesture = "";
    }

    fragment() {
        const fragment = new URLSearchParams();
        for (const [key, value] of Object.entries(this.state)) {
            if (value !== this.defaults[/** @type {keyof State} */ (key)])
                fragment.set(key, typeof value === "string" ? value : String(+value));
        }
        return String(fragment);
    }
}

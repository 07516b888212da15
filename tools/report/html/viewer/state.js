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
    zoom: "", // the labels from the root down, with dots between them
    search: "",
    kind: "",
    method: "",
    version: "",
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

export class Store {
    /** @param {Partial<State>} defaults this page's */
    constructor(defaults) {
        this.defaults = { ...FIRST_STATE, ...defaults };
        this.state = this.read();
        this.onChange = () => {};
        addEventListener("hashchange", () => {
            this.state = this.read();
            this.onChange();
        });
    }

    /** @returns {State} */
    read() {
        const given = new URLSearchParams(location.hash.slice(1));
        const entries = Object.entries(this.defaults).map(([key, fallback]) => {
            const text = given.get(key);
            return [key, text === null ? fallback : typeof fallback === "string" ? text : !!+text];
        });
        return Object.fromEntries(entries);
    }

    /**
     * @param {Partial<State>} change
     * @param {"step" | "amend" | "preview"} how a step is one that Back undoes; a preview stays
     *     out of the URL, which browsers do not let change many times a second
     */
    set(change, how = "step") {
        this.state = { ...this.state, ...change };
        this.onChange();
        if (how === "preview") return;
        const fragment = new URLSearchParams();
        for (const [key, value] of Object.entries(this.state)) {
            if (value !== this.defaults[/** @type {keyof State} */ (key)])
                fragment.set(key, typeof value === "string" ? value : String(+value));
        }
        if (String(fragment) === location.hash.slice(1)) return;
        try {
            history[how === "step" ? "pushState" : "replaceState"](null, "", `#${fragment}`);
        } catch {
            // A sandboxed frame has no history; the page works without.
        }
    }
}

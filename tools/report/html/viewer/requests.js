// Whom the samples worked for: the endpoint picker, the switch to logical stacks, and the tables
// of endpoints and of slow requests. tools/report/html/requests.c writes their data.

import { barCell, button, byId, fill, make, remembered } from "./dom.js";
import { clipName, formatCount, formatShare, formatTime } from "./format.js";
import { findWord } from "./link.js";
import { sampleColumns } from "./samples.js";

/** @import { Explorer } from "./explorer.js" */
/** @import { Vocabulary } from "./link.js" */
/** @import { Profile } from "./profile.js" */
/** @import { Filter, Samples } from "./samples.js" */
/** @import { State, Store } from "./state.js" */

/**
 * @typedef {{endpoint: string, time: number, parts: number[]}} Timed
 * @typedef {Timed & {count: number, errors: number, p50: number, p99: number}} EndpointRow
 * @typedef {Timed & {id: string, trace: string, status: number, failed: boolean}} RequestRow
 * @typedef {{parts: string[], endpoints: EndpointRow[], slowest: RequestRow[]}} Requests
 */

const MOST_ENDPOINTS = 1000;
const SLOWEST_SHOWN = 20;

/**
 * @param {string} text
 * @param {boolean} [isWorrying]
 */
function numberCell(text, isWorrying = false) {
    return make("td", isWorrying ? "number worrying" : "number", text);
}

/**
 * The time, and a bar for each of its parts.
 * @param {Timed} row
 */
function timeCells({ time, parts }) {
    const shares = parts.map((part) => barCell(part ? formatTime(part) : "", part / (time || 1)));
    return [numberCell(formatTime(time)), ...shares];
}

/**
 * @param {string} title
 * @param {string[]} headings those of the columns of numbers
 * @param {HTMLElement[]} rows
 */
function requestTable(title, headings, rows) {
    const cells = headings.map((heading) => make("th", "number", heading));
    const head = make("thead", {}, make("tr", {}, make("th", "title", title), ...cells));
    return make("table", { ariaLabel: title }, head, make("tbody", {}, ...rows));
}

export class RequestChooser {
    /**
     * @param {Store} store
     * @param {Profile} profile
     * @param {Explorer} explorer
     */
    constructor(store, profile, explorer) {
        this.store = store;
        this.profile = profile;
        this.strings = profile.strings;
        this.requests = profile.head.requests;
        this.picker = /** @type {HTMLSelectElement} */ (byId("endpoint"));
        this.picker.hidden = !this.requests;
        this.picker.onchange = () => this.choose({ endpoint: this.picker.value, request: "" });
        this.pickerOnce = remembered(this.showPicker.bind(this));
        this.tablesOnce = remembered(this.showTables.bind(this));
        const burstsOnce = remembered((/** @type {Samples} */ all) => all.ofBursts());
        this.weighOnce = remembered((/** @type {Samples} */ all, /** @type {Filter} */ filter) =>
            burstsOnce(all).weighBy("endpoint", filter),
        );
        this.stackButtons = [
            ["Thread", "What was on the thread's stack"],
            ["Logical", "The async methods that await, then what runs"],
        ].map(([text, title], i) =>
            button(`${text} stacks`, `${title} (s)`, () => this.choose({ logical: i > 0 })),
        );
        fill(byId("stacks"), this.stackButtons);
        if (profile.head.views.some((view) => view.logical))
            explorer.keys.s = () => this.choose({ logical: !store.state.logical });
        if (this.requests?.endpoints.length) explorer.addTab("requests", "Requests");
    }

    /** @param {Partial<State>} change */
    choose(change) {
        this.store.set({ ...change, zoom: "" });
    }

    /** Those of requests that ended, and those that only samples tell of. */
    endpointNames() {
        if (!this.requests) return [];
        const sampled = this.profile.head.views.flatMap((view) => [
            ...new Set(sampleColumns(this.profile.pack, view)("endpoint")),
        ]);
        const ended = this.requests.endpoints.map((row) => row.endpoint);
        return [...new Set([...ended, ...sampled.map((name) => this.strings[name])])];
    }

    /** @returns {Vocabulary} */
    vocabulary() {
        const endpointsOnce = remembered(() => this.endpointNames());
        const withoutVerb = (/** @type {string} */ name) => [name, name.replace(/^\w+ /, "")];
        const slowest = this.requests?.slowest ?? [];
        return {
            endpoint: (text) =>
                this.requests?.endpoints.some((row) => row.endpoint === text)
                    ? text
                    : findWord(endpointsOnce(), text, withoutVerb),
            request: (text) =>
                findWord(
                    slowest.map((row) => row.id),
                    text,
                ),
        };
    }

    /**
     * The value in the samples' column of endpoints, or in that of requests: 0 for any, and -1 for
     * one that no sample has.
     * @param {State} state
     */
    owner({ endpoint, request }) {
        const slowest = this.requests?.slowest ?? [];
        return {
            endpoint: this.requests && endpoint && !request ? this.strings.indexOf(endpoint) : 0,
            request: request ? slowest.findIndex((each) => each.id === request) + 1 || -1 : 0,
        };
    }

    /**
     * @param {Samples} all
     * @param {Filter} filter
     * @param {string} endpoint
     * @param {string} request
     */
    showPicker(all, filter, endpoint, request) {
        const weights = this.weighOnce(all, filter);
        const total = [...weights.values()].reduce((a, b) => a + b, 0);
        const sampled = [...weights].sort((a, b) => b[1] - a[1]).slice(0, MOST_ENDPOINTS);
        const byName = new Map(sampled.map(([name, weight]) => [this.strings[name], weight]));
        for (const row of this.requests?.endpoints.slice(0, MOST_ENDPOINTS) ?? [])
            byName.set(row.endpoint, byName.get(row.endpoint) ?? 0);
        if (endpoint) byName.set(endpoint, byName.get(endpoint) ?? 0);
        const options = [...byName].map(([value, weight]) =>
            make("option", { value }, `${clipName(value)} (${formatShare(weight, total)})`),
        );
        const single = request && make("option", { disabled: true }, `Request ${request}`);
        fill(this.picker, [make("option", { value: "" }, "All endpoints"), single, ...options]);
        if (single) single.selected = true;
        else this.picker.value = endpoint;
    }

    /**
     * @param {Partial<State>} change what a click chooses
     * @param {boolean} isChosen
     * @param {(string | HTMLElement)[]} name
     * @param {HTMLElement[]} cells
     */
    row(change, isChosen, name, cells) {
        const onclick = () => this.choose({ ...change, tab: "flame" });
        const link = make("button", { className: "link", title: "Show its profile" }, ...name);
        const className = isChosen ? "chosen" : "";
        return make("tr", { onclick, className }, make("td", "name", link), ...cells);
    }

    /**
     * @param {Requests} requests
     * @param {string} endpoint
     * @param {string} request
     */
    showTables({ parts, endpoints, slowest }, endpoint, request) {
        const summed = endpoints
            .slice(0, MOST_ENDPOINTS)
            .map((row) =>
                this.row(
                    { endpoint: row.endpoint, request: "" },
                    row.endpoint === endpoint,
                    [clipName(row.endpoint)],
                    [
                        numberCell(formatCount(row.count)),
                        numberCell(formatCount(row.errors), row.errors > 0),
                        numberCell(formatTime(row.p50)),
                        numberCell(formatTime(row.p99)),
                        ...timeCells(row),
                    ],
                ),
            );
        const ofEndpoint = slowest.filter((row) => !endpoint || row.endpoint === endpoint);
        const single = ofEndpoint
            .slice(0, SLOWEST_SHOWN)
            .map((row) =>
                this.row(
                    { request: row.id },
                    row.id === request,
                    [clipName(row.endpoint), make("span", "namespace", row.trace)],
                    [
                        numberCell(row.id),
                        numberCell(String(row.status), row.failed),
                        ...timeCells(row),
                    ],
                ),
            );
        fill(byId("requests"), [
            requestTable("Endpoints", ["Count", "Errors", "p50", "p99", "Mean", ...parts], summed),
            requestTable("Slowest requests", ["ID", "Status", "Time", ...parts], single),
            make("p", "hint", "These are the requests that ended during the whole recording."),
        ]);
    }

    /**
     * @param {Samples} all of the view
     * @param {Filter} filter
     * @param {State} state
     */
    show(all, filter, { endpoint, request, logical, tab }) {
        byId("stacks").hidden = !all.view.logical;
        this.stackButtons.forEach((each, i) => (each.ariaPressed = String(i > 0 === logical)));
        if (!this.requests) return;
        this.pickerOnce(all, filter, endpoint, request);
        if (tab === "requests") this.tablesOnce(this.requests, endpoint, request);
    }
}

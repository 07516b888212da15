// Reads the address. A link may have been typed, or made for another recording, so each part is
// checked against this page. What does not fit is left out and told of, and the rest is shown.

import { button, byId, fill, make } from "./dom.js";
import { shortName } from "./format.js";

/** @import { State, Store } from "./state.js" */

/**
 * For each key, this page's spelling of a value; undefined if it has no such thing.
 * @typedef {Partial<Record<keyof State, (text: string) => string | undefined>>} Vocabulary
 */

const FLAG_WORDS = new Map([
    ...["1", "true", "on", "yes", ""].map((word) => /** @type {const} */ ([word, true])),
    ...["0", "false", "off", "no"].map((word) => /** @type {const} */ ([word, false])),
]);
const MOST_COMPLAINTS = 12;
const LONGEST_QUOTE = 120;

/** @param {string} text */
function quoted(text) {
    return `“${text.slice(0, LONGEST_QUOTE)}${text.length > LONGEST_QUOTE ? "…" : ""}”`;
}

/**
 * The word itself, or the only one of which the text is another form.
 * @param {string[]} words
 * @param {string} text
 * @param {(word: string) => string[]} [formsOf]
 */
export function findWord(words, text, formsOf = (word) => [word]) {
    if (words.includes(text)) return text;
    const wanted = text.trim().toLowerCase();
    const near = words.filter((word) => formsOf(word).some((f) => f.toLowerCase() === wanted));
    return near.length === 1 ? near[0] : undefined;
}

/**
 * People leave out the namespace or the parameters.
 * @param {string[]} names
 * @param {string} text
 */
export function findMethod(names, text) {
    return findWord(names, text, (name) =>
        [name, shortName(name)].flatMap((form) => [form, form.split("(")[0]]),
    );
}

/**
 * @param {State} defaults
 * @param {Vocabulary} vocabulary
 */
function readLink(defaults, vocabulary) {
    /** @type {Record<string, string | boolean>} */
    const given = {};
    const complaints = [];
    for (const [name, text] of new URLSearchParams(location.hash.slice(1))) {
        const key = /** @type {keyof State} */ (name);
        if (!Object.hasOwn(defaults, key)) {
            complaints.push(`This page has no setting ${quoted(name)}.`);
            continue;
        }
        const isFlag = typeof defaults[key] === "boolean";
        if (!isFlag && !text) continue;
        const value = isFlag ? FLAG_WORDS.get(text.toLowerCase()) : vocabulary[key]?.(text);
        if (value === undefined) complaints.push(`This page has no ${key} ${quoted(text)}.`);
        else given[key] = value;
        if (typeof value === "string" && value !== text)
            complaints.push(`The ${key} ${quoted(text)} is ${quoted(value)} here.`);
    }
    return { given, complaints };
}

/** @param {string[]} complaints */
function showComplaints(complaints) {
    const notice = byId("link-notice");
    const text = complaints.slice(0, MOST_COMPLAINTS).join(" ");
    notice.hidden = !complaints.length;
    fill(notice, [
        make("p", {}, make("b", {}, "The link does not quite fit. "), `${text} The rest is shown.`),
        button("Dismiss", "", () => {
            notice.hidden = true;
            byId("stage").focus();
        }),
    ]);
}

/**
 * Shows what the address says, now and whenever it changes.
 * @param {Store} store
 * @param {Vocabulary} vocabulary
 */
export function followLinks(store, vocabulary) {
    const follow = () => {
        const { given, complaints } = readLink(store.defaults, vocabulary);
        showComplaints(complaints);
        store.load(given);
    };
    addEventListener("hashchange", follow);
    follow();
}

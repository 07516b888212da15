// What a link may name in the page of a profile.

import { remembered } from "./dom.js";
import { findMethod, findWord } from "./link.js";
import { GROUPINGS } from "./names.js";
import { parseNumbers, parseRange } from "./state.js";
import { KINDS } from "./theme.js";

/** @import { Vocabulary } from "./link.js" */
/** @import { Names } from "./names.js" */
/** @import { Profile } from "./profile.js" */

/**
 * Those of a list that the page has. A thread that was left out of it has neither id nor name.
 * @param {Profile} profile
 * @param {string} list
 */
function knownThreads({ head: { threads } }, list) {
    const known = parseNumbers(list).filter((i) => threads[i]?.tid || threads[i]?.name);
    return known.join(".") || undefined;
}

/**
 * @param {Profile} profile
 * @param {Names} names
 * @returns {Vocabulary}
 */
export function profileVocabulary(profile, names) {
    const { head, codes, frames, strings } = profile;
    const methodsOnce = remembered(() => names.all());
    /** @param {string} text */
    const range = (text) =>
        (parseRange(text)?.[0] ?? Infinity) < head.duration ? text : undefined;
    return {
        view: (text) =>
            findWord(
                head.views.map((view) => view.key),
                text,
            ),
        range,
        span: range,
        threads: (text) => knownThreads(profile, text),
        kind: (text) =>
            findWord(
                KINDS.map((kind) => kind.key),
                text,
            ),
        group: (text) => findWord([...GROUPINGS], text),
        method: (text) => findMethod(methodsOnce(), text),
        version: (text) => (/^\d+$/.test(text) && +text < codes.name.length ? text : undefined),
        line: (text) => (frames.place.includes(strings.indexOf(text)) ? text : undefined),
    };
}

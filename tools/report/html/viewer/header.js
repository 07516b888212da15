// The head of a profile's page: what was recorded, how far it can be trusted, and its views.

import { button, byId, fill, make } from "./dom.js";
import { clipName, formatCount, formatTime } from "./format.js";
import { ROLE } from "./profile.js";
import { countValues } from "./samples.js";
import { kindNumber } from "./theme.js";

/** @import { Profile } from "./profile.js" */
/** @import { Samples, View } from "./samples.js" */
/** @import { Store } from "./state.js" */

const VIEW_TITLES = {
    cpu: "CPU",
    "off-cpu": "Off-CPU",
    await: "Awaits",
    alloc: "Allocations",
    heap: "Heap",
    exceptions: "Exceptions",
    locks: "Locks",
};

/**
 * Rounds down, so that 100% means all.
 * @param {number} part
 * @param {number} whole
 */
function flooredShare(part, whole) {
    return `${(Math.floor((1000 * part) / whole) / 10).toFixed(1)}%`;
}

/**
 * @param {string} value
 * @param {string} name
 * @param {string} [title]
 * @param {boolean} [isWorrying]
 */
export function fact(value, name, title = "", isWorrying = false) {
    const className = isWorrying ? "fact worrying" : "fact";
    return make("span", { className, title }, make("b", {}, value), ` ${name}`);
}

/** @param {string} command */
function withoutDirectories(command) {
    return clipName(command).replace(/(?<=^|[\s:=])\/(?:[^\s/]+\/)+(?=\S)/g, "");
}

/**
 * @param {string} title
 * @param {string} whole what the title is short for
 * @param {string[]} notes
 */
export function showTitle(title, whole, notes, noun = "warning") {
    document.title = `${title.slice(0, 100)} - jitagent`;
    byId("command").textContent = clipName(title);
    byId("command").title = clipName(whole);
    byId("notes").hidden = !notes.length;
    fill(byId("notes"), [
        make("summary", {}, `${notes.length} ${noun}${notes.length === 1 ? "" : "s"}`),
        make("div", {}, ...notes.slice(0, 200).map((note) => make("p", {}, clipName(note)))),
    ]);
}

/**
 * @param {Profile} profile
 * @param {Samples} samples
 */
function namedFact({ tree, frames, codes, strings }, samples) {
    const { self, total } = tree.weigh(countValues(samples.sampledNode, tree.count));
    const unnamedByModule = new Float64Array(strings.length);
    const unsampled = kindNumber("unsampled");
    let [all, unnamed, managed, unnamedManaged] = [0, 0, 0, 0];
    for (let node = tree.count - 1; node > 0; node--) {
        const role = frames.role[tree.frame[node]];
        const code = frames.code[tree.frame[node]];
        if (role === ROLE.inlined || role === ROLE.inlinedDetail) {
            self[tree.parent[node]] += self[node];
            continue;
        }
        if (codes.kind[code] !== unsampled) all += self[node];
        if (role !== ROLE.own) continue;
        managed += codes.managed[code] * total[node];
        if (!codes.unnamed[code]) continue;
        unnamed += self[node];
        unnamedManaged += codes.managed[code] * total[node];
        unnamedByModule[codes.module[code]] += self[node];
    }
    const modules = strings.filter((_, module) => module && unnamedByModule[module] >= all / 100);
    const title = modules.length ? `No symbols in ${clipName(modules.join(", "))}` : "";
    const ofManaged =
        managed && (unnamed || unnamedManaged)
            ? ` (${flooredShare(managed - unnamedManaged, managed)} of managed frames)`
            : "";
    return all > 0 && fact(flooredShare(all - unnamed, all), `of samples named${ofManaged}`, title);
}

/**
 * @param {Profile} profile
 * @param {Samples} samples
 */
function wholeFact({ head }, samples) {
    const counts = countValues(samples.end, head.stackEnds.length);
    const reasons = head.stackEnds.flatMap((explanation, end) =>
        end && counts[end] ? [`${formatCount(counts[end])}: ${explanation}`] : [],
    );
    const uncut = counts[0] + counts[head.unstatedEnd];
    const share = (uncut > counts[0] ? "up to " : "") + flooredShare(uncut, samples.count);
    return fact(share, "of stacks whole", reasons.join("\n"), uncut < 0.9 * samples.count);
}

/**
 * @param {Profile} profile
 * @param {Samples} samples
 * @param {Store} store
 */
export function showHeader(profile, samples, store) {
    const { head } = profile;
    const { view, count } = samples;
    showTitle(withoutDirectories(head.command) || "Profile", head.command, head.notes);
    const rate = view.frequency ? ` at ${view.frequency} Hz` : "";
    fill(byId("facts"), [
        fact(formatTime(head.duration - 1), "recorded"),
        fact(formatCount(count), `samples${rate}`, clipName(view.event)),
        fact(
            formatCount(view.lost),
            "lost",
            "Samples that were taken but not stored",
            view.lost > count / 100,
        ),
        count > 0 && namedFact(profile, samples),
        count > 0 && wholeFact(profile, samples),
    ]);
    /** @param {View} each */
    const titleOf = (each) =>
        each.key === each.kind ? VIEW_TITLES[each.kind] : clipName(each.event);
    const buttons = head.views.map((each) =>
        button(
            titleOf(each),
            `${clipName(each.event)} (v)`,
            () => store.set({ view: each.key, zoom: "", kind: "" }),
            each === view,
        ),
    );
    fill(byId("views"), buttons);
}

// The disassembly of one compiled version, with the samples of the current selection. Listings are
// a pack of their own, which is only unpacked when the first is asked for.

import { barCell, byId, make } from "./dom.js";
import { clipName, formatShare, formatWeight, shortName } from "./format.js";
import { readPack } from "./pack.js";
import { readTable, ROLE } from "./profile.js";

/** @import { Details } from "./method.js" */

/** @typedef {{offset: number, weight: number, callee: number}} Hit `callee` is a frame, or 0 */

/** @type {Record<string, string>} */
const LANE_MARKS = { ",": "╭", "`": "╰", "|": "│", "-": "─", ">": "▸" };
const CALLEES_SHOWN = 3;

async function readListings() {
    const pack = await readPack("listings");
    return {
        strings: pack.strings,
        codes: readTable(pack, "listing", ["first", "count", "address"]),
        rows: readTable(pack, "row", [
            "skipped",
            "length",
            "text",
            "lanes",
            "calls",
            "target",
            "place",
            "source",
        ]),
    };
}

/** @type {ReturnType<typeof readListings> | undefined} */
let listings;

/**
 * Samples in the code's own instructions and in what they called, by offset.
 * @param {Details} details
 * @param {number} code
 */
function findHits({ profile: { tree, frames }, weights }, code) {
    /** @type {Hit[]} */
    const hits = [];
    for (let node = 1; node < tree.count; node++) {
        if (!weights.total[node]) continue;
        const [frame, caller] = [tree.frame[node], tree.frame[tree.parent[node]]];
        if (frames.code[frame] === code && weights.self[node])
            hits.push({ offset: frames.offset[frame], weight: weights.self[node], callee: 0 });
        if (frames.code[caller] === code && frames.role[frame] === ROLE.own)
            hits.push({
                offset: frames.offset[caller],
                weight: weights.total[node],
                callee: frame,
            });
    }
    return hits.sort((a, b) => a.offset - b.offset);
}

/**
 * The samples show where a call really went, also one that is indirect or was patched later.
 * @param {Details} details
 * @param {Hit[]} hits
 */
function describeCallees({ names, samples, naming, open }, hits) {
    /** @type {Map<string, number>} */
    const byName = new Map();
    for (const { callee, weight } of hits) {
        const name = callee ? names.methodOf(callee, naming) : "";
        if (name && !name.endsWith("_[k]")) byName.set(name, (byName.get(name) ?? 0) + weight);
    }
    const heaviest = [...byName].sort((a, b) => b[1] - a[1]).slice(0, CALLEES_SHOWN);
    return heaviest.map(([name, weight]) => {
        const text = `${shortName(name)} (${formatWeight(weight, samples.view.unit)})`;
        return make(
            "button",
            { className: "link", title: clipName(name), onclick: () => open(name) },
            text,
        );
    });
}

/** @param {string} lanes */
function lanesCell(lanes) {
    return make(
        "td",
        "jumps",
        lanes.replace(/[,`|>-]/g, (mark) => LANE_MARKS[mark]),
    );
}

/** Scrolls to where the chosen source line ran most, once the listing is there. */
export function revealAim() {
    byId("panel").querySelector(".aim")?.scrollIntoView({ block: "center" });
}

/**
 * @param {Details} details
 * @param {number} code
 * @param {number[]} aimedAt the offsets of the chosen source line, heaviest first
 */
export async function makeListing(details, code, aimedAt) {
    const { strings, codes, rows } = await (listings ??= readListings());
    if (!codes.count[code])
        return make(
            "p",
            aimedAt.length ? "hint aim" : "hint",
            "The page has no instructions of this version. They are kept for code that was itself sampled and could be read.",
        );
    const hits = findHits(details, code);
    const all = hits.reduce((sum, hit) => sum + (hit.callee ? 0 : hit.weight), 0);
    const body = make("tbody");
    let [offset, nextHit, isExcerpt] = [0, 0, false];
    /** @type {{weight: number, row: HTMLElement | null}} */
    let hottest = { weight: 0, row: null };
    /** @param {number} bytes */
    const skip = (bytes) => {
        if (bytes <= 0) return;
        isExcerpt = true;
        offset += bytes;
        body.append(make("tr", "gap", make("td", { colSpan: 5 }, `⋯ ${bytes} bytes`)));
    };
    for (let i = codes.first[code]; i < codes.first[code] + codes.count[code]; i++) {
        skip(rows.skipped[i]);
        const lanes = strings[rows.lanes[i]];
        if (rows.place[i]) {
            const between = lanes.replace(/[^|`]/g, " ").replaceAll("`", "|");
            const text = [
                make("b", {}, clipName(strings[rows.place[i]])),
                `  ${strings[rows.source[i]]}`,
            ];
            body.append(
                make(
                    "tr",
                    "source",
                    make("td", { colSpan: 3 }),
                    lanesCell(between),
                    make("td", {}, ...text),
                ),
            );
        }
        const firstHit = nextHit;
        while (hits[nextHit]?.offset < offset + rows.length[i]) nextHit++;
        const own = hits.slice(firstHit, nextHit).filter((hit) => hit.offset >= offset);
        const weight = own.reduce((sum, hit) => sum + (hit.callee ? 0 : hit.weight), 0);
        const callees = rows.calls[i] ? describeCallees(details, own) : [];
        const target =
            !callees.length &&
            rows.target[i] > 0 &&
            make("span", "muted", `  ${shortName(strings[rows.target[i]])}`);
        const row = make(
            "tr",
            {},
            barCell(weight ? formatShare(weight, all) : "", weight / (all || 1)),
            make("td", "number", weight ? formatWeight(weight, details.samples.view.unit) : ""),
            make("td", "number muted", `+0x${offset.toString(16)}`),
            lanesCell(lanes),
            make("td", {}, strings[rows.text[i]], target, ...callees),
        );
        const rank = aimedAt.findIndex((at) => at >= offset && at < offset + rows.length[i]);
        if (rank >= 0) row.className = rank ? "chosen" : "chosen aim";
        body.append(row);
        if (weight > hottest.weight) hottest = { weight, row };
        offset += rows.length[i];
    }
    skip(details.profile.codes.size[code] - offset);
    hottest.row?.classList.add("hottest");
    const onclick = () => hottest.row?.scrollIntoView({ block: "center" });
    return make(
        "div",
        {},
        make(
            "p",
            "hint",
            `${details.profile.tierOf(code)}, at ${strings[codes.address[code]]}. `,
            isExcerpt && "Only what lies near samples; ‘jitagent annotate’ shows all. ",
            hottest.row &&
                make("button", { className: "link", onclick }, "Go to the hottest instruction"),
        ),
        make("div", "wide", make("table", "listing", body)),
    );
}

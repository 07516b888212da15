// Numbers and names as people read them.

/**
 * @typedef {"samples" | "events" | "nanoseconds" | "microseconds" | "bytes" | "exceptions"} Unit
 */

/** @param {number} value */
export function formatCount(value) {
    return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

/**
 * @param {number} value
 * @param {string[]} units
 * @param {number} step
 */
function formatScaled(value, units, step) {
    let unit = 0;
    for (; Math.abs(value) >= step && unit < units.length - 1; unit++) value /= step;
    const size = Math.abs(value);
    return `${value.toFixed(unit === 0 || size >= 100 ? 0 : size >= 10 ? 1 : 2)} ${units[unit]}`;
}

/** @param {number} microseconds */
export function formatTime(microseconds) {
    return formatScaled(microseconds, ["µs", "ms", "s"], 1000);
}

/**
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatWeight(weight, unit) {
    if (unit === "nanoseconds") return formatTime(weight / 1000);
    if (unit === "microseconds") return formatTime(weight);
    if (unit === "bytes") return formatScaled(weight, ["B", "KiB", "MiB", "GiB", "TiB"], 1024);
    return formatCount(weight);
}

/**
 * A weight that has no column heading to explain it.
 * @param {number} weight
 * @param {Unit} unit
 */
export function formatAmount(weight, unit) {
    if (unit.endsWith("seconds") || unit === "bytes") return formatWeight(weight, unit);
    return `${formatCount(weight)} ${Math.round(weight) === 1 ? unit.slice(0, -1) : unit}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function formatShare(part, whole) {
    return `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
}

/**
 * At most as much of a name as a person would read. The search sees all of it.
 * @param {string} name
 */
export function clipName(name) {
    const most = 1000;
    return name.length > most ? `${name.slice(0, most)}…` : name;
}

/**
 * Whether its dots come from a compiler, as in "parse.isra.0", and so part no type from a method.
 * @param {string} name
 */
export function isClone(name) {
    return /^\w+(?:\.\w+)*\.(?:\d+|cold|localalias)(?: |$)/.test(name);
}

/**
 * A name without namespaces or directories: "Type.Method(Argument)", "add cart.js:12:13".
 * @param {string} name
 */
export function shortName(name) {
    name = clipName(name);
    if (isClone(name)) return name;
    if (/^py::|:\d+(?: [[(].*)?$/.test(name)) name = name.replace(/(?<=[ :])\/[^:]*\//, "");
    const start = /^(?:\w+(?:\.|::))+/.exec(name)?.[0] ?? "";
    const rest = name.slice(start.length);
    // In "List<int>.Add" the type is already in the rest.
    const hasType = /^\w*<[^(]*>(\.|::)/.test(rest);
    const type = hasType ? "" : (/\w+(?:\.|::)$/.exec(start)?.[0] ?? "");
    const line = / \([^()]*:\d+\)$/.exec(rest)?.[0] ?? "";
    const middle = rest.slice(0, rest.length - line.length);
    return type + middle.replace(/(?<=[<(]|, |ref |out )(?:\w+(?:\.|::))+/g, "") + line;
}

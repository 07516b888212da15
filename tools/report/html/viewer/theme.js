// The kinds of code and the colours of the theme, which theme.css defines.

/** In the order of `enum code_kind`, and then what only frames can be. */
export const KINDS = [
    { key: "unknown", name: "Unknown" },
    { key: "baseline", name: "Tier0" },
    { key: "optimised", name: "Optimised" },
    { key: "precompiled", name: "ReadyToRun or AOT" },
    { key: "stub", name: "Stub" },
    { key: "compiler", name: "JIT compiler" },
    { key: "runtime", name: "Runtime" },
    { key: "native", name: "Native" },
    { key: "kernel", name: "Kernel" },
    { key: "jit", name: "Other JIT code" },
    { key: "interpreted", name: "Interpreted" },
    { key: "unsampled", name: "Unsampled" },
    { key: "gc", name: "GC" },
    { key: "inlined", name: "Inlined" },
    { key: "awaiting", name: "Awaiting" },
    { key: "type", name: "Type of object" },
    { key: "plain", name: "" },
];

/** @param {string} key */
export function kindNumber(key) {
    return KINDS.findIndex((kind) => kind.key === key);
}

/**
 * For style sheets, where it follows the theme by itself.
 * @param {number} kind
 */
export function kindColour(kind) {
    return `var(--${KINDS[kind].key})`;
}

/** @typedef {ReturnType<typeof applyTheme>} Palette */

/**
 * Returns the colours for canvases.
 * @param {boolean} dark
 */
export function applyTheme(dark) {
    document.documentElement.dataset.theme = dark ? "dark" : "light";
    const style = getComputedStyle(document.body);
    /** @param {string} name */
    const colour = (name) => style.getPropertyValue(`--${name}`).trim();
    return {
        dark,
        font: `12px ${style.fontFamily}`,
        kinds: KINDS.map((kind) => colour(kind.key)),
        text: colour("text"),
        muted: colour("muted"),
        plain: colour("plain"),
        match: colour("match"),
        pause: colour("pause"),
        more: [1, 2, 3].map((step) => colour(`more-${step}`)),
        less: [1, 2, 3].map((step) => colour(`less-${step}`)),
    };
}

// What the keys do, by where the focus is and which tab is shown.

import { byId, hideTooltip } from "./dom.js";
import { detailsOf } from "./state.js";

/** @import { Explorer } from "./explorer.js" */

/** @typedef {Record<string, () => void>} Actions */

const CLEARED_IN_TURN = /** @type {const} */ ([
    "method",
    "search",
    "kind",
    "zoom",
    "range",
    "span",
    "threads",
    "request",
    "endpoint",
]);

/**
 * Enter presses a button, and the arrows work a picker or scroll the panel.
 * @param {KeyboardEvent} event
 */
function needsKeyItself({ target, key }) {
    if (!(target instanceof Element)) return false;
    if (key === "Enter") return target.matches("button, select, summary");
    return key.startsWith("Arrow") && !!target.closest("select, #panel");
}

/**
 * Undoes one kind of choice at a time.
 * @param {Explorer} explorer
 */
function clearOneChoice({ store, flame }) {
    const key = CLEARED_IN_TURN.find((each) => store.state[each]);
    flame.cursor = null;
    store.set(key === "method" ? detailsOf("") : key ? { [key]: "" } : {});
}

/**
 * @param {Explorer} explorer
 * @returns {Actions}
 */
function graphActions(explorer) {
    const { store, flame, zoomed } = explorer;
    const arrows = ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"].map((key) => [
        key,
        () => {
            flame.scroller.focus();
            flame.moveCursor(key);
        },
    ]);
    return {
        ...Object.fromEntries(arrows),
        n: () => flame.nextMatch(1),
        N: () => flame.nextMatch(-1),
        d: () => explorer.inspect(flame.cursor ?? flame.hovered ?? zoomed),
        Enter: () => explorer.zoom(flame.cursor),
        Backspace: () => explorer.zoom(zoomed?.parent),
        0: () => store.set({ zoom: "" }),
    };
}

/**
 * Both keys leave the search for what it is about.
 * @param {Explorer} explorer
 * @returns {Actions}
 */
function searchActions({ store, flame, table, search, tab }) {
    const leave = () => {
        search.input.blur();
        byId(tab).focus();
    };
    return {
        Escape: () => {
            leave();
            store.set({ search: "" });
        },
        Enter: () => {
            leave();
            if (tab === "flame") flame.nextMatch(1);
            if (tab === "methods") table.move(1);
        },
    };
}

/**
 * @param {Explorer} explorer
 * @returns {Actions}
 */
function pageActions(explorer) {
    const { keys, toggles, search, table, tab } = explorer;
    return {
        ...keys,
        ...Object.fromEntries(toggles.map((each) => [each.key, () => explorer.toggle(each)])),
        "/": () => search.input.select(),
        "?": () => explorer.showHelp(),
        Escape: () => clearOneChoice(explorer),
        ...(tab === "flame" && graphActions(explorer)),
        ...(tab === "methods" && { ArrowUp: () => table.move(-1), ArrowDown: () => table.move(1) }),
    };
}

/**
 * @param {Explorer} explorer
 * @param {KeyboardEvent} event
 */
export function pressKey(explorer, event) {
    // Many keyboards need AltGr, which also counts as Ctrl and Alt, for the brackets.
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (isShortcut && !event.getModifierState("AltGraph")) return;
    if (byId("help").matches("[open]") || needsKeyItself(event)) return;
    const actions = (event.target === explorer.search.input ? searchActions : pageActions)(
        explorer,
    );
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    hideTooltip();
    actions[event.key]();
}

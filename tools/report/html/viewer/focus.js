// Keeps the keyboard's place. Drawing replaces and hides controls, and the browser would then send
// the focus back to the top of the page.

const CONTROLS = "button, input, select, summary, [tabindex='0']";

/** @param {HTMLElement} control */
function isUsable(control) {
    return control.checkVisibility() && !control.matches(":disabled");
}

/** @param {Element} area */
function controlsIn(area) {
    const all = /** @type {HTMLElement[]} */ ([...area.querySelectorAll(CONTROLS)]);
    return all.filter(isUsable);
}

/**
 * A control whose text has figures that change says in `data-key` what it stands for.
 * @param {HTMLElement} control
 */
function identityOf(control) {
    return control.dataset.key ?? control.textContent;
}

/**
 * The parts of the page that hold a control, innermost first, and its place in each.
 * @param {HTMLElement} control
 */
function placesOf(control) {
    const places = [];
    for (let area = control.parentElement; area; area = area.parentElement)
        if (area.id) places.push({ area, index: controlsIn(area).indexOf(control) });
    return places;
}

/**
 * Where the focus goes when a whole part is gone: to the graph or the table.
 * @param {HTMLElement} stage
 */
function mainControl(stage) {
    return controlsIn(stage).find((control) => control.matches("[tabindex='0']")) ?? stage;
}

/**
 * If the focused control is gone after `draw`, its twin gets the focus, or else its neighbour.
 * @param {() => void} draw
 */
export function keepingFocus(draw) {
    const focused = document.activeElement;
    if (!(focused instanceof HTMLElement) || focused === document.body) return draw();
    const [identity, places] = [identityOf(focused), placesOf(focused)];
    draw();
    if (isUsable(focused)) return;
    const stage = /** @type {HTMLElement} */ (document.getElementById("stage"));
    const place = places.find(({ area }) => area !== stage && controlsIn(area).length);
    const nearestFirst = (place ? controlsIn(place.area) : [])
        .map((control, i) => ({ control, distance: Math.abs(i - (place?.index ?? 0)) }))
        .sort((a, b) => a.distance - b.distance)
        .map(({ control }) => control);
    const twin = nearestFirst.find((control) => identityOf(control) === identity);
    (twin ?? nearestFirst[0] ?? mainControl(stage)).focus({ preventScroll: true });
}

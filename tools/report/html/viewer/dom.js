// Elements, canvases and the tooltip. Text only ever becomes text nodes, never markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, children) {
    const fragment = document.createDocumentFragment();
    for (const child of children) if (child) fragment.append(child);
    parent.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]> | string} properties or the class
 * @param {Child[]} children
 */
export function make(tag, properties = {}, ...children) {
    const element = document.createElement(tag);
    Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
    for (const child of children) if (child) element.append(child);
    return element;
}

/**
 * @param {string} text
 * @param {string} title
 * @param {(event: MouseEvent) => void} onclick
 * @param {boolean} [pressed] for a button that stays down
 */
export function button(text, title, onclick, pressed) {
    const element = make("button", { title, onclick }, text);
    if (pressed !== undefined) element.setAttribute("aria-pressed", String(pressed));
    return element;
}

/** @param {string} colour */
export function swatch(colour) {
    const element = make("i", "swatch");
    element.style.background = colour;
    return element;
}

/**
 * A cell with a bar behind its text.
 * @param {string} text
 * @param {number} share from 0 to 1
 */
export function barCell(text, share) {
    const cell = make("td", "number bar", text);
    cell.style.setProperty("--share", `${100 * share}%`);
    return cell;
}

/**
 * Clears a canvas and gives it one pixel for each of the screen's.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== across) canvas.width = across;
    if (canvas.height !== down) canvas.height = down;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    return context;
}

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {Child[]} content
 */
export function showTooltip(pointer, content) {
    const tooltip = byId("tooltip");
    fill(tooltip, content);
    tooltip.hidden = false;
    const below = pointer.clientY + 18;
    const fits = below + tooltip.offsetHeight < innerHeight;
    const left = Math.min(pointer.clientX + 12, innerWidth - tooltip.offsetWidth - 8);
    const top = fits ? below : pointer.clientY - tooltip.offsetHeight - 10;
    tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

export function hideTooltip() {
    byId("tooltip").hidden = true;
}

/**
 * Keeps a function's last result for as long as it is called with the same arguments.
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} compute
 * @returns {(...inputs: Inputs) => Result}
 */
export function remembered(compute) {
    /** @type {{inputs: Inputs, result: Result} | undefined} */
    let last;
    return (...inputs) => {
        if (!last || inputs.some((input, i) => input !== last?.inputs[i]))
            last = { inputs, result: compute(...inputs) };
        return last.result;
    };
}

// Reads the data that tools/report/html/pack.c puts into a page: base64 of a zlib stream that holds a
// line of JSON and then named columns of LEB128 numbers.

/** @typedef {Uint32Array | Float64Array} Column */

/**
 * @typedef {object} Pack
 * @property {any} head
 * @property {string[]} strings
 * @property {(name: string) => Column} column
 */

/** @param {string} text */
function decodeBase64(text) {
    const native = /** @type {any} */ (Uint8Array).fromBase64;
    if (native) return /** @type {Uint8Array<ArrayBuffer>} */ (native(text));
    const characters = atob(text);
    const bytes = new Uint8Array(characters.length);
    for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
    return bytes;
}

/**
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {Column} values
 */
function decodeNumbers(bytes, at, values) {
    for (let i = 0; i < values.length; i++) {
        let byte = bytes[at++];
        let value = byte & 127;
        for (let scale = 128; byte > 127; scale *= 128) {
            byte = bytes[at++];
            value += (byte & 127) * scale;
        }
        values[i] = value;
    }
    return values;
}

/**
 * @param {string} id of the element that holds the pack
 * @returns {Promise<Pack>}
 */
export async function readPack(id) {
    const packed = new Blob([decodeBase64(document.getElementById(id)?.textContent ?? "")]);
    const stream = packed.stream().pipeThrough(new DecompressionStream("deflate"));
    const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
    const start = bytes.indexOf(10) + 1;
    const { head, strings, columns } = JSON.parse(
        new TextDecoder().decode(bytes.subarray(0, start)),
    );
    /** @param {string} name */
    const column = (name) => {
        const { offset, size, count, wide } = columns[name];
        const values = wide ? new Float64Array(count) : new Uint32Array(count);
        // Most columns have a byte for each number.
        if (size !== count) return decodeNumbers(bytes, start + offset, values);
        values.set(bytes.subarray(start + offset, start + offset + size));
        return values;
    };
    return { head, strings, column };
}

/**
 * The values of a column that stores the steps between them.
 * @param {Column} steps
 */
export function runningSum(steps) {
    const values = new Float64Array(steps.length);
    for (let i = 0, sum = 0; i < steps.length; i++) values[i] = sum += steps[i];
    return values;
}

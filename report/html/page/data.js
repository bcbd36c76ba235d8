// Decodes what html.c and flame.c wrote into the page.
"use strict";

/**
 * @typedef {{name: string, isTime: boolean, headers: string[][]}} EventInfo
 * @typedef {[number, number, number]} Bin its start, its end and its offset from UTC, in ms
 * @typedef {{isDiff: boolean, events: EventInfo[], bins: Bin[]}} About
 * @typedef {"marker" | "user" | "jit" | "kernel" | "group"} Kind
 * @typedef {{name: string, library: string, kind: Kind}} Label
 */

/**
 * One event's counts. A series is one stack of one owner, and has a row for each of its bins.
 * @typedef {object} Series
 * @property {number} count
 * @property {Uint32Array} stack
 * @property {Uint32Array} bounds two for each: where its stack starts and ends in `frames`
 * @property {Uint32Array} owner
 * @property {Uint32Array} firstRow has `count` + 1 entries
 * @property {Uint32Array} bin by row, like the next two
 * @property {Float64Array} samples
 * @property {Float64Array} period
 */

/**
 * @typedef {object} Data
 * @property {Label[]} labels the functions, then the names of groups
 * @property {number} functionCount
 * @property {Uint32Array[]} groups by grouping and owner: a label
 * @property {Uint32Array} frames labels, outermost first
 * @property {Series[]} events
 */

/** @type {Kind[]} In the order of enum object_kind. */
const KINDS = ["marker", "user", "jit", "kernel"];
/** In the order of struct owner. */
const GROUPINGS = ["command", "process", "container", "host", "state"];

class Reader {
    /** @param {string} base64 */
    constructor(base64) {
        const text = atob(base64);
        this.bytes = new Uint8Array(text.length);
        for (let i = 0; i < text.length; i++) this.bytes[i] = text.charCodeAt(i);
        this.at = 0;
        this.decoder = new TextDecoder();
    }

    /** @returns {number} */
    number() {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            const byte = this.bytes[this.at++];
            value += (byte & 127) * scale;
            if (!(byte & 128)) return value;
        }
    }

    /**
     * @param {number} length
     * @returns {string}
     */
    text(length) {
        this.at += length;
        return this.decoder.decode(this.bytes.subarray(this.at - length, this.at));
    }

    /**
     * @template T
     * @param {() => T} readItem
     * @returns {T[]}
     */
    list(readItem) {
        return Array.from({length: this.number()}, readItem);
    }
}

/**
 * @param {Reader} reader
 * @returns {Series}
 */
function readSeries(reader) {
    const rows = reader.number();
    const series = {
        count: 0,
        stack: new Uint32Array(rows),
        bounds: new Uint32Array(),
        owner: new Uint32Array(rows),
        firstRow: new Uint32Array(rows + 1),
        bin: new Uint32Array(rows),
        samples: new Float64Array(rows),
        period: new Float64Array(rows),
    };
    for (let row = 0, stack = 0; row < rows; row++) {
        const step = reader.number();
        const owner = reader.number();
        stack += step;
        if (row === 0 || step || owner !== series.owner[series.count - 1]) {
            series.stack[series.count] = stack;
            series.owner[series.count] = owner;
            series.firstRow[series.count++] = row;
        }
        series.bin[row] = reader.number();
        series.samples[row] = reader.number();
        series.period[row] = reader.number();
    }
    series.firstRow[series.count] = rows;
    return series;
}

/**
 * Spells out the stacks that have samples, so that they can be read from either end.
 * @param {Uint32Array} caller
 * @param {Uint32Array} label
 * @param {Series[]} events
 * @returns {Uint32Array} the frames, to which it points the `bounds` of the events
 */
function flattenStacks(caller, label, events) {
    const count = caller.length;
    const depth = new Uint32Array(count);
    for (let stack = 1; stack < count; stack++) depth[stack] = depth[caller[stack]] + 1;

    const stackStart = new Uint32Array(count + 1);
    for (const series of events) {
        for (let i = 0; i < series.count; i++) {
            stackStart[series.stack[i] + 1] = depth[series.stack[i]];
        }
    }
    for (let stack = 0; stack < count; stack++) stackStart[stack + 1] += stackStart[stack];

    const frames = new Uint32Array(stackStart[count]);
    for (let stack = 1; stack < count; stack++) {
        for (let at = stackStart[stack + 1], node = stack; at > stackStart[stack]; ) {
            frames[--at] = label[node];
            node = caller[node];
        }
    }
    for (const series of events) {
        series.bounds = new Uint32Array(2 * series.count)
            .map((_, i) => stackStart[series.stack[i >> 1] + (i & 1)]);
    }
    return frames;
}

/**
 * Adds a label for each distinct name, and returns the label of each.
 * @param {Label[]} labels
 * @param {string[]} names
 * @param {string} grouping
 * @returns {Uint32Array}
 */
function labelGroups(labels, names, grouping) {
    /** @type {Map<string, number>} */
    const known = new Map();
    return Uint32Array.from(names, name => {
        const label = known.get(name) ||
            labels.push({name: name || `[no ${grouping}]`, library: grouping, kind: "group"}) - 1;
        known.set(name, label);
        return label;
    });
}

/**
 * @param {string} base64
 * @param {number} eventCount
 * @returns {Data}
 */
function readData(base64, eventCount) {
    const reader = new Reader(base64);
    const strings = reader.list(() => reader.text(reader.number()));
    const string = () => strings[reader.number()];
    const labels = reader.list(
        () => ({name: string(), library: string(), kind: KINDS[reader.number()]}));
    const functionCount = labels.length;

    const caller = new Uint32Array(reader.number());
    const label = new Uint32Array(caller.length);
    for (let stack = 0; stack < caller.length; stack++) {
        caller[stack] = stack - reader.number();
        label[stack] = reader.number();
    }
    const owners = reader.list(() => GROUPINGS.map(string));
    const groups = GROUPINGS.map(
        (grouping, i) => labelGroups(labels, owners.map(owner => owner[i]), grouping));
    const events = Array.from({length: eventCount}, () => readSeries(reader));
    return {labels, functionCount, groups, events, frames: flattenStacks(caller, label, events)};
}

/**
 * @param {string} base64
 * @returns {About}
 */
function readAbout(base64) {
    const reader = new Reader(base64);
    return JSON.parse(reader.text(reader.bytes.length));
}

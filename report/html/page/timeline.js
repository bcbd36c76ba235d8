// Draws the event's rate over time, and lets a drag select bins.

const AXIS_HEIGHT = 18;
const TICK_SPACING = 110;
const TICK_LABEL_WIDTH = 70;
const DAY_MS = 86400e3;
const TICK_STEPS_MS = [
    1, 10, 50, 100, 250, 500,
    ...[1, 2, 5, 10, 15, 30].flatMap(n => [n * 1e3, n * 60e3]),
    ...[1, 2, 3, 6, 12, 24, 48, 168, 720].map(hours => hours * 3600e3),
].sort((a, b) => a - b);

/**
 * @typedef {object} Chart
 * @property {EventInfo} event
 * @property {Float64Array} periods by bin
 * @property {Float64Array | null} matched the part of each that the search matches
 * @property {[number, number]} selected the first bin and the last
 */

class Timeline {
    /**
     * @param {About} about with at least one bin
     * @param {(bins: [number, number] | null) => void} onSelect
     */
    constructor({bins}, onSelect) {
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
        this.bins = bins;
        this.start = bins[0][0];
        this.length = Math.max(bins[bins.length - 1][1] - this.start, 1);
        /** @type {Chart | null} */
        this.chart = null;
        /** @type {number | null} the bin at which a drag began */
        this.anchor = null;

        this.canvas.onpointerdown = pointer => {
            this.canvas.setPointerCapture(pointer.pointerId);
            this.anchor = this.binAt(pointer);
        };
        this.canvas.onpointermove = pointer => {
            if (!this.chart) return;
            if (this.anchor !== null) this.show({...this.chart, selected: this.dragged(pointer)});
            const bin = this.binAt(pointer);
            const rate = formatRate(this.chart.event, this.rate(this.chart.periods, bin));
            showTooltip(pointer, [rate, this.describe([bin, bin])]);
        };
        this.canvas.onpointerup = pointer => {
            if (this.anchor !== null) onSelect(this.dragged(pointer));
            this.anchor = null;
        };
        this.canvas.ondblclick = () => onSelect(null);
        this.canvas.onpointerleave = pointer => showTooltip(pointer, []);
    }

    /**
     * @param {number} ms
     * @returns {number}
     */
    xOf(ms) {
        return Math.round((ms - this.start) / this.length * this.canvas.clientWidth);
    }

    /**
     * @param {PointerEvent} pointer
     * @returns {number}
     */
    binAt({offsetX}) {
        const bin = this.bins.findIndex(([, end]) => offsetX < this.xOf(end));
        return bin < 0 ? this.bins.length - 1 : bin;
    }

    /**
     * @param {PointerEvent} pointer
     * @returns {[number, number]}
     */
    dragged(pointer) {
        const ends = [this.anchor || 0, this.binAt(pointer)];
        return [Math.min(...ends), Math.max(...ends)];
    }

    /**
     * @param {Float64Array} periods
     * @param {number} bin
     * @returns {number} for each millisecond
     */
    rate(periods, bin) {
        return periods[bin] / Math.max(this.bins[bin][1] - this.bins[bin][0], 1);
    }

    /**
     * @param {number} ms
     * @param {number} stepMs how fine it must be
     * @returns {string} on the clock of that moment, which daylight saving may have moved
     */
    format(ms, stepMs) {
        const [, , zoneMs] = this.bins.find(([, end]) => ms < end) || this.bins[this.bins.length - 1];
        return formatTime(ms, stepMs, this.length > DAY_MS, zoneMs);
    }

    /**
     * @param {[number, number]} bins
     * @returns {string}
     */
    describe([first, last]) {
        const ends = [this.bins[first][0], this.bins[last][1]];
        const step = this.length < 10e3 ? 1 : 1e3;
        const [from, to] = ends.map(ms => this.format(ms, step));
        return `${from} to ${to} (${formatDuration((ends[1] - ends[0]) * 1e6)})`;
    }

    /** @param {Chart} chart */
    show(chart) {
        this.chart = chart;
        const context = freshContext(this.canvas);
        const floor = this.canvas.clientHeight - AXIS_HEIGHT;
        const peak = Math.max(...this.bins.map((_, bin) => this.rate(chart.periods, bin)));
        const [first, last] = chart.selected;
        const isPart = last - first + 1 < this.bins.length;
        if (isPart) {
            const left = this.xOf(this.bins[first][0]);
            context.fillStyle = themed("wash");
            context.fillRect(left, 0, this.xOf(this.bins[last][1]) - left, floor);
        }
        [chart.periods, chart.matched].forEach((periods, layer) => {
            if (!periods) return;
            context.fillStyle = themed(layer ? "match" : "accent");
            this.bins.forEach(([start, end], bin) => {
                const height = Math.ceil(this.rate(periods, bin) / peak * (floor - 2));
                const width = Math.max(this.xOf(end) - this.xOf(start), 1);
                context.globalAlpha = bin < first || bin > last ? 0.25 : 0.9;
                context.fillRect(this.xOf(start), floor - height, width > 5 ? width - 1 : width, height);
            });
        });
        context.globalAlpha = 1;
        this.paintAxis(context, floor);
        byId("range").textContent = this.describe(chart.selected) + (isPart ? "" : " · drag to select");
        byId("reset-range").hidden = !isPart;
        byId("peak").textContent = `peak ${formatRate(chart.event, peak)}`;
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} y
     */
    paintAxis(context, y) {
        const width = this.canvas.clientWidth;
        const least = this.length * TICK_SPACING / Math.max(width, TICK_SPACING);
        const step = TICK_STEPS_MS.find(candidate => candidate >= least) || least;
        context.fillStyle = themed("line");
        context.fillRect(0, y, width, 1);
        context.fillStyle = themed("muted");
        const [, , zoneMs] = this.bins[0];
        const firstTick = Math.ceil((this.start + zoneMs) / step) * step - zoneMs;
        for (let ms = firstTick; this.xOf(ms) < width - TICK_LABEL_WIDTH; ms += step) {
            const text = this.format(ms, step);
            context.fillRect(this.xOf(ms), y, 1, 5);
            context.fillText(text, this.xOf(ms) + 4, y + 10);
        }
    }
}

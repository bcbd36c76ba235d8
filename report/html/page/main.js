// Joins the parts. What the reader has chosen lives in the address's fragment, so that a link
// or a reload shows the same picture.

/** @typedef {"event" | "view" | "width" | "group" | "range" | "zoom" | "search"} Setting */

const about = readAbout(byId("about").textContent || "");
const data = readData(byId("data").textContent || "", about.events.length);
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const groupBox = /** @type {HTMLSelectElement} */ (byId("group"));
const groupings = GROUPINGS.filter((_, i) => data.groups[i].some(
    label => label !== data.groups[i][0] || !/^(\[no .*\]|running)$/.test(data.labels[label].name)));

let settings = new URLSearchParams(location.hash.slice(1));

/**
 * @param {Setting} name
 * @returns {string}
 */
function setting(name) {
    return settings.get(name) || "";
}

/**
 * @param {Setting} name
 * @returns {number[]}
 */
function numbers(name) {
    return (setting(name).match(/\d+/g) || []).map(Number);
}

/** @param {Partial<Record<Setting, string>>} changes */
function choose(changes) {
    for (const [name, value] of Object.entries(changes)) {
        if (value) settings.set(name, value);
        else settings.delete(name);
    }
    render();
    history.replaceState(null, "", `#${settings}`);
}

/**
 * @template {unknown[]} Inputs
 * @template Result
 * @param {(...inputs: Inputs) => Result} compute
 * @returns {(...inputs: Inputs) => Result} computes again only when an input has changed
 */
function remembered(compute) {
    /** @type {{inputs: Inputs, result: Result} | undefined} */
    let last;
    return (...inputs) => {
        if (!last || last.inputs.some((input, i) => input !== inputs[i])) {
            last = {inputs, result: compute(...inputs)};
        }
        return last.result;
    };
}

/**
 * @param {number} event
 * @param {number} first
 * @param {number} last
 * @param {string} grouping
 * @param {boolean} inverted
 * @returns {Tree}
 */
function buildTree(event, first, last, grouping, inverted) {
    const groups = data.groups[GROUPINGS.indexOf(grouping)];
    return new Tree(data, data.events[event], {bins: [first, last], isDiff: about.isDiff, groups, inverted});
}

/**
 * @param {string} query text to find or, failing that, a regular expression
 * @returns {Uint8Array | null} by label
 */
function matchLabels(query) {
    if (!query) return null;
    const text = query.toLowerCase();
    const matches = Uint8Array.from(data.labels, label => +label.name.toLowerCase().includes(text));
    if (matches.includes(1)) return matches;
    try {
        const pattern = new RegExp(query, "i");
        return Uint8Array.from(data.labels, label => +pattern.test(label.name));
    } catch {
        return matches;  // the pattern is still being typed
    }
}

const treeFor = remembered(buildTree);
const matchesFor = remembered(matchLabels);
const functionsFor = remembered(
    (/** @type {Tree} */ tree, /** @type {Frame} */ frame) => tree.functions(frame));

/** @returns {number} */
function eventIndex() {
    return Math.max(about.events.findIndex(event => event.name === setting("event")), 0);
}

/** @returns {[number, number]} */
function selectedBins() {
    if (about.isDiff) return [1, 1];
    const [first, last] = numbers("range");
    return first <= last && last < about.bins.length ? [first, last] : [0, Math.max(about.bins.length - 1, 0)];
}

/** @returns {Tree} */
function currentTree() {
    return treeFor(eventIndex(), ...selectedBins(), setting("group"), setting("view") === "inverted");
}

/**
 * @param {Frame} frame
 * @returns {string[]}
 */
function describeFrame({label, sum, parent}) {
    const tree = currentTree();
    const amount = (/** @type {keyof Sum} */ side) =>
        `${formatShare(tree.share(sum, side))} · ${formatPeriod(about.events[eventIndex()], sum[side])}`;
    const names = parent ? [data.labels[label].name, data.labels[label].library] : ["all"];
    if (!about.isDiff) return [...names, `${amount("after")} · ${formatCount(sum.samples)} samples`];
    return [...names, `before: ${amount("before")}`, `after: ${amount("after")}`,
        `change: ${formatChange(tree.change(sum))} of the whole`];
}

/**
 * @param {Setting} name
 * @param {[string, string][]} options each one's value and title; the first is the default
 * @param {Partial<Record<Setting, string>>} [also] what else a choice changes
 */
function renderChoice(name, options, also) {
    const chosen = Math.max(options.findIndex(([value]) => value === setting(name)), 0);
    if (!byId(name).firstChild) {
        byId(name).append(...options.map(([value, title]) => {
            const button = element("button", title);
            button.onclick = () => choose({[name]: value, ...also});
            return button;
        }));
    }
    [...byId(name).children].forEach((button, i) => button.setAttribute("aria-pressed", `${i === chosen}`));
}

function renderControls() {
    renderChoice("event", about.events.map(({name}) => [name, name]));
    renderChoice("view", [["", "Top down"], ["inverted", "Inverted"]], {zoom: ""});
    renderChoice("width", [["", "Both"], ["before", "Before"], ["after", "After"]]);
    groupBox.value = groupings.includes(setting("group")) ? setting("group") : "";
    if (searchBox.value !== setting("search")) searchBox.value = setting("search");
}

/**
 * @param {EventInfo} event
 * @param {Sum} sum
 */
function renderHeader(event, sum) {
    document.title = `${event.name} ${about.isDiff ? "difference" : "flame graph"} · Lookback`;
    byId("headers").replaceChildren(...event.headers.map((lines, side) => element("div",
        ...about.isDiff ? [element("b", side ? "After" : "Before")] : [],
        ...lines.map(line => element("span", line)))));
    byId("total-value").textContent =
        (about.isDiff ? `${formatPeriod(event, sum.before)} → ` : "") + formatPeriod(event, sum.after);
    byId("total-detail").textContent =
        about.isDiff ? "before → after" : `${formatCount(sum.samples)} samples`;
}

/**
 * @param {Tree} tree
 * @param {Uint8Array | null} matching by series
 */
function renderMatched(tree, matching) {
    const sum = tree.sumOf(matching ? tree.root.series.filter(i => matching[i]) : new Uint32Array());
    const before = about.isDiff ? `${formatShare(tree.share(sum, "before"))} → ` : "";
    byId("matched").textContent = matching && `${before}${formatShare(tree.share(sum, "after"))} matched`;
}

function renderLegend() {
    /** @type {[Kind, string][]} */
    const kinds = [["user", "user"], ["jit", "JIT"], ["kernel", "kernel"]];
    const entries = about.isDiff ?
        [["smaller share", changeColor(-1)], ["same", changeColor(0)], ["larger share", changeColor(1)]] :
        kinds.filter(([kind]) => data.labels.some(label => label.kind === kind))
            .map(([kind, name]) => [name, labelColor({name, library: name, kind})]);
    for (const [name, color] of entries) {
        const swatch = element("i");
        swatch.style.background = color;
        byId("legend").append(swatch, name);
    }
}

function render() {
    const event = about.events[eventIndex()];
    const tree = currentTree();
    const zoomed = tree.find(numbers("zoom"));
    const matches = matchesFor(setting("search"));
    const matching = matches && tree.seriesMatching(matches);
    const side = setting("width");
    const weigh = (/** @type {Sum} */ sum) =>
        about.isDiff && (side === "before" || side === "after") ? tree.share(sum, side) : tree.bothShares(sum);

    renderControls();
    renderHeader(event, tree.root.sum);
    renderMatched(tree, matching);
    byId("zoomed").textContent = zoomed.parent ? data.labels[zoomed.label].name :
        tree.root.series.length ? "click a frame to zoom" : "no samples in this selection";
    byId("reset-zoom").hidden = !zoomed.parent;
    if (timeline) {
        const periods = tree.overTime(about.bins.length);
        const matched = matching && tree.overTime(about.bins.length, matching);
        timeline.show({event, periods, matched, selected: selectedBins()});
    }
    graph.show({tree, zoomed, weigh, matches, isDiff: about.isDiff});
    table.show(tree, functionsFor(tree, zoomed).filter(row => !matches || matches[row.label]));
}

const graph = new Graph(
    frame => choose({zoom: pathTo(frame).map(step => step.label).join(".")}), describeFrame);
const timeline = about.bins.length ?
    new Timeline(about, bins => choose({range: bins ? bins.join("-") : ""})) : null;
const table = new Table(about.isDiff, ({name}) => {
    const exactly = `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
    choose({search: setting("search") === exactly ? "" : exactly});
});

byId("time").hidden = !timeline;
byId("width").hidden = !about.isDiff;
groupBox.append(new Option("nothing", ""), ...groupings.map(name => new Option(name)));
groupBox.onchange = () => choose({group: groupBox.value, zoom: ""});
searchBox.oninput = () => choose({search: searchBox.value});
byId("reset-zoom").onclick = () => choose({zoom: ""});
byId("reset-range").onclick = () => choose({range: ""});
document.onkeydown = key => {
    if (key.key === "Escape") choose(setting("search") ? {search: ""} : {zoom: ""});
    else if (key.key === "/" && key.target !== searchBox) searchBox.focus();
    else return;
    key.preventDefault();
};
window.onhashchange = () => {
    settings = new URLSearchParams(location.hash.slice(1));
    render();
};
window.onresize = render;
matchMedia("(prefers-color-scheme: dark)").onchange = render;
renderLegend();
render();

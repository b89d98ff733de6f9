// Builds elements, and updates the page from them in place. Text only ever becomes text nodes.

const SVG = new Set(["svg", "g", "path", "circle", "line", "rect", "text", "tspan", "title"]);
const READERS = new Set(["open", "aria-busy"]); // attributes that the reader's clicks set, and that an update keeps

/**
 * Makes an element. A tag may carry classes, as in "p.note". The attribute data-key tells siblings apart,
 * and onclick takes a function.
 * @param {string} name
 * @param {Attributes | null} [attributes]
 * @param {Child[]} children
 */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.replace("svg:", "").split(".");
  const element = SVG.has(tag) || name.startsWith("svg:")
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.onclick = value;
    else if (value !== undefined && value !== false) set(element, key, String(value));
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {Node[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child instanceof Node) return [child];
  return child || child === 0 ? [new Text(String(child))] : [];
}

/** @param {Element} element @param {string} name @param {string} value */
function set(element, name, value) {
  // The content security policy allows the style property, but not the attribute.
  if (name === "style") /** @type {HTMLElement} */ (element).style.cssText = value;
  else element.setAttribute(name, value);
}

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Gives a parent new content but keeps the elements that stay, so that focus, hover and scrolling outlast each update.
 * @param {Element} parent
 * @param {Child[]} content
 */
export function show(parent, ...content) {
  const focused = document.activeElement;
  patch(parent, nodes(content));
  if (focused !== document.activeElement && focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/** @param {Node} node */
const kind = (node) => `${node.nodeName} ${node instanceof Element ? node.getAttribute("data-key") : ""}`;

/** @param {Element} parent @param {Node[]} wanted */
function patch(parent, wanted) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of parent.childNodes) spare.get(kind(old))?.push(old) ?? spare.set(kind(old), [old]);
  const next = wanted.map((node) => update(spare.get(kind(node))?.shift(), node));
  for (const unused of [...spare.values()].flat()) unused.remove();
  let place = parent.firstChild;
  for (const node of next) {
    if (node === place) place = place.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/** @param {Node | undefined} old @param {Node} fresh */
function update(old, fresh) {
  if (!old) return fresh;
  if (old instanceof Element && fresh instanceof Element) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && !READERS.has(name)) old.removeAttribute(name);
    if (old instanceof HTMLElement && fresh instanceof HTMLElement) old.onclick = fresh.onclick;
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) set(old, name, value);
    patch(old, [...fresh.childNodes]);
  } else if (old.nodeValue !== fresh.nodeValue) {
    old.nodeValue = fresh.nodeValue;
  }
  return old;
}

/** A button that copies some text. A browser has no clipboard to offer over plain HTTP. @param {string} text @param {string} title */
export function copyButton(text, title) {
  /** @param {Event} event */
  const copy = async (event) => {
    const button = /** @type {HTMLElement} */ (event.currentTarget);
    event.preventDefault();
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  };
  return navigator.clipboard && h("button.copy", { onclick: copy }, title);
}

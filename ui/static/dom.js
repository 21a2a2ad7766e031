/**
 * Makes an element from fixed markup. As a template tag it takes no values, so
 * text from the car can only get in through `setText`.
 * @param {TemplateStringsArray} markup
 */
export function html(markup) {
  const template = document.createElement("template");
  template.innerHTML = markup[0];
  return /** @type {HTMLElement} */ (document.adoptNode(template.content).firstElementChild);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function find(parent, selector) {
  const element = parent.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Leaves unchanged text alone, so that a screen reader does not repeat it.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Like a click listener, but it also works while another finger holds a stick,
 * when browsers send no clicks.
 * @param {HTMLElement} button
 * @param {() => void} act
 */
export function onTap(button, act) {
  button.addEventListener("click", act);
  button.addEventListener("touchend", (event) => {
    if (!event.cancelable) return; // The finger was scrolling.
    event.preventDefault();
    const { clientX, clientY } = event.changedTouches[0];
    if (button.contains(document.elementFromPoint(clientX, clientY))) act();
  });
}

/**
 * Reports whether a key press belongs to a form field.
 * @param {KeyboardEvent} event
 */
export function isTyping({ target }) {
  return target instanceof Element && target.matches("input, select, textarea");
}

/** @param {HTMLCanvasElement} canvas */
export function context2D(canvas) {
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * Keeps one child for each name, reusing them so that the focus stays put.
 * @param {HTMLElement} parent
 * @param {string[]} names
 * @param {() => HTMLElement} make
 * @param {(child: HTMLElement, name: string) => void} fill
 */
export function mirror(parent, names, make, fill) {
  while (parent.children.length > names.length) parent.lastElementChild?.remove();
  while (parent.children.length < names.length) parent.append(make());
  for (const [i, name] of names.entries()) fill(/** @type {HTMLElement} */ (parent.children[i]), name);
}

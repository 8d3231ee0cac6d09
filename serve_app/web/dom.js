// Finding and making elements. Text only ever becomes a text node, so markup in it stays text.

export const byId = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A button that shows only the icon of its class, `play` or `remove`. */
export function iconButton(className, label, onclick) {
  const button = make("button", { className: `icon ${className}`, title: label, onclick });
  button.setAttribute("aria-label", label);
  return button;
}

/** Skips unchanged text, which would cause a layout and make a screen reader repeat it. */
export function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

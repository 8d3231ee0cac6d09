// Makes a long list one stop for the Tab key. Arrow keys, Home and End move among its items.

const CONTROLS = "button, input";

/**
 * Returns a function to call after the items have changed, which keeps one of them reachable. It
 * may be given the item to prefer. `onMove` is called with the control that a key has moved to.
 */
export function rove(list, selector, onMove = () => {}) {
  let current = null;
  const controlsOf = (item) => (item.matches(CONTROLS) ? [item] : [...item.querySelectorAll(CONTROLS)]);
  const enabledIn = (item) => controlsOf(item).filter((control) => !control.disabled);
  const all = () => [...list.querySelectorAll(selector)];
  const reachable = () => all().filter((item) => !item.hidden && enabledIn(item).length);

  function refresh(preferred) {
    const items = reachable();
    current = [preferred, current].find((item) => items.includes(item)) ?? items[0];
    for (const item of all()) {
      for (const control of controlsOf(item)) control.tabIndex = item === current ? 0 : -1;
    }
  }

  list.addEventListener("focusin", ({ target }) => refresh(target.closest(selector)));
  list.addEventListener("keydown", (event) => {
    const items = reachable();
    const at = items.indexOf(current);
    const steps = { ArrowUp: at - 1, ArrowLeft: at - 1, ArrowDown: at + 1, ArrowRight: at + 1 };
    const to = { ...steps, Home: 0, End: -1 }[event.key];
    if (to === undefined || event.altKey || at < 0) return;
    event.preventDefault();
    const controls = enabledIn(items.at(to % items.length));
    const next = controls.find(({ className }) => className === event.target.className) ?? controls[0];
    next.focus();
    onMove(next);
  });
  return refresh;
}

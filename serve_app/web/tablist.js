// ARIA tabs: the Tab key stops once, and arrow keys, Home and End move among the tabs.

import { byId } from "./dom.js";

export function setUpTabs(first, onSelect) {
  const tabs = [...document.querySelectorAll("[role=tab]")];
  const panelOf = (tab) => tab.getAttribute("aria-controls");

  function select(selected) {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === selected);
      tab.tabIndex = tab === selected ? 0 : -1;
      byId(panelOf(tab)).hidden = tab !== selected;
    }
    onSelect(panelOf(selected));
  }

  tabs.forEach((tab, index) => {
    tab.onclick = () => select(tab);
    tab.onkeydown = (event) => {
      const to = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (to === undefined || event.altKey) return;
      event.preventDefault();
      const next = tabs.at(to % tabs.length);
      next.focus();
      select(next);
    };
  });
  select(tabs.find((tab) => panelOf(tab) === first) ?? tabs[0]);
}

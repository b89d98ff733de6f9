// Lists the visible texts that leave their card or the screen, or are cut off. Only a name or a post's text may end in an ellipsis.
[...document.querySelectorAll("body *")].filter((e) => {
  if (!e.checkVisibility() || e.closest("nav") || ![...e.childNodes].some((n) => n instanceof Text && n.data.trim())) return false;
  const box = e.getBoundingClientRect(), frame = (e.closest(".card") ?? document.documentElement).getBoundingClientRect();
  const cut = e instanceof HTMLElement && !e.matches(".name, .text") && e.scrollWidth > e.clientWidth + 1 && e.clientWidth > 0;
  return cut || box.left < frame.left || box.right > Math.min(frame.right, document.documentElement.clientWidth);
}).map((e) => e.textContent)

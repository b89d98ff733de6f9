// Wires the page's controls, and starts it.

import { dropToken, keepToken } from "./api.js";
import { $ } from "./dom.js";
import { draw } from "./draw.js";
import { onKey, pauseOnRow } from "./keys.js";
import { onRedraw, redraw } from "./redraw.js";
import { route } from "./route.js";
import { Stream } from "./stream.js";

const live = new Stream();
onRedraw(() => draw(live));

const root = document.documentElement, THEME = "bellwether-theme";
root.style.colorScheme = localStorage.getItem(THEME) ?? "";
$("theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.style.colorScheme = root.style.colorScheme ? "" : system === "dark" ? "light" : "dark";
  localStorage.setItem(THEME, root.style.colorScheme);
});

$("login").addEventListener("submit", (event) => {
  const input = /** @type {HTMLInputElement} */ ($("token"));
  event.preventDefault();
  keepToken(input.value.trim());
  input.value = "";
  live.connection = "connecting";
  live.start();
});

$("pause").addEventListener("click", () => live.pause(!live.paused));

// Loading the page afresh, at its bare address, leaves nothing of what it showed.
$("sign-out").addEventListener("click", () => {
  dropToken();
  location.replace(location.pathname);
});

// A browser allows a server only six connections, so tabs that nobody sees give theirs up.
document.addEventListener("visibilitychange", () => (document.hidden ? live.stop() : live.start()));
addEventListener("hashchange", () => {
  live.want(route().view);
  redraw();
});
addEventListener("keydown", (event) => onKey(event, live));
addEventListener("keyup", (event) => event.key === "Tab" && pauseOnRow(live));
addEventListener("resize", redraw);
live.want(route().view);

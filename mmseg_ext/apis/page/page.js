// What Gradio leaves undone: marking results that are out of date, files dropped anywhere, and lasting messages.
// layout.py defines LARGEST_FILE.

const wanted = {};
let opening = false;
let stopped = false;

// A message from this side, which stays until the next change.
function tell(text) {
  document.querySelector("#notice")?.remove();
  if (!text) return;
  const notice = Object.assign(document.createElement("p"), { id: "notice", className: "problem", role: "alert" });
  notice.textContent = text;
  document.querySelector("#message").before(notice);
}

// A result is out of date until it answers the present settings and its picture has loaded.
function refresh() {
  for (const panel of document.querySelectorAll(".result[id]")) {
    const answered = panel.querySelector("[data-settings]")?.dataset.settings;
    const differs = panel.id in wanted && wanted[panel.id] !== JSON.stringify(JSON.parse(answered ?? "null"));
    const stale = opening || differs || panel.querySelector("img")?.complete === false;
    panel.ariaBusy = stale && !stopped;
    panel.inert = stale;
  }
}

function begin() {
  stopped = false;
  tell("");
  refresh();
}

window.mmsegExt = {
  want(panel, settings) {
    wanted[panel] = JSON.stringify(settings);
    begin();
  },
  opened() {
    opening = false;
    refresh();
  },
};

function startOpening() {
  opening = true;
  begin();
}

// Gradio reports a lost server only for a few seconds.
setInterval(() => {
  if (!document.querySelector(".result[aria-busy=true]")) return;
  fetch("theme.css", { cache: "no-store" }).catch(() => {
    [stopped, opening] = [true, false];
    tell("The server does not answer: start `mmseg-ext app` again, and reload this page.");
    refresh();
  });
}, 1500);

function choose(event, files) {
  if (!files.length) return;
  event.preventDefault();
  const button = event.target.closest?.("#background") ?? document.querySelector("#upload");
  const input = button.previousElementSibling;
  input.files = files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function checkUpload(event) {
  const file = event.target.files?.[0];
  if (!file) return;
  if (file.size <= LARGEST_FILE) return startOpening();
  event.stopPropagation();
  tell(`${file.name} is over the page's limit of ${LARGEST_FILE / 1e6} MB: use the command line.`);
}

// A plain link would save the server's error page, or fail without a word.
async function download(event) {
  const link = event.target.closest?.(".result a[download]");
  if (!link) return;
  event.preventDefault();
  const name = link.download;
  try {
    const response = await fetch(link.href);
    if (!response.ok) throw new Error(response.statusText);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch {
    tell("The server was stopped, or dropped this photo for newer ones: choose it again.");
  }
}

function clicked({ target }) {
  if (target.closest?.("#examples button")) startOpening();
  else if (target.closest?.("#photo .empty")) document.querySelector("#upload").click();
  else if (target.matches?.(".result img:fullscreen")) document.exitFullscreen();
  else if (target.matches?.(".result img")) target.requestFullscreen();
}

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => choose(event, event.dataTransfer.files));
document.addEventListener("paste", (event) => choose(event, event.clipboardData.files));
document.addEventListener("change", checkUpload, true);
document.addEventListener("click", download);
document.addEventListener("click", clicked, true);
for (const outcome of ["load", "error"]) document.addEventListener(outcome, refresh, true);
new MutationObserver(refresh).observe(document.documentElement, {
  subtree: true,
  childList: true,
  attributeFilter: ["data-settings"],
});

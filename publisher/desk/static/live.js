// Keeps a page up to date. Parts marked data-live are replaced by id: often while something on the
// page is data-busy, and now and then if it has data-idle-poll.
(() => {
  const main = document.querySelector("main");
  const address = main.dataset.address;
  const BUSY_MS = 1500, IDLE_MS = 20000;
  let timer, sent = false;

  const words = (part) => part.textContent + part.querySelectorAll("[data-busy], .done, .failed").length;
  const hasTyping = (part) => [...part.querySelectorAll("textarea, input:not([type=hidden])")].some(
    (field) => field === document.activeElement || field.value !== field.defaultValue);

  function replace(part, fresh) {
    part.toggleAttribute("data-busy", fresh.hasAttribute("data-busy"));
    if (words(part) === words(fresh) || hasTyping(part)) return;
    const controls = () => [...part.querySelectorAll("a, button, summary")];
    const folds = () => [...part.querySelectorAll("details > summary")];
    const focused = controls().find((each) => each === document.activeElement);
    const open = folds().map((each) => each.parentElement.open && each.textContent);
    part.replaceChildren(...fresh.childNodes);
    folds().forEach((each, at) => { each.parentElement.open ||= open[at] === each.textContent; });
    const same = controls().filter((each) => each.textContent === focused?.textContent);
    if (same.length === 1) same[0].focus({ preventScroll: true });
  }

  // New text is never slipped under a reader who might approve it unseen.
  function outdated() {
    if (main.querySelector("[data-awaited]") && !hasTyping(main)) return location.replace(address);
    const notice = document.getElementById("outdated");
    notice.querySelector("a").href = address;
    notice.hidden = false;
  }

  async function refresh() {
    try {
      const reply = document.hidden ? null : await fetch(address, { headers: { "X-Poll": "1" } });
      if (reply?.status === 401) return;
      if (reply?.ok && !sent) {
        const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
        if (fresh.querySelector("main").dataset.version !== main.dataset.version) return outdated();
        for (const part of main.querySelectorAll("[data-live]")) {
          const other = fresh.getElementById(part.id);
          if (other) replace(part, other);
        }
      }
    } catch {
      // The phone is offline, or the daemon is restarting. The next look may work.
    }
    plan();
  }

  function plan() {
    clearTimeout(timer);
    if (!address) return;
    if (main.querySelector("[data-busy]")) timer = setTimeout(refresh, BUSY_MS);
    else if (main.querySelector("[data-idle-poll]")) timer = setTimeout(refresh, IDLE_MS);
  }

  document.addEventListener("submit", (event) => { sent = event.target.method === "post"; });
  addEventListener("pageshow", () => { sent = false; plan(); });
})();

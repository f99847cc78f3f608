// The shell's script. It is sent with every page, minified.
// A browser too old to parse it gets the refresh tag, as if scripts were off.

/**
 * @typedef {{status: string, room: string, retry_after: number, no_ticket?: boolean,
 *   opens_at?: string, opens_in?: number, variables?: Record<string, string>}} Answer
 * @typedef {Record<string, string[]>} Binding
 * @typedef {{first: Answer, bindings: Binding[] | null, language: string, method: string,
 *   notices: Record<string, string>}} PageData
 */
(() => {
  // Keep this first: the minifier moves a destructuring ahead of the constants declared just before it.
  const { first, bindings, language, method, notices } = /** @type {PageData} */ (
    JSON.parse(document.getElementById("wr-data")?.textContent ?? "")
  );
  // The page answers a form that the site never received, so it must not reload itself.
  const unsent = method !== "GET";
  const root = document.documentElement;
  const values = { ...first.variables };
  // The key in sessionStorage that says that check-ins do not work at this path.
  const reloadOnly = "wr-reload " + location.pathname;
  /** @type {(() => void)[]} Each brings one text or attribute up to date. */
  const painters = [];
  /** @type {HTMLElement | null} */
  let notice = null;
  const usualNotice = () => (unsent ? notices.unsent : values.PASS_TEXT ?? "");
  /** @type {Parameters<typeof say>} */
  let lastNotice = [usualNotice()];
  let last = first, shownStatus = first.status;
  let timer = 0, nextCheckAt = 0, askedAt = 0, spokenAt = Date.now(), answeredAt = spokenAt;
  let busy = false, done = false, cannotFetch = false, answersWithoutCookie = 0;

  /** @param {string[]} parts */
  const fill = (parts, from = values) => parts.map((part, i) => (i % 2 ? from[part] : part)).join("");
  const paint = () => painters.forEach((painter) => painter());

  // Finds the texts and attributes that the server marked as holding variables.
  const bind = () => {
    const walker = document.createTreeWalker(document, NodeFilter.SHOW_COMMENT);
    while (walker.nextNode()) {
      const mark = walker.currentNode;
      const binding = bindings?.[Number(/^wr\s(\d+)$/.exec(mark.nodeValue ?? "")?.[1])];
      if (!binding) continue;
      let painted = fill(binding[""], first.variables);
      if (!painted) mark.parentNode?.insertBefore(new Text(), mark);
      // Look the text up each time, because page translation replaces the node.
      painters.push(() => {
        const text = fill(binding[""]);
        if (text === painted || !mark.previousSibling) return;
        painted = text;
        mark.previousSibling.replaceWith(text);
      });
    }
    for (const element of document.querySelectorAll("[data-wr]")) {
      for (const [name, parts] of Object.entries(bindings?.[Number(element.getAttribute("data-wr"))] ?? {})) {
        let painted = fill(parts, first.variables);
        // SVG's attributes have capitals.
        const attribute = element.getAttributeNames().find((real) => real.toLowerCase() === name);
        painters.push(() => {
          const text = fill(parts);
          if (text === painted) return;
          painted = text;
          if (attribute) element.setAttribute(attribute, painted);
          else if (!name) element.textContent = painted;
        });
      }
    }
  };

  /** @type {(text: string, label?: string, action?: () => void) => void} */
  const say = (text, label, action) => {
    lastNotice = [text, label, action];
    notice ??= document.getElementById("wr-notice");
    if (!notice) return;
    const unchanged = notice.dataset.hint ? !text : notice.textContent === text + (label ?? "");
    if (unchanged) return;
    delete notice.dataset.hint;
    notice.hidden = !text;
    notice.textContent = text;
    if (label && action) {
      const button = Object.assign(document.createElement("button"), { textContent: label, onclick: action });
      button.style.cssText = "font:inherit;margin:4px 12px;padding:6px 14px;cursor:pointer";
      notice.append(button);
    }
    if (!notice.isConnected) document.body.prepend(notice);
  };
  const sayUsual = () => say(usualNotice());

  /** @type {(status: string, variables?: Record<string, string>) => void} */
  const show = (status, variables) => {
    const spoken = values.SUMMARY;
    Object.assign(values, variables);
    // A screen reader hears of a new status at once, and of the figures once a minute.
    if (status === shownStatus && Date.now() - spokenAt < 60000) values.SUMMARY = spoken;
    else spokenAt = Date.now();
    shownStatus = status;
    root.dataset.wrStatus = status;
    paint();
  };

  // The countdown does not check in at zero, or the whole crowd would ask in the same second.
  /** @param {string} opensAt */
  const countToOpening = (opensAt) => {
    const left = Math.max(0, Math.ceil((last.opens_in ?? 0) - (Date.now() - answeredAt) / 1000));
    const days = Math.floor(left / 86400);
    const locale = navigator.language.startsWith(language) ? navigator.language : language;
    const digits = { numberingSystem: "latn" };
    values.OPENS_IN = String(left);
    const clock = new Date(left * 1000).toISOString().slice(11, 19);
    values.OPENS_IN_TEXT = days
      ? days.toLocaleString(locale, { ...digits, style: "unit", unit: "day", unitDisplay: "long" }) + " " + clock
      : clock;
    values.OPENS_AT_TEXT = new Date(opensAt).toLocaleString(locale, {
      ...digits, weekday: "long", day: "numeric", month: "long",
      hour: "numeric", minute: "2-digit", timeZoneName: "short",
    });
  };

  const countDown = () => {
    if (last.opens_at) countToOpening(last.opens_at);
    values.COUNTDOWN = String(Math.max(0, Math.round((nextCheckAt - Date.now()) / 1000)));
    paint();
  };

  /** @param {number} seconds */
  const checkAfter = (seconds) => {
    nextCheckAt = Date.now() + seconds * 1000;
    timer = setTimeout(check, seconds * 1000);
    countDown();
  };

  const enterSite = () => {
    done = true;
    if (unsent) say(notices.resend, notices.back, () => history.back());
    // Reload no sooner than a second after loading, so that a wrong config cannot cause a tight loop.
    else setTimeout(() => location.reload(), 1000 - performance.now());
  };

  const cookiesBlocked = () => {
    answersWithoutCookie = 0;
    const heading = notices.cookies_heading;
    show("blocked", { HEADING: heading, TITLE: heading, SUMMARY: "", EXPLANATION: notices.cookies });
    if (self === top || unsent) say(notices.cookies, notices.retry, check);
    else say(notices.cookies, notices.own_tab, () => open(location.href));
  };

  // Null means that something other than a room answered.
  /** @returns {Promise<Answer | null>} */
  const poll = async () => {
    const abort = new AbortController();
    setTimeout(() => abort.abort(), 15000);
    const wanted = [language, shownStatus, ...Object.keys(first.variables ?? {})].join(" ");
    // If the room is gone, this request reaches the site. OPTIONS does no harm at a form's address.
    const response = await fetch(location.href, {
      method: unsent ? "OPTIONS" : "GET", cache: "no-store", redirect: "manual", signal: abort.signal,
      headers: { Accept: "text/html", "Waiting-Room-Poll": "1", "Waiting-Room-Page": wanted },
    });
    const isJSON = response.headers.get("Content-Type")?.includes("json");
    if (response.headers.has("Waiting-Room")) return isJSON ? response.json() : null;
    if (response.status >= 500 || response.status === 429) throw new Error("a proxy in front is in trouble");
    return null;
  };

  /** @param {Answer} answer */
  const setsCookie = (answer) => !["full", "limited", "closed", "unavailable"].includes(answer.status);

  const announce = () => {
    if (last !== first) dispatchEvent(new CustomEvent("waitingroom:update", { detail: last }));
  };

  // Storage throws where cookies are blocked.
  /** @param {() => unknown} action */
  const tryStorage = (action) => {
    try { return action(); } catch { return null; }
  };

  const stopFetching = () => {
    cannotFetch = true;
    // Without check-ins the script cannot detect blocked cookies, so the server's hint about them shows again.
    delete root.dataset.wrScript;
    if (unsent) say(notices.unsent, notices.back, () => history.back());
    else sayUsual();
  };

  /** @param {Answer | null} answer */
  const follow = (answer) => {
    // The room is gone, or does not see polls: only loading the page can tell more.
    if (answer?.room !== first.room) {
      if (last === first) tryStorage(() => (sessionStorage[reloadOnly] = 1));
      stopFetching();
      return checkAfter(last === first ? first.retry_after : 0);
    }
    answersWithoutCookie = answer.no_ticket && setsCookie(last) ? answersWithoutCookie + 1 : 0;
    last = answer;
    answeredAt = Date.now();
    if (answersWithoutCookie > 1) return cookiesBlocked();
    if (answer.no_ticket && setsCookie(answer)) return checkAfter(0);
    show(answer.status, answer.variables);
    sayUsual();
    if (answer.status === "admitted") enterSite();
    else if (answer.status !== "closed") checkAfter(answer.retry_after);
    announce();
  };

  const check = async () => {
    if (busy || done) return;
    if (cannotFetch) return unsent ? undefined : enterSite();
    clearTimeout(timer);
    busy = true;
    askedAt = Date.now();
    try {
      follow(await poll());
    } catch {
      if (!cannotFetch) say(notices.offline);
      // Spread out, so that a server that comes back is not met by everyone at once.
      checkAfter(first.retry_after + Math.random() * 2);
    }
    busy = false;
  };

  const checkSoon = () => {
    if (!document.hidden && !cannotFetch && Date.now() - askedAt >= 1000) check();
  };

  addEventListener("securitypolicyviolation", (event) => {
    const fetchBlocked = event.effectiveDirective === "connect-src" && event.disposition === "enforce";
    if (fetchBlocked && event.blockedURI === location.href.split("#")[0]) stopFetching();
  });
  document.addEventListener("readystatechange", () => {
    bind();
    paint();
    say(...lastNotice);
  }, { once: true });
  addEventListener("DOMContentLoaded", announce);
  addEventListener("online", checkSoon);
  document.addEventListener("visibilitychange", checkSoon);
  setInterval(countDown, 1000);

  // Start at once: a custom page's own scripts and styles may take long to load, or never do.
  root.dataset.wrScript = "1";
  if (!unsent && tryStorage(() => sessionStorage[reloadOnly])) stopFetching();
  checkAfter(first.retry_after);
  if (!cannotFetch) check();

  // This turns off the refresh tag that follows. It comes last, so that a failure above leaves the tag in force.
  // A plain noscript element would not do: it is also ignored when a CSP blocks this script.
  document.write("<noscript>");
})();

(() => {
  const { answer: first, method } = JSON.parse(document.getElementById("wr-state").textContent);
  const unsent = method !== "GET" && method !== "HEAD";
  const byId = (id) => document.getElementById(id);
  let last = first, cookieless = 0;

  // The refresh tag that follows is for browsers in which this script does not run.
  document.write("<noscript>");

  const inWords = (seconds) => {
    const minutes = Math.round(seconds / 60);
    if (seconds < 60) return "less than a minute";
    if (minutes < 120) return `about ${minutes} minute${minutes > 1 ? "s" : ""}`;
    return `about ${Math.round(seconds / 3600)} hours`;
  };

  const show = (status) => {
    for (const section of document.querySelectorAll("[data-when]")) section.hidden = section.dataset.when !== status;
    byId("next").hidden = status === "blocked" || status === "admitted";
    byId("cookies")?.remove();
  };

  const after = (seconds, action) => {
    byId("countdown").textContent = seconds;
    const due = Date.now() + seconds * 1000;
    const ticker = setInterval(() => { byId("countdown").textContent = Math.max(0, Math.round((due - Date.now()) / 1000)); }, 1000);
    setTimeout(() => { clearInterval(ticker); action(); }, seconds * 1000);
  };

  const leave = () => (unsent ? show("admitted") : location.reload());

  const checkIn = async () => {
    let answer;
    try {
      const response = await fetch(location.href, { method, headers: { "Waiting-Room-Poll": "1" }, cache: "no-store" });
      if (response.status >= 500) throw new Error("unavailable");
      answer = response.headers.has("Waiting-Room") ? await response.json() : null;
    } catch {
      return after(first.retry_after, checkIn);
    }
    if (answer?.room !== first.room) return after(first.retry_after, leave);
    const gaveTicket = (a) => a.status === "waiting" || a.status === "admitted";
    cookieless = answer.no_ticket && gaveTicket(last) ? cookieless + 1 : 0;
    last = answer;
    if (cookieless > 1) return show("blocked");
    if (answer.no_ticket && gaveTicket(answer)) return checkIn();
    if (answer.status === "admitted") return leave();
    show(answer.status);
    byId("ahead").textContent = answer.ahead;
    byId("wait").textContent = inWords(answer.eta_seconds);
    after(answer.retry_after, checkIn);
  };
  addEventListener("securitypolicyviolation", (event) => {
    if (event.effectiveDirective === "connect-src" && event.disposition === "enforce") after(first.retry_after, leave);
  });
  addEventListener("DOMContentLoaded", checkIn);
})();

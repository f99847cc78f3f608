const api = location.origin.replace("//shop.", "//api.");

/** @param {string} text */
const show = (text) => document.getElementById("status")?.replaceChildren(text);

/** @param {number} seconds */
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

async function waitForSeat() {
  for (let cookieless = 0; ; ) {
    const answer = await fetch(api, { credentials: "include", headers: { "Waiting-Room-Poll": "1" } })
      .then((response) => response.json())
      .catch(() => ({ status: "offline", retry_after: 6 }));
    // These two answers set the cookie, so only the first should find it missing.
    const hasCookieToReturn = answer.no_ticket && (answer.status === "waiting" || answer.status === "admitted");
    cookieless = hasCookieToReturn ? cookieless + 1 : 0;
    if (cookieless > 2) throw new Error("Please allow cookies for this site, and reload.");
    if (hasCookieToReturn) continue;
    if (answer.status === "admitted") return;
    show(answer.status === "waiting" ? `You are number ${answer.position} in line.` : "Please wait.");
    await sleep(answer.retry_after ?? 6);
  }
}

// Poll once first: parallel calls without the cookie would each take a seat.
let seated = waitForSeat();

/** @param {string} path */
async function call(path) {
  for (;;) {
    const current = seated;
    await current;
    const response = await fetch(api + path, { credentials: "include" });
    if (!response.headers.has("Waiting-Room")) return response.json();
    // The seat has expired, and the request did not reach the API. All calls share one wait.
    if (seated === current) seated = sleep(1).then(waitForSeat);
  }
}

call("/stock").then((stock) => show(`${stock.tickets} tickets are left.`), (error) => show(error.message));

export {};

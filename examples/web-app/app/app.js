const api = location.origin.replace("//shop.", "//api.");

/** @param {string} text */
const show = (text) => document.getElementById("status")?.replaceChildren(text);

async function waitForSeat() {
  for (;;) {
    const answer = await fetch(api, { credentials: "include", headers: { "Waiting-Room-Poll": "1" } })
      .then((response) => response.json())
      .catch(() => ({ status: "offline", retry_after: 6 }));
    if (answer.status === "admitted") return;
    show(answer.status === "waiting" ? `You are number ${answer.position} in line.` : "Please wait.");
    // A place is taken only when the cookie comes back, so the first answer is followed up sooner.
    const seconds = answer.status === "waiting" && answer.no_ticket ? 1 : answer.retry_after;
    await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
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
    if (seated === current) seated = waitForSeat();
  }
}

call("/stock").then((stock) => show(`${stock.tickets} tickets are left.`));

export {};

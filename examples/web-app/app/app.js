import { waitForSeat } from "./line.js";

const api = location.origin.replace("//shop.", "//api.");

/** @param {string} text */
const show = (text) => document.getElementById("status")?.replaceChildren(text);

// Poll once first: parallel calls without the cookie would each take a seat.
let seated = waitForSeat(api, show);

/** @param {string} path */
async function call(path) {
  for (;;) {
    const current = seated;
    await current;
    const response = await fetch(api + path, { credentials: "include" });
    if (!response.headers.has("Waiting-Room")) return response.json();
    // The seat has expired, and the request did not reach the API. All calls share one wait.
    if (seated === current) {
      seated = new Promise((resolve) => setTimeout(resolve, 1000)).then(() => waitForSeat(api, show));
    }
  }
}

call("/stock").then((stock) => show(`${stock.tickets} tickets are left.`), (error) => show(error.message));

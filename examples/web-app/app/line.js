// Waits in the room's line, and says what is happening.

/**
 * @typedef {{status: string, retry_after?: number, position?: number, opens_at?: string, message?: string,
 *   id?: string, key?: string, lost?: string, restoring?: boolean, no_ticket?: boolean,
 *   cookie_rejected?: boolean}} Answer
 */

/** @type {Record<string, string>} The last two are the app's own. */
const statusTexts = {
  waiting: "You are in line.",
  paused: "The line is paused.",
  not_open: "We are not open yet.",
  full: "The line is full. We keep trying.",
  limited: "Many people on your network have just joined. We keep trying.",
  closed: "The line is closed.",
  unavailable: "The line cannot be reached. We keep trying.",
  offline: "The connection was lost. We keep trying.",
  roaming: "Your network address keeps changing, so you have no place yet. We keep trying.",
};

/** @type {Record<string, string>} */
const lossTexts = {
  expired: "Your earlier place is gone: you were away for too long.",
  used: "Your earlier place is gone: it has been used or withdrawn.",
  reset: "Your earlier place is gone: the line was started afresh.",
};

/** @param {Answer} answer */
function describe({ status, position, restoring, opens_at: opensAt, message, id }) {
  return [
    status === "waiting" && position ? `You are number ${position} in line.` : statusTexts[status] ?? "Please wait.",
    restoring && "The line is being restored, and your position will be back soon.",
    opensAt && `We open at ${new Date(opensAt).toLocaleString()}.`,
    message,
    id && status !== "closed" && `Queue ID: ${id}`,
  ].filter(Boolean).join(" ");
}

// The key gets the place back after a sleep, a reload or a change of network.
let key = "";
try {
  key = sessionStorage.getItem("queue-key") ?? "";
} catch {
  // Storage is blocked, so the key will last only as long as the page.
}

/** @param {string} latest */
function keepKey(latest) {
  key = latest;
  try {
    sessionStorage.setItem("queue-key", key);
  } catch {
    // As above.
  }
}

/** @type {(url: string) => Promise<Answer>} */
const poll = (url) => fetch(url, {
  credentials: "include",
  headers: { "Waiting-Room-Poll": "1", ...(key && { "Waiting-Room-Key": key }) },
  signal: AbortSignal.timeout(15000),
}).then((response) => response.json()).catch(() => ({ status: "offline" }));

// A page that comes back into view asks at once.
/** @param {number} seconds */
const pause = (seconds) => new Promise((resolve) => {
  const over = new AbortController();
  const end = () => resolve(over.abort());
  setTimeout(end, seconds * 1000);
  document.addEventListener("visibilitychange", () => document.hidden || end(), { signal: over.signal });
});

/** @type {(url: string, show: (text: string) => void) => Promise<void>} */
export async function waitForSeat(url, show) {
  let loss = "", cookiesMissed = 0;
  for (;;) {
    let answer = await poll(url);
    if (answer.lost || answer.status === "admitted") keepKey("");
    if (answer.key) keepKey(answer.key);
    if (answer.lost) loss = lossTexts[answer.lost] + " ";

    // These answers set the cookie, and a place begins when it comes back.
    const cookieIsNew = answer.no_ticket && ["waiting", "paused", "not_open", "admitted"].includes(answer.status);
    cookiesMissed = cookieIsNew ? cookiesMissed + 1 : 0;
    if (cookieIsNew && cookiesMissed < 3) continue;
    if (cookieIsNew && !answer.cookie_rejected) throw new Error("Please allow cookies for this site, and reload.");
    if (answer.status === "admitted") return;
    if (cookieIsNew) answer = { status: "roaming", retry_after: answer.retry_after };
    show(loss + describe(answer));
    await pause(answer.retry_after ?? 6);
  }
}

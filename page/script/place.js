// The visitor's place as this tab knows it: the key that gets it back, and whether it has been lost.

import { first, notices, recall, remember } from "./data.js";
import { say } from "./notices.js";

/** @typedef {import("./data.js").Answer} Answer */

const placeRecord = "wr-place " + first.room;

/**
 * keptUntil is when the place ends unless the page checks in.
 * doubt is a reason to think that the place is gone, while the key may yet bring it back.
 * loss is what the visitor is being told of an earlier place.
 * @type {{id?: string, key?: string, keptUntil?: number, doubt?: string,
 *   loss?: {reason: string, id?: string, at: number}}}
 */
export let place = recall(placeRecord) ?? {};

// A loss is told through a reload, but not on a later visit.
if (Date.now() - (place.loss?.at ?? 0) > 600000) delete place.loss;

const savePlace = () => {
  remember(placeRecord, place);
  say("lost", notices["lost_" + place.loss?.reason] ?? "", notices.dismiss, () => {
    delete place.loss;
    savePlace();
  });
};

// A new place can have the ID of the one that was lost, so an ID that is still the same proves only so much.
/** @param {Answer} answer */
const placeIsBack = (answer) => {
  const tooLate = place.doubt === "expired" && Date.now() > (place.keptUntil ?? 0);
  return answer.id && answer.id === place.id && !tooLate && place.doubt !== "reset";
};

/** @param {Answer} answer */
export const notePlace = (answer) => {
  // A page is asked for without the key, so it knows less than the first poll will.
  const keyWasTried = answer !== first || !place.key;
  if (answer.lost) place.doubt = answer.lost;
  else if (answer.cookie_rejected && place.id) place.doubt ??= "moved";
  else if (keyWasTried && placeIsBack(answer)) delete place.doubt;

  if (keyWasTried) {
    if (place.doubt && (answer.lost || answer.id || !place.key)) {
      place = { loss: { reason: place.doubt, id: place.id, at: Date.now() } };
    } else if (place.loss?.reason === "moved" && answer.id && answer.id === place.loss.id) {
      delete place.loss; // back on the first network, where the old cookie still works
    }
    place.id = answer.id ?? place.id;
    place.key = answer.key ?? place.key;
    if (answer.key) place.keptUntil = Date.now() + (answer.sleep_seconds ?? 0) * 1000;
  }
  // A key that comes with the turn is for later: the room has lost its store, and lets everyone through.
  if (answer.status === "admitted" && !answer.key) place = {};
  savePlace();
};

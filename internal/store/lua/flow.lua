-- The measurements behind the estimated wait, and the figures that every reply begins with.

local staysRemembered = min(max(TURNOVERS_REMEMBERED * capacity, MIN_STAYS_REMEMBERED), MAX_STAYS_REMEMBERED)

local function resetFlow()
  flowIdleTimeout, flowAsOf, departures, waiterSeconds = idleTimeout, 0, 0, 0
  stays = staysRemembered * PRIOR_WEIGHT
  seatSeconds = stays * PRIOR_SEAT_TIME * (idleTimeout / SECOND)
end

if flowIdleTimeout ~= idleTimeout then resetFlow() end

local function observeFlow()
  local seconds = min(now - flowAsOf, MAX_FLOW_GAP) / SECOND
  flowAsOf = now
  local longStays = call('ZCOUNT', KEYS[SEATS], '-inf', now - idleTimeout - 1)
  seatSeconds = seatSeconds + seconds * longStays
  local keep = math.exp(-seconds / (PATIENCE_MEMORY / SECOND))
  departures = departures * keep
  local observed = call('ZCOUNT', KEYS[READY], '-inf', now - turnValidity - 1)
  waiterSeconds = waiterSeconds * keep + seconds * observed
end

-- What this call has expired. The node that made the call adds them to its metrics.
local abandoned, missedTurns, endings = 0, 0, {}

local function noteEnding(gaveUp, after) endings[#endings + 1] = packEnding({gaveUp = gaveUp, after = after}) end

-- Ends every script: it saves the state, and returns the packed figures.
local function finish()
  due(INSIDE, now) -- which brings earliest[INSIDE] up to date
  local left, easesIn = 0, 0
  if surge > 0 then left, easesIn = surgeLeft() end
  saveState()
  return packFigures({
    now = now, epoch = epoch, clearedAt = clearedAt, lastEndedStay = lastEndedStay,
    abandoned = abandoned, missedTurns = missedTurns,
    present = size[PRESENT], waiting = queueLength(), taken = seatsTaken(), free = freeSeats(),
    restoring = now < nextRecovery - abandonAfter + max(recovery, round),
    hold = max(0, holdUntil - now), firstExpiry = min(earliest[INSIDE] - now, idleTimeout),
    seatSeconds = seatSeconds / stays, departures = departures, waiterSeconds = waiterSeconds,
    surgeLeft = left, surgeEases = easesIn, tokens = tokens(), endings = table.concat(endings),
  })
end

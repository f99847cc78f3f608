local staysRemembered = min(max(2 * capacity, 20), 2000)

local function resetFlow()
  flowIdle, flowAsOf, departures, waiterSeconds = idleTimeout, 0, 0, 0
  stays = staysRemembered / 8
  seatSeconds = stays * 1.5 * (idleTimeout / SECOND)
end

if flowIdle ~= idleTimeout then resetFlow() end

local function observeFlow()
  local seconds = min(now - flowAsOf, 5 * SECOND) / SECOND
  flowAsOf = now
  seatSeconds = seatSeconds + seconds * call('ZCOUNT', KEYS[SEATS], '-inf', now - idleTimeout - 1)
  local keep = math.exp(-seconds / 600)
  departures = departures * keep
  waiterSeconds = waiterSeconds * keep + seconds * call('ZCOUNT', KEYS[READY], '-inf', now - turnValidity - 1)
end

-- What this call has expired. The node that made it counts them.
local abandoned, missedTurns = 0, 0

-- Ends every script: it saves the state, and returns the figures that wire.go takes.
local function finish()
  due(INSIDE, now)
  local left, eases = 0, 0
  if surge > 0 then left, eases = surgeLeft() end
  saveState()
  return pack('<dddddddddddddddddd', now, epoch, clearedAt, lastVoid, abandoned, missedTurns, size[PRESENT], size[PRESENT] + size[AWAY],
    max(0, holdUntil - now), size[INSIDE] + size[CALLED], freeSeats(), min(earliest[INSIDE] - now, idleTimeout),
    seatSeconds / stays, departures, waiterSeconds, left, eases, (tokens()))
end
